#version 460
// Two layers at half size: the mean of a texel's own surface within its circle of confusion, and what spreads over it from nearer.

#include "post/tiles.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Texture halved;
    Texture cocs;
    TileMaxima tiles;
    Storage own;
    // Its colour is multiplied by its coverage.
    Storage over;
    Storage coverage;
    uvec2 size;
} params;

// Past this radius in texels, taps skip some.
const float DENSE_RADIUS = 9.0;

void main() {
    uvec2 texel = thread_pixel();
    if (any(greaterThanEqual(texel, params.size))) return;
    float coc = fetch(params.cocs, texel, 0).x, radius = length(longest_around(params.tiles, texel));
    // Taps lie on a grid, which is shifted at random where it is wider than a texel. The middle one is the texel itself.
    float stride = max(1.0, radius / DENSE_RADIUS), reach = ceil((radius + 0.5) / stride) - 1.0, total = 1e-3, coverage = 0.0;
    vec2 shift = (vec2(gradient_noise(vec2(texel)), gradient_noise(vec2(texel.yx) + 17.0)) - 0.5) * (stride - 1.0), place = vec2(-reach);
    vec4 own = total * fetch(params.halved, texel, 0), over = vec4(0.0);
    do {
        vec2 offset = round(place * stride + shift);
        float away = length(offset);
        if (away < radius + 0.5) {
            uvec2 at = uvec2(clamp(ivec2(texel) + ivec2(offset), ivec2(0), ivec2(params.size) - 1));
            vec2 it = fetch(params.cocs, at, 0).xy;
            vec4 color = fetch(params.halved, at, 0);
            bool is_nearer = it.x < coc - 1.0;
            float spread = abs(is_nearer ? it.x : coc), within = clamp(spread + 0.5 - away, 0.0, 1.0);
            float share = is_nearer ? it.y * within * stride * stride / (PI * (spread * spread + 1.0 / 12.0)) : 0.0, weight = is_nearer ? 0.0 : within;
            over += share * color;
            coverage += share;
            own += weight * color;
            total += weight;
        }
        place = place.x < reach ? place + vec2(1.0, 0.0) : vec2(-reach, place.y + 1.0);
    } while (place.y <= reach);
    store(params.own, texel, own / total);
    store(params.over, texel, over / max(coverage, 1.0));
    store(params.coverage, texel, vec4(min(coverage, 1.0)));
}
