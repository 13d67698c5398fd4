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

// `centre` is a point of the picture, and `depth` that of the hit there.
mat2x3 footprint_at(View view, Hit hit, vec2 centre, float depth) {
    return view.scale * mat2x3(
        onto_face(hit, unproject(view, centre + vec2(1.0, 0.0), depth) - hit.position),
        onto_face(hit, unproject(view, centre + vec2(0.0, 1.0), depth) - hit.position));
}

Surface surface_at(Drawn drawn, uint slot, uint triangle, vec2 centre, float depth, uint wanted_maps) {
    Hit hit = find_hit(drawn.scene, drawn.view, slot, drawn.details.at[slot], triangle, unproject(drawn.view, centre, depth));
    return material_surface(drawn.scene, drawn.view, hit, footprint_at(drawn.view, hit, centre, depth), wanted_maps);
}
