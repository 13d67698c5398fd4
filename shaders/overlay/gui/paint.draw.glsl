#version 460
// egui's triangles. Its colours are premultiplied sRGB codes, and are meant to be blended as such.

#include "gpu_scene/material.glsl"

struct GuiVertex {
    vec2 position;
    vec2 uv;
    uint color;
};
BUFFERS(GuiVertex);

TARGET(SCREEN, NONE, 1, Over)

PARAMS {
    IN(GuiVertex) vertices;
    IN(uint) indices;
    // From points to clip space.
    vec2 scale;
    Map map;
    // Whether the map holds linear colour with straight alpha, as a game's own does.
    uint is_linear;
    uint target_encodes;
} params;

#ifdef VERTEX
layout(location = 0) out vec2 uv;
layout(location = 1) out vec4 color;

void main() {
    GuiVertex it = params.vertices.at[params.indices.at[gl_VertexIndex]];
    uv = it.uv;
    color = unpackUnorm4x8(it.color);
    gl_Position = vec4(it.position * params.scale - 1.0, 0.0, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) in vec2 uv;
layout(location = 1) in vec4 color;
layout(location = 0) out vec4 result;

void main() {
    vec4 texel = texture(sampler2D(textures[params.map.image], samplers[params.map.sampler_index]), uv);
    if (params.is_linear != 0) texel.rgb = to_srgb(clamp(texel.rgb * params.map.scale, 0.0, 1.0)) * texel.a;
    result = color * texel;
    if (params.target_encodes != 0) result.rgb = pow(result.rgb, vec3(2.2));
}
#endif
