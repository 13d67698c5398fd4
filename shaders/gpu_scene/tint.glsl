// What a tint does to its instances. An opaque mesh that fades is drawn with the blended ones. What cannot be, as a terrain
// or an impostor, is dithered.

#include "gpu_scene/material_class.glsl"

// There is a tint, and there is one that is not opaque.
SWITCH(HAS_TINTS);
SWITCH(HAS_FADES);

// Its colour and its opacity.
vec4 tint_at(IN(Tint) tints, uint tint) {
    return HAS_TINTS && tint != NONE ? vec4(tints.at[tint].color, tints.at[tint].opacity) : vec4(1.0);
}

float opacity_of(GpuSceneBuffers scene, Instance instance) {
    return HAS_FADES && instance.tint != NONE ? scene.tints.at[instance.tint].opacity : 1.0;
}

// Whether it is blended only for its tint's sake.
bool is_faded(GpuSceneBuffers scene, Instance instance) {
    if (opacity_of(scene, instance) == 1.0 || kind_of(scene, instance) != 0) return false;
    return (scene.materials.at[instance.material].flags & (BLENDED | TRANSMISSION)) == 0 && !is_pending(scene, instance.material, ROLE_FADED);
}

// What is seen through hides nothing, and is listed after both phases of culling.
bool is_transparent(GpuSceneBuffers scene, Instance instance) {
    return LOADS_AND_USES(scene.materials.at[instance.material].flags, TRANSMISSION | BLENDED) || is_faded(scene, instance);
}

// The share of its pixels that an instance keeps.
float dithered_share(GpuSceneBuffers scene, Instance instance) {
    return HAS_FADES && !is_transparent(scene, instance) ? opacity_of(scene, instance) : 1.0;
}

// `shift` varies the pattern from frame to frame. It is not that by which impostors take over.
bool is_dithered_out(vec2 pixel, float shift, float share) {
    return HAS_FADES && share < 1.0 && fract(gradient_noise(floor(pixel.yx)) + shift) >= share;
}

// Whether it is there for any view.
bool is_shown(GpuSceneBuffers scene, Instance instance) {
    return instance.mesh != NONE && opacity_of(scene, instance) > 0.0 && !is_pending(scene, instance);
}
