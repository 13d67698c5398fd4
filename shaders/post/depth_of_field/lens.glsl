// A thin lens.

#include "common/view.glsl"

struct Lens {
    View view;
    Texture depth;
    // The radius of the circle of confusion, in pixels, for each dioptre out of focus.
    float pixels_per_dioptre;
    float inverse_focus;
    float most_radius;
};

// The radius of a pixel's circle of confusion (CoC), in pixels. It is negative in front of the focus.
float coc_at(Lens lens, uvec2 pixel) {
    vec2 clip = (vec2(pixel) + 0.5) * (2.0 / vec2(lens.view.size)) - 1.0;
    float inverse_distance = max((lens.view.relative_from_clip * vec4(clip, fetch(lens.depth, pixel, 0).x, 1.0)).w, 0.0);
    return clamp(lens.pixels_per_dioptre * (lens.inverse_focus - inverse_distance), -lens.most_radius, lens.most_radius);
}
