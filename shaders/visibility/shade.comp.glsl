#version 460
// Shades each pixel once, from the triangle that the visibility buffer names. A group is one tile of the light bins.

#include "surface/material.glsl"

layout(local_size_x = TILE_SIZE, local_size_y = TILE_SIZE) in;

PARAMS {
    Tables scene;
    Lighting lighting;
    View view;
    Texture visibility;
    Texture depth;
    Storage color;
    vec4 background;
} params;

// Slides a step across the screen along the line of sight, onto the triangle's plane.
vec3 onto_face(Hit hit, vec3 step) {
    float facing = dot(hit.to_eye, hit.face);
    return step - hit.to_eye * (dot(step, hit.face) / (abs(facing) > 1e-4 ? facing : 1e-4));
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    if (any(greaterThanEqual(pixel, params.view.size))) return;
    uvec2 visible = fetch_uint(params.visibility, pixel).xy;
    vec4 color = params.background;
    if (visible.x != 0) {
        float depth = fetch(params.depth, pixel, 0).x;
        vec2 centre = vec2(pixel) + 0.5;
        vec3 position = unproject(params.view, centre, depth);
        Hit hit = find_hit(params.scene, params.view, visible.x - 1, visible.y, position);
        mat2x3 footprint = mat2x3(
            onto_face(hit, unproject(params.view, centre + vec2(1.0, 0.0), depth) - position),
            onto_face(hit, unproject(params.view, centre + vec2(0.0, 1.0), depth) - position));
        color = vec4(shade(material_surface(params.scene, hit, footprint), params.lighting, gl_WorkGroupID.xy), 1.0);
    }
    store(params.color, pixel, color);
}
