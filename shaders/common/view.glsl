// The camera. "Relative" space has the world's axes and the eye as its origin, which keeps numbers small far from
// the world's origin. Clip space has +Y down, and depth runs from 1 at the near plane to 0 at the far one.

#include "common/bindings.glsl"

struct View {
    mat4 clip_from_relative;
    mat4 relative_from_clip;
    vec3 eye;
    // The direction to the eye if it is the same everywhere, as in an orthographic view; else zero.
    vec3 parallel;
    // The picture's own axes.
    vec3 right;
    vec3 up;
    uvec2 size;
    // The pixels by which both matrices shift the picture in this frame.
    vec2 jitter;
    // The share of the final width that it is drawn at.
    float scale;
    // The width that textures are filtered over, in drawn pixels. As a mip bias, it leaves TAA detail to resolve.
    float footprint;
    float exposure;
    float unlit_exposure;
    // The pixels that a metre covers where clip-space w is 1.
    float focal_length;
    // The metres that a level of detail may stray: anywhere, and besides that for each metre from the eye.
    vec2 tolerance;
    uint layers;
    // The scene's, in seconds.
    float time;
};

// A place in clip space for the vertices of what is not to be drawn.
const vec4 NOWHERE = vec4(2.0, 2.0, 2.0, 1.0);

// `pixel` is measured from the picture's corner, so centres lie at halves.
vec3 unproject(View view, vec2 pixel, float depth) {
    vec4 point = view.relative_from_clip * vec4(pixel * (2.0 / vec2(view.size)) - 1.0, depth, 1.0);
    return point.xyz * (1.0 / point.w);
}

vec3 direction_to_eye(View view, vec3 position) {
    return view.parallel == vec3(0.0) ? -normalize(position) : view.parallel;
}

// The unit direction in which a pixel looks.
vec3 line_of_sight(View view, vec2 pixel) {
    return view.parallel == vec3(0.0) ? normalize((view.relative_from_clip * vec4(pixel * (2.0 / vec2(view.size)) - 1.0, 1.0, 1.0)).xyz) : -view.parallel;
}

// The metres that a pixel spans at a point.
float pixel_size(View view, vec3 position) {
    return (view.clip_from_relative * vec4(position, 1.0)).w / view.focal_length;
}

// Moves an end that lies behind the near plane along its line, onto that plane.
vec4 clip_end(vec4 end, vec4 other) {
    float behind = end.z - end.w, other_behind = other.z - other.w;
    return behind > 0.0 && other_behind < 0.0 ? mix(end, other, behind / (behind - other_behind)) : end;
}
