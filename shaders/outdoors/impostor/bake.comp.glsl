#version 460
// Writes out the surface at each pixel, unlit, for the baker.

#include "geometry/visibility/pixel.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

OFFLINE
JOINS_USERS_SHADERS

PARAMS {
    Drawn drawn;
    Texture visibility;
    Texture depth;
    // Four for each pixel: the base colour and 1; the normal and the distance from the eye's plane; roughness, metalness,
    // occlusion and the specular weight; and emission. All are zero for the background.
    OUT(vec4) samples;
} params;

void main() {
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, params.drawn.view.size))) return;
    uvec2 visible = fetch_uint(params.visibility, pixel).xy;
    mat4 seen = mat4(0.0);
    if (visible.x != 0) {
        Surface it = surface_at(params.drawn, visible.x - 1, visible.y, vec2(pixel) + 0.5, fetch(params.depth, pixel, 0).x, ALL_MAPS);
        seen = mat4(vec4(it.base_color, 1.0), vec4(it.normal, -dot(it.position, it.to_eye)), vec4(it.roughness, it.metallic, it.occlusion, it.specular), vec4(it.emissive, 0.0));
        // What is unlit becomes black metal that glows.
        if (USES(it.flags, UNLIT)) seen = mat4(vec4(0, 0, 0, 1), seen[1], vec4(1, 1, 0, 0), vec4(it.emissive + it.base_color, 0.0));
    }
    for (uint column = 0; column < 4; column++) params.samples.at[4 * (pixel.y * params.drawn.view.size.x + pixel.x) + column] = seen[column];
}
