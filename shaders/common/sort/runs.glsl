// One pass of a stable radix sort of (key, value) pairs, which also drops the pairs whose key is NONE.
//
// Each subgroup owns a run of consecutive items, and its threads read neighbouring ones. `count` tallies each group's
// digits; `move` turns the tallies into a start for every (digit, group, subgroup), in that order, and each subgroup walks
// its run again. It ranks equal digits by ballots, after Ashkiani and others, "GPU Multisplit", 2017. No race decides a
// place, so the order is the same in every run of the program.

#extension GL_KHR_shader_subgroup_shuffle : require

#include "common/bindings.glsl"

EXPORT uint SORT_DIGITS = 64u;
EXPORT uint SORT_SHORTEST_RUN = 64u;
// The most that Vulkan guarantees.
EXPORT uint SORT_THREADS = 128u;
// Any further subgroups of a group stand idle.
const uint MOST_RUNS = 16;

layout(local_size_x = SORT_THREADS) in;

struct SortInput {
    IN(uvec2) items;
    IN(uint) count;
    // If it is sparse: for each shortest run, whether it has any key. The items of the others may hold anything.
    IN(uint) keyed;
    uint is_sparse;
    uint shift;
    // The digit is below this power of two.
    uint digits;
};

shared uint tallies[MOST_RUNS * SORT_DIGITS];
#define TALLY(digit, run) tallies[(run) * SORT_DIGITS + (digit)]
#define RUNS min(gl_NumSubgroups, MOST_RUNS)

// The items of each group.
uint group_length(uint count) {
    const uint LEAST = MOST_RUNS * SORT_SHORTEST_RUN;
    return LEAST * max(divide_up(count, gl_NumWorkGroups.x * LEAST), 1);
}

// The groups that have work. The first always runs, to write the count.
uint busy_groups(uint count) {
    return max(1, divide_up(count, group_length(count)));
}

uvec2 own_run(uint count) {
    uint whole = group_length(count), part = SORT_SHORTEST_RUN * divide_up(whole / SORT_SHORTEST_RUN, RUNS);
    return min(gl_WorkGroupID.x * whole + min((gl_SubgroupID + uvec2(0, 1)) * part, whole), count);
}

uint digit_of(SortInput from, uint key) {
    return key >> from.shift & from.digits - 1;
}

// Runs `body` in all threads of the subgroup, with an `index` and its `key`. That is NONE past the end.
#define FOR_EACH_KEY(from, run, index, key, body) {                                                   \
    uvec4 present = subgroupBallot(true);                                                             \
    uint lanes = subgroupBallotBitCount(present), lane = subgroupBallotExclusiveBitCount(present);    \
    IN(uvec2) items = from.items;                                                                     \
    for (uint first = run.x; first < run.y; first += SORT_SHORTEST_RUN) {                             \
        if (from.is_sparse != 0 && from.keyed.at[first / SORT_SHORTEST_RUN] == 0) continue;           \
        uint end = min(first + SORT_SHORTEST_RUN, run.y);                                             \
        for (uint at = first; at < end; at += lanes) {                                                \
            uint index = at + lane, key = index < end ? items.at[index].x : NONE;                     \
            body                                                                                      \
        }                                                                                             \
    } }

void tally_run(SortInput from, uvec2 run) {
    for (uint index = local_index(); index < RUNS * SORT_DIGITS; index += SORT_THREADS) tallies[index] = 0;
    barrier();
    FOR_EACH_KEY(from, run, index, key, if (key != NONE) atomicAdd(TALLY(digit_of(from, key), gl_SubgroupID), 1);)
    barrier();
}

// Of this group.
uint total_of(uint digit) {
    uint total = 0;
    for (uint run = 0; run < RUNS; run++) total += TALLY(digit, run);
    return total;
}
