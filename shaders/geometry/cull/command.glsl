// Indirect commands, and counting what they draw.

#include "common/counters.glsl"
#include "gpu_scene/records.glsl"

// VkDrawIndexedIndirectCommand.
struct DrawCommand {
    uint index_count;
    uint instance_count;
    uint first_index;
    uint vertex_offset;
    uint first_instance;
};
BUFFERS(DrawCommand);

DrawCommand draw_command(MeshLod level, uint first_instance, uint instances) {
    return DrawCommand(level.index_count, instances, level.indices, level.vertices, first_instance);
}

void count_triangles(ATOMIC(uint) counters, MeshLod level, uint instances) {
    uint high, low, carry;
    umulExtended(level.index_count / 3, instances, high, low);
    uaddCarry(atomicAdd(counters.at[TRIANGLES_LOW], low), low, carry);
    if (high + carry > 0) atomicAdd(counters.at[TRIANGLES_HIGH], high + carry);
}
