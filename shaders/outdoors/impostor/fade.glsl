// When an impostor takes over. All the meshes that it stands in for ask about its own instance, so they agree.

#include "gpu_scene/records.glsl"

// The ball that an impostor fills, relative to the eye.
struct StandIn {
    vec3 centre;
    float width;
    float texel;
};

StandIn stand_in_at(GpuSceneBuffers scene, uint slot, uint mesh, vec3 eye) {
    InstanceTransform transform = scene.transforms.at[slot];
    Impostor it;
    vec3 centre;
    SCALARIZE_LOADS(uint, mesh, same,
        it = scene.impostors.at[scene.meshes.at[same].colors];
        centre = scene.meshes.at[same].centre;
    )
    float width = 2.0 * it.radius * greatest_scale(transform);
    return StandIn(to_relative(transform, eye, centre), width, width / it.side);
}

// The share of pixels that are the impostor's, from 0 to 1.
float stand_in_share(GpuSceneBuffers scene, Instance instance, vec3 eye, vec2 tolerance) {
    if (!SCENE_USES(IMPOSTOR) || instance.stand_in == NONE) return 0.0;
    uint slot = scene.first_impostor + instance.stand_in, mesh = scene.instances.at[slot].mesh;
    if (mesh == NONE) return 0.0;
    StandIn it = stand_in_at(scene, slot, mesh, eye);
    // The eye is never inside one.
    float allowed = tolerance.x + tolerance.y * max(length(it.centre) - it.width, 0.0);
    return clamp(5.0 * allowed / max(it.texel, 1e-30) - 4.0, 0.0, 1.0);
}

// Whether a pixel is the impostor's.
bool is_stood_in(View view, vec2 pixel, float fraction) {
    return fraction >= 1.0 || fract(gradient_noise(floor(pixel)) + view.jitter.x) < fraction;
}
