// From a rasterised pixel to the surface that it shows.

#include "surface/material.glsl"

// The scene, as one view drew it.
struct Drawn {
    Tables scene;
    IN(Detail) details;
    View view;
};

// Slides a step across the screen along the line of sight, onto the triangle's plane.
vec3 onto_face(Hit hit, vec3 step) {
    float facing = dot(hit.to_eye, hit.face);
    return step - hit.to_eye * (dot(step, hit.face) / (abs(facing) > 1e-4 ? facing : 1e-4));
}

// `centre` is a point of the picture, and `depth` that of the triangle there.
Surface surface_at(Drawn drawn, uint slot, uint triangle, vec2 centre, float depth, uint wanted_maps) {
    vec3 position = unproject(drawn.view, centre, depth);
    Hit hit = find_hit(drawn.scene, drawn.view, slot, drawn.details.at[slot], triangle, position);
    mat2x3 footprint = mat2x3(
        onto_face(hit, unproject(drawn.view, centre + vec2(1.0, 0.0), depth) - position),
        onto_face(hit, unproject(drawn.view, centre + vec2(0.0, 1.0), depth) - position));
    return material_surface(drawn.scene, drawn.view, hit, footprint * drawn.view.scale, wanted_maps);
}
