#version 460
// Writes which triangle of which instance is nearest at each pixel.

#include "gpu_scene/records.glsl"

TARGET(R32G32_UINT, D32_SFLOAT, 1, Nearest)
TARGET(R32G32_UINT, D32_SFLOAT, 4, Nearest)

PARAMS {
    IN(uvec2) sorted;
    IN(InstanceTransform) transforms;
    IN(SelectedLod) selected_lods;
    IN(uint) geometry;
    mat4 clip_from_relative;
    vec3 eye;
} params;

#ifdef VERTEX
// For `lighting/vertex_light/sum.draw.glsl`.
invariant gl_Position;
layout(location = 0) flat out uvec2 ids;

void main() {
    uint slot = params.sorted.at[gl_InstanceIndex].y;
    // Zero is the background.
    ids = uvec2(slot + 1, gl_VertexIndex);
    uint shift = HAS_DEFORMED ? params.selected_lods.at[slot].shift : 0;
    vec3 position = load_position(params.geometry, params.geometry.at[gl_VertexIndex] * 3 + shift);
    gl_Position = params.clip_from_relative * vec4(to_relative(params.transforms.at[slot], params.eye, position), 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec2 ids;
layout(location = 0) out uvec2 visible;

void main() {
    visible = ids;
}
#endif
