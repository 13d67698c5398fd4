#version 460
// The longest vector in each run of texels, across or down.

#include "common/bindings.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Texture vectors;
    Storage longest;
    uvec2 size;
    // One of the two is 1.
    uvec2 run;
} params;

void main() {
    uvec2 texel = thread_pixel() * params.run, end = min(texel + params.run, params.size);
    if (any(greaterThanEqual(texel, end))) return;
    vec2 longest = vec2(0.0);
    do {
        vec2 it = fetch(params.vectors, texel, 0).xy;
        if (dot(it, it) > dot(longest, longest)) longest = it;
        texel += params.run.x > 1 ? uvec2(1, 0) : uvec2(0, 1);
    } while (all(lessThan(texel, end)));
    store(params.longest, thread_pixel(), vec4(longest, 0.0, 0.0));
}
