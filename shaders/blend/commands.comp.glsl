#version 460
// One command for each blended instance, in their order. Instance 2n is the backs of the nth, and 2n + 1 its fronts.

#include "cull/command.glsl"

layout(local_size_x = 64) in;

PARAMS {
    Tables scene;
    IN(uvec2) sorted;
    IN(uint) count;
    IN(Detail) details;
    OUT(DrawCommand) commands;
    INOUT(Counters) counters;
} params;

void main() {
    uint index = thread_index();
    if (index >= params.count.at[0]) return;
    uint slot = params.sorted.at[index].y;
    Instance instance = params.scene.instances.at[slot];
    Level level = params.scene.levels.at[params.details.at[slot].level];
    bool thin = LOADS_AND_USES(params.scene.meshes.at[instance.mesh].flags, THIN);
    uint sides = LOADS_AND_USES(params.scene.materials.at[instance.material].flags, DOUBLE_SIDED) && !thin ? 2 : 1;
    params.commands.at[index] = draw_command(level, 2 * index + 2 - sides, sides);
    count_triangles(params.counters, level, 1);
    if (index == 0) atomicAdd(params.counters.at[0].instances, params.count.at[0]);
}
