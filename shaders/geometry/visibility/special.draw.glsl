#version 460
// As `raster`, for what is masked, blended, displaced, thin, terrain, dithered or peeled. It is apart, since a shader that
// may discard tests depth late.

#include "shading/alpha_test.glsl"
#include "geometry/meshlet/vertex.glsl"
#include "geometry/visibility/pixel.glsl"
#include "geometry/visibility/samples.glsl"
#include "transparency/transmission/peel.glsl"

TARGET(R32G32_UINT, D32_SFLOAT, 1, Nearest)
TARGET(R32G32_UINT, D32_SFLOAT, 4, Nearest)
FOR_EACH_USERS_SHADER(SHAPING_ROLES)

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    // The flags of the materials whose alpha is tested.
    uint tested;
    // The depths of the layer before, or a stand-in.
    Texture peeled;
} params;

#ifdef VERTEX
// For `lighting/vertex_light/sum.draw.glsl`.
invariant gl_Position;
// The third is those, or TERRAIN for one with holes. The last is the bits of its dithered share.
layout(location = 0) flat out uvec4 ids;
layout(location = 1) flat out float stood_in;
layout(location = 2) flat out uint faces;

void main() {
    GpuSceneBuffers scene = params.drawn.scene;
    DrawnVertex drawn = drawn_vertex(params.sorted, scene.geometry);
    uint slot = drawn.listed.y;
    Instance instance = scene.instances.at[slot];
    // Zero is the background.
    ids = uvec4(slot + 1, drawn.triangle, has_holes(scene, instance) ? TERRAIN : scene.materials.at[instance.material].flags & params.tested, floatBitsToUint(dithered_share(scene, instance)));
    stood_in = stand_in_share(scene, instance, params.drawn.view.eye, params.drawn.view.tolerance);
    faces = IS_PEELING ? peeled_faces(scene, slot) : 0;
    pass_alpha(scene, instance, drawn.index);
    View view = params.drawn.view;
    uint vertex = scene.geometry.at[drawn.index] - scene.meshes.at[instance.mesh].first_vertex;
    if (IS_MESHLET_DRAW) gl_Position = place_meshlet_vertex(view.clip_from_relative, scene.transforms.at[slot], view.eye, vertex_position(scene, view, slot, instance, vertex), view.size);
    else gl_Position = place_vertex(scene, view, slot, drawn.index);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec4 ids;
layout(location = 1) flat in float stood_in;
layout(location = 2) flat in uint faces;
layout(location = 0) out uvec2 visible;

// A pick goes through what is blended and has less.
const float LEAST_ALPHA = 0.1;

// By how much the pixel's centre passes the alpha test.
float alpha_margin(mat2 gradients) {
    if (!USES(ids.z, MASKED | BLENDED)) return 1.0;
#ifdef USERS_SHADER
    Surface it = mesh_surface_at(params.drawn, ids.x - 1, ids.y, gl_FragCoord.xy, gl_FragCoord.z, ALL_MAPS);
    return USES(ids.z, MASKED) ? it.mask_margin : it.alpha - LEAST_ALPHA;
#else
    float alpha = raw_alpha(params.drawn.scene, gradients);
    return USES(ids.z, MASKED) ? alpha - alpha_factors().y : max(alpha, alpha_factors().y) - LEAST_ALPHA;
#endif
}

// Alpha to coverage: the samples that pass, if the margin is linear across the pixel.
int covered_samples(float margin) {
    if (!HAS_MSAA) return margin >= 0.0 ? -1 : 0;
    vec2 slope = vec2(dFdxFine(margin), dFdyFine(margin));
    int covered = 0;
    [[unroll]] for (int index = 0; index < 4; index++) covered |= int(margin + dot(slope, SAMPLE_PLACES[index] - 0.5) >= 0.0) << index;
    return covered;
}

void main() {
    View view = params.drawn.view;
    int covered = covered_samples(alpha_margin(alpha_gradients() * view.footprint));
    if (covered == 0 || IS_PEELING && !lies_behind(params.peeled, faces) || is_dithered_out(gl_FragCoord.xy, view.jitter.y, uintBitsToFloat(ids.w))) discard;
    if (SCENE_USES(IMPOSTOR) && is_stood_in(view, gl_FragCoord.xy, stood_in)) discard;
#ifndef USERS_SHADER
    if (USES(ids.z, TERRAIN) && is_hole(params.drawn.scene, view.eye, ids.x - 1, unproject(view, gl_FragCoord.xy, gl_FragCoord.z))) discard;
#endif
    // A GPU may test depth later for a shader that writes this.
    if (HAS_MSAA || IS_GENERAL) gl_SampleMask[0] = covered;
    visible = ids.xy;
}
#endif
