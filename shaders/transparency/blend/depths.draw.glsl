#version 460
// Fills the k-buffer's keys with the depths of the nearest blended triangles. An earlier draw finds the nearest surfaces of
// what fades.

#include "shading/alpha_test.glsl"
#include "transparency/blend/layers.glsl"
#include "transparency/blend/vertex.glsl"

TARGET(NONE, NONE, 1, Nearest)
FOR_EACH_USERS_SHADER(BLENDING_ROLES)

// This is that earlier draw.
SWITCH(IS_FINDING_FADES);

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    // They start as zeros.
    INOUT(uint) keys;
    BlendPart part;
    Texture opaque_depth;
} params;

#ifdef VERTEX
void main() {
    if (gl_InstanceIndex == QUAD) {
        gl_Position = NOWHERE;
        return;
    }
    place_mesh(params.drawn, params.sorted);
    pass_alpha(params.drawn.scene, params.drawn.scene.instances.at[ids.x], gl_VertexIndex);
    if (IS_FINDING_FADES && !is_faded(params.drawn.scene, params.drawn.scene.instances.at[ids.x])) gl_Position = NOWHERE;
}
#endif

#ifdef FRAGMENT
void main() {
    mat2 gradients = alpha_gradients() * params.drawn.view.footprint;
    uvec2 pixel = whole(gl_FragCoord.xy);
    uint first = first_layer_key(params.drawn.view, pixel), key = layer_key(gl_FragCoord.z);
    // Keys only grow, so one that is read late or early does no harm.
    if (!is_wanted(params.part, pixel) || gl_FragCoord.z < fetch(params.opaque_depth, pixel, 0).x || !IS_FINDING_FADES && key < params.keys.at[first + BLEND_LAYERS]) return;
#ifdef USERS_SHADER
    float alpha = mesh_surface_at(params.drawn, ids.x, ids.z, gl_FragCoord.xy, gl_FragCoord.z, ALL_MAPS).alpha;
#else
    float alpha = tested_alpha(params.drawn.scene, gradients) * opacity_of(params.drawn.scene, params.drawn.scene.instances.at[ids.x]);
#endif
    if (!(alpha > LEAST_LAYER_ALPHA)) return;
    if (IS_FINDING_FADES) {
        uvec2 own = fade_entry(params.part, pixel);
        atomicMax(params.part.fades.at[own.x], own.y);
        return;
    }
    // Each place keeps the nearer, and the further goes on to the next.
    [[unroll]] for (uint layer = 0; layer <= BLEND_LAYERS; layer++) {
        if (key != 0) key = min(key, atomicMax(params.keys.at[first + layer], key));
    }
}
#endif
