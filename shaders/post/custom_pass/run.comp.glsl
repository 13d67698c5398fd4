#version 460
// Runs a user's pass. What that may use is described in `docs/image.md`, and may only grow.

#include "common/normals.glsl"
#include "shading/custom/interface.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

struct PassValues {
    IN(Map) maps;
    IN(uint) parameters;
};

PARAMS {
    PassValues values;
    View view;
    Texture color;
    // Stand-ins for what the code does not name, and for a pass on a texture.
    Texture depth;
    Texture normals;
    Texture motion;
    Storage result;
    uvec2 size;
    uint sampler_index;
    uint has_view;
} params;

struct Pixel {
    uvec2 index;
    uvec2 size;
    vec2 uv;
    float time;
};

vec4 color_at(vec2 uv) {
    return sample_flat(params.color.index, params.sampler_index, uv, 0.0);
}

vec4 drawn_at(Texture image, vec2 uv) {
    return params.has_view == 0 ? vec4(0.0) : fetch(image, min(uvec2(max(uv, 0.0) * vec2(params.view.size)), params.view.size - 1), 0);
}

vec3 relative_at(vec2 uv) {
    return unproject(params.view, uv * vec2(params.view.size), max(drawn_at(params.depth, uv).x, 1e-12));
}

vec3 position_at(vec2 uv) {
    return relative_at(uv) + params.view.eye;
}

float depth_at(vec2 uv) {
    vec3 position = relative_at(uv);
    if (drawn_at(params.depth, uv).x == 0.0) return 1e30;
    return params.view.parallel == vec3(0.0) ? (params.view.clip_from_relative * vec4(position, 1.0)).w : -dot(position, params.view.parallel);
}

vec3 normal_at(vec2 uv) {
    return params.has_view == 0 ? vec3(0.0) : decode_normal(drawn_at(params.normals, uv));
}

vec2 motion_at(vec2 uv) {
    return drawn_at(params.motion, uv).xy / vec2(params.view.size);
}

void write(uvec2 index, vec4 color) {
    if (all(lessThan(index, params.size))) store(params.result, index, vec4(storable(color.rgb), without_nan(color).a));
}

#include "post/custom_pass/users.glsl"

void main() {
    run_pass(params.values, Pixel(thread_pixel(), params.size, (vec2(thread_pixel()) + 0.5) / vec2(params.size), params.view.time));
}
