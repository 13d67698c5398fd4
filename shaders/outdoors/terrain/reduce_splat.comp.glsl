#version 460
// Makes a part of one mip level of a splat map, by a tent filter. Each point keeps its four heaviest layers.

#include "outdoors/terrain/splat.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    INOUT(uint) geometry;
    // Where the level before starts, and this one.
    uvec2 starts;
    uvec2 size_before;
    uvec2 corner;
    uvec2 size;
} params;

void main() {
    if (any(greaterThanEqual(thread_pixel(), params.size))) return;
    uvec2 point = params.corner + thread_pixel(), taps[9];
    uint layer = 0;
    [[unroll]] for (uint tap = 0; tap < 9; tap++) {
        taps[tap] = load_splat(uintIn(params.geometry), params.starts.x, params.size_before, max(2 * point + uvec2(tap % 3, tap / 3), 1) - 1);
        layer = max(layer, highest_layer(taps[tap], 256));
    }
    uvec4 layers = uvec4(0);
    vec4 weights = vec4(0.0);
    while (layer > 0) {
        uint own = layer - 1;
        float weight = 0.0;
        layer = 0;
        [[unroll]] for (uint tap = 0; tap < 9; tap++) {
            weight += layer_weight(taps[tap], own) * float((1 + tap % 3 % 2) * (1 + tap / 3 % 2));
            layer = max(layer, highest_layer(taps[tap], own));
        }
        // The heaviest are first.
        bvec4 is_heavier = greaterThan(vec4(weight), weights), follows = bvec4(false, is_heavier.xyz);
        layers = mix(layers, mix(uvec4(own), layers.xxyz, follows), is_heavier);
        weights = mix(weights, mix(vec4(weight), weights.xxyz, follows), is_heavier);
    }
    uint word = params.starts.y + 2 * (point.y * splat_level_size(params.size_before, 1).x + point.x);
    params.geometry.at[word] = layers.x | layers.y << 8 | layers.z << 16 | layers.w << 24;
    params.geometry.at[word + 1] = packUnorm4x8(weights / max(dot(weights, vec4(1.0)), 1e-9));
}
