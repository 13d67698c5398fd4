// Text. A label has a run of quads: those of its glyphs' outlines, if it has any, and then those of its glyphs.

#include "common/view.glsl"
#include "gpu_scene/records.glsl"

struct TextLabel {
    vec3 origin;
    // An em along each of its axes. Facing the camera, only their lengths count.
    vec3 right;
    vec3 up;
    uint faces_camera;
    float min_pixels;
    vec4 color;
    vec3 outline_color;
    // In ems.
    float outline;
    float hidden;
    uint layers;
    uint tint;
    uint first_quad;
    uint quads;
};
BUFFERS(TextLabel);

struct GlyphQuad {
    uint label;
    uint is_outline;
    // The glyph's origin in its label, and its box around that, in ems.
    vec2 origin;
    vec4 bounds;
    uint first_curve;
    uint curves;
};
BUFFERS(GlyphQuad);

// A quadratic Bézier curve that turns back along neither axis.
struct GlyphCurve {
    vec2 from;
    vec2 control;
    vec2 to;
};
BUFFERS(GlyphCurve);

// From a label's ems, and 1, to clip space.
mat3x4 clip_from_label(TextLabel label, View view) {
    vec4 origin = view.clip_from_relative * vec4(label.origin - view.eye, 1.0);
    vec2 em = vec2(length(label.right), length(label.up));
    float growth = max(1.0, label.min_pixels * origin.w / (view.focal_length * em.y));
    vec3 right = label.faces_camera != 0 ? view.right * em.x : label.right, up = label.faces_camera != 0 ? view.up * em.y : label.up;
    return mat3x4(view.clip_from_relative * vec4(right * growth, 0.0), view.clip_from_relative * vec4(up * growth, 0.0), origin);
}
