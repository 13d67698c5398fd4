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
    OUT(DrawCommand) commands;
    ATOMIC(uint) counters;
    // In the geometry buffer.
    uint quad_indices;
} params;

void main() {
    uint run = thread_index();
    if (run >= params.run_count.at[0]) return;
    uint start = params.starts.at[run].y, first = start & ~TWO_SIDES, slot = params.sorted.at[first].y;
    uint count = (run + 1 < params.run_count.at[0] ? params.starts.at[run + 1].y & ~TWO_SIDES : params.count.at[0]) - first;
    if (slot >= QUAD) {
        params.commands.at[run] = DrawCommand(6 * count, 1, params.quad_indices, 4 * first, QUAD);
        return;
    }
    MeshLod level = params.lods.at[params.selected_lods.at[slot].level];
    params.commands.at[run] = start == first ? draw_command(level, first, count) : draw_command(level, start + first, 2 * count);
    count_triangles(params.counters, level, count);
    atomicAdd(params.counters.at[INSTANCES_DRAWN], count);
}
