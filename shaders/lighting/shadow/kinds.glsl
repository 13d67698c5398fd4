// Which shadow maps an instance is drawn into.

#include "gpu_scene/tint.glsl"
#include "lighting/shadow/caster.glsl"

uint caster_kinds(GpuSceneBuffers scene, Instance instance) {
    if (!is_transparent(scene, instance)) return CASTS_OPAQUE;
    // The solid parts of what is blended have the sharper shadow. A user's shader is spared the second program.
    uint flags = scene.materials.at[instance.material].flags;
    bool may_be_solid = (flags & (BLENDED | TRANSMISSION | CUSTOM)) == BLENDED && scene.materials.at[instance.material].alpha * opacity_of(scene, instance) >= SOLID_ALPHA;
    return may_be_solid ? CASTS_OPAQUE | CASTS_TRANSLUCENT : CASTS_TRANSLUCENT;
}
