#version 460
// Copies a picture of the same size.

#include "common/bindings.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Texture from;
    Storage to;
    uvec2 size;
} params;

void main() {
    if (all(lessThan(thread_pixel(), params.size))) store(params.to, thread_pixel(), fetch(params.from, thread_pixel(), 0));
}
