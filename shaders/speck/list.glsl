// What the passes that draw specks share.

#extension GL_EXT_shader_atomic_int64 : require

#include "cull/command.glsl"
#include "cull/instance.glsl"

// The specks come first in all three.
struct SpeckList {
    IN(uvec2) sorted;
    IN(DrawCommand) commands;
    IN(uint) command_counts;
    uint triangle_bits;
};

layout(buffer_reference, buffer_reference_align = 8, scalar) restrict buffer Pixels { uint64_t at[]; };

uint count_specks(SpeckList list) {
    uint commands = list.command_counts.at[STATE_SPECK];
    DrawCommand last = list.commands.at[max(commands, 1) - 1];
    return commands == 0 ? 0 : last.first_instance + last.instance_count;
}

// Runs `body` for each of this thread's, whose `item` is a level and a slot.
#define FOR_EACH_SPECK(list, backwards, item, body)                                                   \
    { uint index = gl_WorkGroupID.x * 64 + local_index(), count = count_specks(list);                 \
      if (index < count) do { uvec2 item = list.sorted.at[backwards ? count - 1 - index : index]; body } while ((index += gl_NumWorkGroups.x * 64) < count); }

void plot(Pixels pixels, int at, uint id, float depth) {
    atomicMax(pixels.at[at], packUint2x32(uvec2(id, floatBitsToUint(depth))));
}
