#version 460
// Brings the layers to full size. A pixel takes them from the texels around it that are of its own surface.

#include "post/depth_of_field/lens.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Lens lens;
    Texture color;
    Texture cocs;
    Texture own;
    Texture over;
    Texture coverage;
    Storage result;
} params;

void main() {
    uvec2 pixel = thread_pixel(), size = params.lens.view.size;
    if (any(greaterThanEqual(pixel, size))) return;
    float coc = coc_at(params.lens, pixel), total = 0.0, coverage = 0.0;
    ivec2 toward = ivec2(pixel & 1) * 2 - 1;
    vec4 own = vec4(0.0), over = vec4(0.0);
    [[unroll]] for (int index = 0; index < 4; index++) {
        ivec2 side = ivec2(index & 1, index >> 1);
        uvec2 texel = uvec2(clamp(ivec2(pixel / 2) + side * toward, ivec2(0), ivec2(size - 1) / 2));
        float apart = max(abs(2.0 * fetch(params.cocs, texel, 0).x - coc) - 1.0, 0.0);
        float weight = (3.0 - 2.0 * side.x) * (3.0 - 2.0 * side.y) / (1.0 + 16.0 * apart * apart);
        own += weight * fetch(params.own, texel, 0);
        over += weight * fetch(params.over, texel, 0);
        coverage += weight * fetch(params.coverage, texel, 0).x;
        total += weight;
    }
    vec4 color = mix(min(fetch(params.color, pixel, 0), 65504.0), own / total, smoothstep(0.5, 2.0, abs(coc)));
    store(params.result, pixel, over / total + color * (1.0 - coverage / total));
}
