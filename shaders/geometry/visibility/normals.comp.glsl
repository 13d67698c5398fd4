#version 460
// The normal of the opaque surface at each pixel, with its normal map; zero for the background.

#include "common/normals.glsl"
#include "geometry/visibility/pixel.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Drawn drawn;
    Texture visibility;
    Texture depth;
    Storage normals;
} params;

void main() {
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, params.drawn.view.size))) return;
    uvec2 visible = fetch_uint(params.visibility, pixel).xy;
    vec3 normal = vec3(0.0);
    if (visible.x != 0) normal = surface_at(params.drawn, visible.x - 1, visible.y, vec2(pixel) + 0.5, fetch(params.depth, pixel, 0).x, 1u << NORMAL_MAP).normal;
    store(params.normals, pixel, encode_normal(normal));
}
