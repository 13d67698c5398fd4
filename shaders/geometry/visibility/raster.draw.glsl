#version 460
// Writes which triangle of which instance is nearest at each pixel.

#include "geometry/meshlet/vertex.glsl"

TARGET(R32G32_UINT, D32_SFLOAT, 1, Nearest)
TARGET(R32G32_UINT, D32_SFLOAT, 4, Nearest)

PARAMS {
    IN(uvec2) sorted;
    IN(InstanceTransform) transforms;
    IN(Instance) instances;
    IN(Mesh) meshes;
    IN(SelectedLod) selected_lods;
    IN(uint) geometry;
    mat4 clip_from_relative;
    vec3 eye;
    uvec2 size;
} params;

#ifdef VERTEX
// For `lighting/vertex_light/sum.draw.glsl`.
invariant gl_Position;
layout(location = 0) flat out uvec2 ids;

void main() {
    DrawnVertex drawn = drawn_vertex(params.sorted, params.geometry);
    uint slot = drawn.listed.y;
    // Zero is the background.
    ids = uvec2(slot + 1, drawn.triangle);
    uint shift = (IS_MESHLET_DRAW ? SCENE_USES(DEFORMABLE) : HAS_DEFORMED) ? params.selected_lods.at[slot].shift : 0;
    vec3 position = load_position(params.geometry, params.meshes.at[params.instances.at[slot].mesh], params.geometry.at[drawn.index] * 3 + shift, IS_MESHLET_DRAW);
    if (IS_MESHLET_DRAW) gl_Position = place_meshlet_vertex(params.clip_from_relative, params.transforms.at[slot], params.eye, position, params.size);
    else gl_Position = params.clip_from_relative * vec4(to_relative(params.transforms.at[slot], params.eye, position), 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec2 ids;
layout(location = 0) out uvec2 visible;

void main() {
    visible = ids;
}
#endif
