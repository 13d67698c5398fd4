#version 460
// One level of a blurred picture: four bilinear taps, which make a tent over the level below.

#include "common/bindings.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Texture below;
    Storage level;
    uint sampler_index;
    uvec2 size;
} params;

void main() {
    uvec2 texel = thread_pixel();
    if (any(greaterThanEqual(texel, params.size))) return;
    vec4 sum = vec4(0.0);
    for (uint corner = 0; corner < 4; corner++) {
        vec2 at = vec2(texel) + 0.125 + 0.75 * vec2(corner & 1, corner >> 1);
        sum += sample_flat(params.below.index, params.sampler_index, at / vec2(params.size), 0.0);
    }
    // Added layers may have overflowed to infinity.
    store(params.level, texel, vec4(storable(sum.rgb * 0.25), sum.a * 0.25));
}
