#version 460

#include "common/sort/runs.glsl"

PARAMS {
    SortInput from;
    // A stand-in if there is only one group.
    IN(uint) totals;
    OUT(uvec2) items;
    OUT(uint) count;
    // Of `items`.
    uint capacity;
} params;

shared uint digit_totals[SORT_DIGITS];

// Takes a place for each key of the subgroup, in the order of its threads.
uint take_place(uint key) {
    uint digit = digit_of(params.from, key);
    uvec4 peers = subgroupBallot(key != NONE);
    if (peers == uvec4(0)) return NONE;
    for (uint bit = 1; bit < params.from.digits; bit *= 2) {
        uvec4 those_set = subgroupBallot((digit & bit) != 0);
        peers &= (digit & bit) != 0 ? those_set : ~those_set;
    }
    uint rank = subgroupBallotExclusiveBitCount(peers), start = 0;
    if (key != NONE && rank == 0) start = atomicAdd(TALLY(digit, gl_SubgroupID), subgroupBallotBitCount(peers));
    start = subgroupShuffle(start, key == NONE ? gl_SubgroupInvocationID : subgroupBallotFindLSB(peers));
    return key == NONE ? NONE : start + rank;
}

void main() {
    uint count = params.from.count.at[0];
    uint groups = busy_groups(count);
    if (gl_WorkGroupID.x >= groups) return;
    uvec2 run = own_run(count);
    tally_run(params.from, run);

    uint self = local_index(), start = 0;
    bool has_digit = self < params.from.digits;
    if (has_digit) {
        uint total = groups == 1 ? total_of(self) : 0;
        for (uint group = 0; groups > 1 && group < groups; group++) {
            if (group == gl_WorkGroupID.x) start = total;
            total += params.totals.at[group * SORT_DIGITS + self];
        }
        digit_totals[self] = total;
    }
    barrier();
    if (has_digit) {
        for (uint digit = 0; digit < self; digit++) start += digit_totals[digit];
        if (gl_WorkGroupID.x == 0 && self == params.from.digits - 1) params.count.at[0] = min(start + digit_totals[self], params.capacity);
        for (uint other = 0; other < RUNS; other++) {
            uint tally = TALLY(self, other);
            TALLY(self, other) = start;
            start += tally;
        }
    }
    barrier();
    FOR_EACH_KEY(params.from, run, index, key,
        uint place = take_place(key);
        if (place < params.capacity) params.items.at[place] = uvec2(key, items.at[index].y);
    )
}
