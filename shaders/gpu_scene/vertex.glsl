// Where a vertex is. Rasterising and shading both ask here, so they agree.

#include "gpu_scene/tint.glsl"
#include "shading/custom/users.glsl"
#include "outdoors/terrain/shape.glsl"

// In the mesh's space. `vertex` counts from the mesh's first.
vec3 displace(GpuSceneBuffers scene, View view, uint slot, Instance instance, uint vertex, vec3 position) {
#ifdef USERS_DISPLACE
    if ((scene.materials.at[instance.material].flags & DISPLACED) == 0) return position;

    Mesh mesh = scene.meshes.at[instance.mesh];
    Vertex at = Vertex(position, to_relative(scene.transforms.at[slot], vec3(0.0), position), vec3(0.0), vec2(0.0), vec4(1.0), view.time);
    if (mesh.normals != NONE) at.normal = unpack_direction(scene.geometry.at[attribute_word(mesh, mesh.normals, 1, vertex)]);
    if (mesh.uvs != NONE) at.uv = load_uv(scene.geometry, mesh, 0, vertex);
    uint color = attribute_word(mesh, mesh.colors, 2, vertex);
    if (mesh.colors != NONE) at.color = unpack_color(scene.geometry.at[color], scene.geometry.at[color + 1]);
    vec3 offset = custom_displace(scene, instance.material, at);
    float bound = scene.materials.at[instance.material].displacement;
    // NaN moves nothing.
    return length(offset) < 1e18 ? position + offset * min(1.0, bound / max(length(offset), 1e-20)) : position;
#else
    return position;
#endif
}

vec3 vertex_position(GpuSceneBuffers scene, View view, uint slot, Instance instance, uint vertex) {
    Mesh mesh = scene.meshes.at[instance.mesh];
    return displace(scene, view, slot, instance, vertex, load_position(scene.geometry, mesh, mesh.positions + vertex * 3, IS_MESHLET_DRAW));
}

// Relative to the eye, and of a terrain's chunk too.
vec3 relative_position(GpuSceneBuffers scene, View view, uint slot, Instance instance, uint vertex) {
#ifdef USERS_SHADER
    vec3 position = vertex_position(scene, view, slot, instance, vertex);
#else
    bool is_chunk = USES(kind_of(scene, instance), TERRAIN);
    vec3 position = is_chunk ? chunk_vertex(scene, view, slot, instance, vertex) : vertex_position(scene, view, slot, instance, vertex);
#endif
    return to_relative(scene.transforms.at[slot], view.eye, position);
}

vec4 clip_position(GpuSceneBuffers scene, View view, uint slot, Instance instance, uint vertex) {
    return view.clip_from_relative * vec4(relative_position(scene, view, slot, instance, vertex), 1.0);
}

// `index` is the place in the geometry buffer of an entry of a level's table.
vec4 place_vertex(GpuSceneBuffers scene, View view, uint slot, uint index) {
    Instance instance = scene.instances.at[slot];
    uint vertex = scene.geometry.at[index] - scene.meshes.at[instance.mesh].first_vertex;
    vec4 here = clip_position(scene, view, slot, instance, vertex);
    if (!LOADS_AND_USES(scene.meshes.at[instance.mesh].flags, THIN)) return here;

    // A line is one pixel thick across its lesser axis, so it has one pixel for each step along the greater.
    vec4 there = clip_position(scene, view, slot, instance, vertex ^ 2);
    vec4 end = clip_end(here, there), other = clip_end(there, here);
    vec2 span = abs(end.xy / end.w - other.xy / other.w) * vec2(view.size);
    vec2 sides = vec2(uvec2(vertex) >> uvec2(0, 1) & 1) * 2.0 - 1.0;
    if (here != there) sides = span.x > span.y ? vec2(0.0, sides.x) : vec2(sides.x, 0.0);
    return end + vec4(sides / vec2(view.size) * end.w, 0.0, 0.0);
}
