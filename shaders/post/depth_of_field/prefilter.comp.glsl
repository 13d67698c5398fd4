#version 460
// Halves the picture. A texel is of the nearest surface among its four pixels, so what is sharp lends no colour to a blur.

#include "post/depth_of_field/lens.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Lens lens;
    Texture color;
    Storage halved;
    // In texels; and the share of the texel that has it.
    Storage cocs;
} params;

void main() {
    uvec2 texel = thread_pixel(), size = params.lens.view.size;
    if (any(greaterThanEqual(2 * texel, size))) return;
    vec4 cocs, sum = vec4(0.0);
    [[unroll]] for (uint it = 0; it < 4; it++) cocs[it] = coc_at(params.lens, min(2 * texel + uvec2(it & 1, it >> 1), size - 1));
    float nearest = min(min(cocs.x, cocs.y), min(cocs.z, cocs.w));
    vec4 weights = step(cocs, vec4(nearest + 2.0));
    [[unroll]] for (uint it = 0; it < 4; it++) sum += weights[it] * min(fetch(params.color, min(2 * texel + uvec2(it & 1, it >> 1), size - 1), 0), 65504.0);
    float count = dot(weights, vec4(1.0));
    store(params.halved, texel, sum / count);
    store(params.cocs, texel, vec4(0.5 * nearest, 0.25 * count, 0.0, 0.0));
}
