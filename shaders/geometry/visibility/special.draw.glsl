#version 460
// As `raster`, for what is masked, blended, displaced, thin, terrain or fading into an impostor. It is apart, since a shader that
// may discard tests depth late.

#include "shading/alpha_test.glsl"
#include "geometry/visibility/pixel.glsl"

TARGET(R32G32_UINT, D32_SFLOAT, 1, Nearest)
TARGET(R32G32_UINT, D32_SFLOAT, 4, Nearest)
FOR_EACH_USERS_SHADER(SHAPING_ROLES)

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    // The flags of the materials whose alpha is tested.
    uint tested;
} params;

#ifdef VERTEX
// For `lighting/vertex_light/sum.draw.glsl`.
invariant gl_Position;
// The third is those, or TERRAIN for one with holes.
layout(location = 0) flat out uvec3 ids;
layout(location = 1) flat out float stood_in;

void main() {
    GpuSceneBuffers scene = params.drawn.scene;
    uint slot = params.sorted.at[gl_InstanceIndex].y;
    Instance instance = scene.instances.at[slot];
    // Zero is the background.
    ids = uvec3(slot + 1, gl_VertexIndex, has_holes(scene, instance) ? TERRAIN : scene.materials.at[instance.material].flags & params.tested);
    stood_in = stand_in_share(scene, instance, params.drawn.view.eye, params.drawn.view.tolerance);
    pass_alpha(scene, instance, gl_VertexIndex);
    gl_Position = place_vertex(scene, params.drawn.view, slot, gl_VertexIndex);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec3 ids;
layout(location = 1) flat in float stood_in;
layout(location = 0) out uvec2 visible;

// That of a mask is 0 or 1. A pick goes through what is blended and has less.
const float LEAST_ALPHA = 0.1;

void main() {
    View view = params.drawn.view;
    mat2 gradients = alpha_gradients() * view.scale;
    if (SCENE_USES(IMPOSTOR) && is_stood_in(view, gl_FragCoord.xy, stood_in)) discard;
#ifdef USERS_SHADER
    if (USES(ids.z, MASKED | BLENDED) && mesh_surface_at(params.drawn, ids.x - 1, ids.y, gl_FragCoord.xy, gl_FragCoord.z, ALL_MAPS).alpha < LEAST_ALPHA) discard;
#else
    if (USES(ids.z, TERRAIN) && is_hole(params.drawn.scene, view.eye, ids.x - 1, unproject(view, gl_FragCoord.xy, gl_FragCoord.z))) discard;
    if (USES(ids.z, MASKED | BLENDED) && tested_alpha(params.drawn.scene, gradients) < LEAST_ALPHA) discard;
#endif
    visible = ids.xy;
}
#endif
