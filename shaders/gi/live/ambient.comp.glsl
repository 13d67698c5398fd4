#version 460
// The mean indirect light over each part of the picture, for what is seen through.

#include "common/view.glsl"
#include "lighting/sky/ibl.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    View view;
    Ibl ibl;
    Texture light;
    Storage ambient;
    uvec2 size;
} params;

void main() {
    uvec2 part = thread_pixel();
    if (any(greaterThanEqual(part, params.size))) return;
    vec3 sum = vec3(0.0);
    for (uint tap = 0; tap < 144; tap++) {
        // It reaches halfway across its neighbours.
        vec2 at = clamp((vec2(part) + (vec2(tap % 12, tap / 12) - 2.5) / 6.0) / vec2(params.size), 0.0, 0.9999) * vec2(params.view.size);
        vec4 light = fetch(params.light, whole(at), 0);
        sum += light.a > 0.0 ? light.rgb : ibl_diffuse(params.ibl, -line_of_sight(params.view, at));
    }
    store(params.ambient, part, vec4(sum / 144.0, 1.0));
}
