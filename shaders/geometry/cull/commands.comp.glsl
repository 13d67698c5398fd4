#version 460
// Turns each run of equal keys in the sorted instances into one indirect command.
//
// One group serves each state. Its threads split that state's instances evenly, and each owns the runs that start in
// its share: it counts them, learns how many come before, and walks them again to write.

#include "geometry/cull/command.glsl"
#include "geometry/cull/state.glsl"

EXPORT uint COMMAND_THREADS = 64u;

layout(local_size_x = COMMAND_THREADS) in;

PARAMS {
    IN(uvec2) sorted;
    IN(uint) count;
    IN(MeshLod) lods;
    // `lod_slots` for each state.
    OUT(DrawCommand) commands;
    OUT(uint) command_counts;
    ATOMIC(uint) counters;
    uint lod_slots;
} params;

shared uint runs[COMMAND_THREADS];

uint key_at(uint index) {
    return params.sorted.at[IN_RANGE(index, params.count.at[0])].x;
}

// The first index from `low` on whose key is at least `key`. Strides double first, so a near answer comes cheap.
uint seek(uint low, uint key) {
    uint high = params.count.at[0];
    for (uint stride = 1; low < high; stride *= 2) {
        uint probe = min(low + stride, high) - 1;
        if (key_at(probe) >= key) high = probe;
        else low = probe + 1;
        if (high == probe) break;
    }
    while (low < high) {
        uint middle = (low + high) / 2;
        if (key_at(middle) >= key) high = middle;
        else low = middle + 1;
    }
    return low;
}

uint end_of_run(uint index) {
    return seek(index + 1, key_at(index) + 1);
}

// One command, which may be empty, holds them all. Its count says whether there are specks of any kind.
void list_soft_raster_cards(uint begin) {
    uint count = seek(begin, first_key_of(STATE_USERS, params.lod_slots)) - begin;
    MeshLod card = MeshLod(0, 6, 0, 4, 0.0, NONE, 0);
    params.commands.at[STATE_SOFT_RASTER_CARD * params.lod_slots] = draw_command(card, begin, count);
    params.command_counts.at[STATE_SOFT_RASTER_CARD] = uint(count > 0 || seek(0, params.lod_slots) > 0);
    atomicAdd(params.counters.at[INSTANCES_DRAWN], count);
    count_triangles(params.counters, card, count);
}

void main() {
    uint state = gl_WorkGroupID.x, self = gl_LocalInvocationIndex;
    uint first_key = first_key_of(state, params.lod_slots);
    uint begin = seek(0, first_key), end = seek(begin, first_key + params.lod_slots);
    if (state == STATE_SOFT_RASTER_CARD) {
        if (self == 0) list_soft_raster_cards(begin);
        return;
    }
    uvec2 fraction = min(begin + (self + uvec2(0, 1)) * divide_up(end - begin, COMMAND_THREADS), end);
    uint start = fraction.x == begin ? begin : end_of_run(fraction.x - 1);

    uint own = 0;
    for (uint index = start; index < fraction.y; index = end_of_run(index)) own++;
    runs[self] = own;
    barrier();
    uint command = 0;
    for (uint thread = 0; thread < self; thread++) command += runs[thread];
    if (self == COMMAND_THREADS - 1) {
        params.command_counts.at[state] = command + own;
        atomicAdd(params.counters.at[INSTANCES_DRAWN], end - begin);
    }

    for (uint index = start, next; index < fraction.y; index = next) {
        next = end_of_run(index);
        MeshLod level = params.lods.at[key_at(index) - first_key];
        params.commands.at[state * params.lod_slots + command++] = draw_command(level, index, next - index);
        count_triangles(params.counters, level, next - index);
    }
}
