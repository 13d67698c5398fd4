#version 460
// As `plain`, for what is masked, blended or displaced.

#include "shadow/vertex.glsl"
#include "surface/material.glsl"

PARAMS {
    Pairs pairs;
    Tables scene;
    // Only its clock counts.
    View view;
    uint level_slots;
} params;

// As if the light were the eye.
View view_from(uint map) {
    View view = params.view;
    mat4 to_clip = params.pairs.maps.at[map].to_clip;
    view.eye = params.pairs.maps.at[map].origin;
    view.parallel = unit(vec3(to_clip[0].z, to_clip[1].z, to_clip[2].z));
    return view;
}

#ifdef VERTEX
// The slot, the map, the level and the triangle.
layout(location = 0) flat out uvec4 ids;
layout(location = 1) out vec3 position;

void main() {
    uvec2 pair = params.pairs.sorted.at[gl_InstanceIndex];
    ids = uvec4(pair.y % params.pairs.slots, params.pairs.first_map + pair.y / params.pairs.slots, pair.x - params.level_slots, gl_VertexIndex);
    Instance instance = params.scene.instances.at[ids.x];
    View view = view_from(ids.y);
    uint vertex = params.scene.geometry.at[gl_VertexIndex] - params.scene.meshes.at[instance.mesh].first_vertex;
    position = to_relative(params.scene.placements.at[ids.x], view.eye, vertex_position(params.scene, view, ids.x, instance, vertex));
    emit(params.pairs, ids.y, position);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec4 ids;
layout(location = 1) in vec3 position;

void main() {
    mat2x3 footprint = mat2x3(dFdx(position), dFdy(position));
    if (LOADS_AND_USES(params.scene.materials.at[params.scene.instances.at[ids.x].material].flags, MASKED | BLENDED)) {
        Level level = params.scene.levels.at[ids.z];
        View view = view_from(ids.y);
        Hit hit = find_hit(params.scene, view, ids.x, Detail(ids.z, level.indices, level.vertices, 0), ids.w, position);
        if (material_surface(params.scene, view, hit, footprint, 1u << BASE_COLOR_MAP).alpha < 0.5) discard;
    }
}
#endif
