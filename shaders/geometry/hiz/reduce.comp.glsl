#version 460
// Up to three levels of the HiZ pyramid, each the farthest of 2x2 below it. A thread has one texel of the last, and all
// under that. The HiZ test is in `geometry/cull/box.glsl`.

#include "common/bindings.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Texture below;
    // Those past `count` are stand-ins.
    Storage first;
    Storage second;
    Storage third;
    uint count;
    // The part of `below` that the picture covers.
    uvec2 below_size;
} params;

// Outside the picture these give the nearest depth, and write nothing.
float reduce_first(uvec2 texel) {
    uvec2 from = texel * 2, to = min(from + 1, params.below_size - 1);
    if (any(greaterThanEqual(from, params.below_size))) return 1.0;
    float top = min(fetch(params.below, from, 0).x, fetch(params.below, uvec2(to.x, from.y), 0).x);
    float farthest = min(top, min(fetch(params.below, uvec2(from.x, to.y), 0).x, fetch(params.below, to, 0).x));
    store(params.first, texel, vec4(farthest));
    return farthest;
}

float reduce_second(uvec2 texel) {
    if (any(greaterThanEqual(texel * 4, params.below_size))) return 1.0;
    float farthest = 1.0;
    uint corner = 0;
    [[dont_unroll]] do farthest = min(farthest, reduce_first(2 * texel + uvec2(corner & 1, corner >> 1)));
    while (++corner < 4);
    if (params.count > 1) store(params.second, texel, vec4(farthest));
    return farthest;
}

void main() {
    uvec2 texel = thread_pixel();
    bool has_third = params.count > 2;
    float farthest = 1.0;
    uint corner = 0;
    [[dont_unroll]] do farthest = min(farthest, reduce_second(has_third ? 2 * texel + uvec2(corner & 1, corner >> 1) : texel));
    while (has_third && ++corner < 4);
    if (has_third && all(lessThan(texel * 8, params.below_size))) store(params.third, texel, vec4(farthest));
}
