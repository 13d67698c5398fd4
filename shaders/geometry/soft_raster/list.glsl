// What the passes that draw specks share.

#extension GL_EXT_shader_atomic_int64 : require

#include "geometry/cull/command.glsl"
#include "geometry/cull/instance.glsl"

struct SoftRasterList {
    IN(uvec2) sorted;
    uint triangle_bits;
};

layout(buffer_reference, buffer_reference_align = 8, scalar) restrict buffer Pixels { uint64_t at[]; };

void plot(Pixels pixels, int at, uint id, float depth) {
    atomicMax(pixels.at[at], packUint2x32(uvec2(id, floatBitsToUint(depth))));
}

// Widens the rectangle that has to be merged: the last pixel of any speck, and then the first with its bits inverted.
void cover(INOUT(uint) covered, ivec2 first, ivec2 last) {
    uvec4 own = uvec4(last, ~first);
    [[unroll]] for (uint side = 0; side < 4; side++) {
        if (own[side] > covered.at[side]) atomicMax(covered.at[side], own[side]);
    }
}
