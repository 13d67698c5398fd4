#version 460
// One command for each run of the blended list.

#include "transparency/blend/order.glsl"
#include "geometry/cull/command.glsl"

layout(local_size_x = 64) in;

PARAMS {
    IN(MeshLod) lods;
    IN(uvec2) sorted;
    IN(uint) count;
    IN(uvec2) starts;
    IN(uint) run_count;
    IN(SelectedLod) selected_lods;
    // `room` for each state, and how many each has. Those start as zeros.
    OUT(DrawCommand) commands;
    ATOMIC(uint) command_counts;
    ATOMIC(uint) counters;
    // In the geometry buffer.
    uint quad_indices;
    uint room;
    uint is_sliced;
} params;

uint state_of(uint run) {
    return params.sorted.at[params.starts.at[run].y & ~TWO_SIDES].x;
}

// That of a run's command.
uint place_of(uint run) {
    uint state = 0, first = 0;
    if (params.is_sliced != 0) {
        state = state_of(run);
        first = run;
        for (uint stride = 1u << findMSB(run | 1); stride > 0; stride /= 2) {
            uint earlier = first - min(stride, first);
            if (state_of(earlier) == state) first = earlier;
        }
    }
    atomicAdd(params.command_counts.at[state], 1);
    return state * params.room + run - first;
}

void main() {
    uint run = thread_index();
    if (run >= params.run_count.at[0]) return;
    uint start = params.starts.at[run].y, first = start & ~TWO_SIDES, slot = params.sorted.at[first].y;
    uint count = (run + 1 < params.run_count.at[0] ? params.starts.at[run + 1].y & ~TWO_SIDES : params.count.at[0]) - first;
    uint place = place_of(run);
    if (slot >= QUAD) {
        params.commands.at[place] = DrawCommand(6 * count, 1, params.quad_indices, 4 * first, QUAD);
        return;
    }
    MeshLod level = params.lods.at[params.selected_lods.at[slot].level];
    params.commands.at[place] = start == first ? draw_command(level, first, count) : draw_command(level, start + first, 2 * count);
    count_triangles(params.counters, level, count);
    atomicAdd(params.counters.at[INSTANCES_DRAWN], count);
}
