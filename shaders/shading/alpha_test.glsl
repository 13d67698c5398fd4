// The alpha test of a draw, from interpolated UVs. It gives what `material_surface` would, unless a user's shader has a say.

#include "shading/minified.glsl"

#if defined(VERTEX)
#define ALPHA_INPUT(place, how) layout(location = place) how out
#elif defined(FRAGMENT)
#define ALPHA_INPUT(place, how) layout(location = place) how in
#else
#define ALPHA_INPUT(place, how)
#endif

// The base colour map's UV; and one less the vertex's alpha, so that an opaque one stays exact.
ALPHA_INPUT(4, smooth) vec3 alpha_point;
// The material's flags, that map or NONE, and the bits of its factors. Every location costs each triangle time and memory.
ALPHA_INPUT(5, flat) uvec4 alpha_material;

// Its alpha and its cutoff.
vec2 alpha_factors() {
    return uintBitsToFloat(alpha_material.zw);
}

#ifndef FRAGMENT
// `index` is the place in the geometry buffer of an entry of a level's table.
void pass_alpha(GpuSceneBuffers scene, Instance instance, uint index) {
    Material material = scene.materials.at[instance.material];
    alpha_point = vec3(0.0);
    alpha_material = uvec4(material.flags, (material.map_mask & 1u << BASE_COLOR_MAP) != 0 ? material.maps : NONE, floatBitsToUint(vec2(material.alpha, material.cutoff)));
    if (!USES(material.flags, MASKED | BLENDED)) return;
    Mesh mesh = scene.meshes.at[instance.mesh];
    uint vertex = scene.geometry.at[index] - mesh.first_vertex;
    if (mesh.colors != NONE) alpha_point.z = 1.0 - unpackHalf2x16(scene.geometry.at[attribute_word(mesh, mesh.colors, 2, vertex) + 1]).y;
    if (alpha_material.y == NONE) return;
    Map map = scene.maps.at[material.maps];
    if (map.uv_set < mesh.uv_sets) alpha_point.xy = load_uv(scene.geometry, mesh, map.uv_set, vertex);
    alpha_point.xy = mat2(map.u, map.v) * alpha_point.xy + map.offset;
}
#endif

#ifdef FRAGMENT
// To be taken before any discard.
mat2 alpha_gradients() {
    return mat2(dFdx(alpha_point.xy), dFdy(alpha_point.xy));
}
#endif

#ifndef VERTEX
// Before the alpha mode has had its say.
float raw_alpha(GpuSceneBuffers scene, mat2 gradients) {
    float alpha = alpha_factors().x * (1.0 - alpha_point.z);
    if (SCENE_USES(MAPPED) && alpha_material.y != NONE) {
        Map map = scene.maps.at[alpha_material.y];
        alpha *= keep_coverage(scene, map, alpha_point.xy, gradients, filter_map(map, alpha_point.xy, gradients).a);
    }
    return alpha;
}

float tested_alpha(GpuSceneBuffers scene, mat2 gradients) {
    return USES(alpha_material.x, MASKED | BLENDED) ? effective_alpha(alpha_material.x, raw_alpha(scene, gradients), alpha_factors().y) : 1.0;
}
#endif
