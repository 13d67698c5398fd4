#version 460
// As `plain`, for what is masked, blended, displaced, dithered, terrain or a lamp's bulb.

#include "shading/alpha_test.glsl"
#include "lighting/shadow/vertex.glsl"
#include "shading/material.glsl"

TARGET(NONE, D32_SFLOAT, 1, Clamped)
FOR_EACH_USERS_SHADER(CUTTING_ROLES)

PARAMS {
    Pairs pairs;
    GpuSceneBuffers scene;
    View view;
    // Of its state.
    uint first_key;
} params;

#ifdef VERTEX
// The slot, the map, the level and the triangle.
layout(location = 0) flat out uvec4 ids;
layout(location = 1) out vec3 position;
// Whether it has holes, and its `bulb_of`.
layout(location = 2) flat out uvec2 gaps;
layout(location = 3) flat out float share;

void main() {
    DrawnVertex drawn = drawn_vertex(params.pairs.sorted, params.scene.geometry);
    uvec2 pair = drawn.listed;
    ids = uvec4(pair.y % params.pairs.slots, params.pairs.first_map + pair.y / params.pairs.slots, IS_MESHLET_DRAW ? 0 : pair.x - params.first_key, drawn.triangle);
    Instance instance = params.scene.instances.at[ids.x];
    View view = view_from(params.pairs, ids.y, params.view);
    uint vertex = params.scene.geometry.at[drawn.index] - params.scene.meshes.at[instance.mesh].first_vertex;
    position = relative_position(params.scene, view, ids.x, instance, vertex);
    gaps = uvec2(has_holes(params.scene, instance), bulb_of(params.pairs, params.scene, ids.y, ids.x, instance));
    share = dithered_share(params.scene, instance);
    pass_alpha(params.scene, instance, drawn.index);
    emit(params.pairs, ids.y, position);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec4 ids;
layout(location = 1) in vec3 position;
layout(location = 2) flat in uvec2 gaps;
layout(location = 3) flat in float share;

void main() {
    mat2x3 footprint = mat2x3(dFdx(position), dFdy(position));
    mat2 gradients = alpha_gradients();
    if (is_dithered_out(gl_FragCoord.xy, 0.0, share)) discard;
    View view = view_from(params.pairs, ids.y, params.view);
    if (is_bulb_fragment(gaps.y, position)) {
        if (gaps.y / 2 != BULB_MAPPED || !is_dark_at(params.scene, find_hit(params.scene, view, ids.x, ids.z, ids.w, position))) discard;
    }
#ifdef USERS_SHADER
    if (!USES(alpha_material.x, MASKED)) return;
    Hit hit = find_hit(params.scene, view, ids.x, ids.z, ids.w, position);
    if (material_surface(params.scene, view, hit, footprint, ALL_MAPS).mask_margin < 0.0) discard;
#else
    if (SCENE_USES(TERRAIN) && gaps.x != 0 && is_hole(params.scene, params.pairs.maps.at[ids.y].origin, ids.x, position)) discard;
    if (USES(alpha_material.x, MASKED | BLENDED) && tested_alpha(params.scene, gradients) < SOLID_ALPHA) discard;
#endif
}
#endif
