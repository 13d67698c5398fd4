#version 460
// Packs the lights that culling kept, in the form that binning and shading read.

#include "common/counters.glsl"
#include "lighting/light/records.glsl"

COUNTER(LIGHTS_VISIBLE);

layout(local_size_x = 64) in;

PARAMS {
    IN(Light) lights;
    IN(uvec2) kept;
    IN(uint) count;
    OUT(VisibleLight) visible;
    OUT(vec4) spheres;
    ATOMIC(uint) counters;
    vec3 eye;
    float exposure;
    // In the order of their slots.
    IN(ShadowedLight) shadowed;
    uint shadowed_count;
} params;

ShadowedLight find_shadow(uint slot) {
    uint low = 0, high = params.shadowed_count;
    while (low < high) {
        ShadowedLight middle = params.shadowed.at[IN_RANGE((low + high) / 2, params.shadowed_count)];
        if (middle.slot == slot) return middle;
        if (middle.slot < slot) low = (low + high) / 2 + 1;
        else high = (low + high) / 2;
    }
    return ShadowedLight(slot, NONE, 0.0);
}

void main() {
    uint index = thread_index();
    if (index >= params.count.at[0]) return;
    if (index == 0) atomicAdd(params.counters.at[LIGHTS_VISIBLE], params.count.at[0]);
    Light light = params.lights.at[params.kept.at[index].y];
    ShadowedLight shadowed = find_shadow(params.kept.at[index].y);
    params.spheres.at[index] = bounding_sphere(light, params.eye);
    params.visible.at[index] = accumulate(light, shadowed, params.eye, params.exposure);
}
