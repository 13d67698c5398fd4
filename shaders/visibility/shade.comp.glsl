#version 460
// Shades each pixel once, from the triangle that the visibility buffer names. A group is one tile of the light bins.

#include "surface/surface.glsl"
#include "visibility/pixel.glsl"

layout(local_size_x = TILE_SIZE, local_size_y = TILE_SIZE) in;

PARAMS {
    Drawn drawn;
    Lighting lighting;
    Texture visibility;
    Texture depth;
    Storage color;
    Backdrop backdrop;
} params;

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    View view = params.drawn.view;
    if (any(greaterThanEqual(pixel, view.size))) return;
    uvec2 visible = fetch_uint(params.visibility, pixel).xy;
    vec4 color;
    if (visible.x != 0) {
        Surface surface = surface_at(params.drawn, visible.x - 1, visible.y, pixel, fetch(params.depth, pixel, 0).x, ALL_MAPS);
        color = vec4(shade(surface, params.lighting, gl_WorkGroupID.xy, vec3(0.0)), 1.0);
    } else {
        vec3 direction = -direction_to_eye(view, unproject(view, vec2(pixel) + 0.5, 1.0));
        color = background(params.backdrop, direction, view.parallel == vec3(0.0) ? 1.0 / view.focal_length : 1e-3);
    }
    store(params.color, pixel, color);
}
