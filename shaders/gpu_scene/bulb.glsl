// A glowing mesh around a lamp is its bulb, and lets the light out. Shadow maps and the path tracer agree on which parts of
// it do: those near the lamp that glow, and the whole of a shell that glows evenly and faces away, such as a star.

#include "gpu_scene/records.glsl"

const float WIDEST_BULB = 1.0;

// A mesh that lies wholly near the lamp is all bulb. A larger one with an emissive map is none where that `is_dark_at`.
const uint NO_BULB = 0, BULB_MAPPED = 1, BULB_SHELL = 2, BULB_WHOLE = 3;

// `lamp` is relative to `eye`.
uint bulb_kind(GpuSceneBuffers scene, uint slot, Instance instance, vec3 eye, vec3 lamp) {
    if (!LOADS_AND_USES(scene.materials.at[instance.material].flags, GLOWING)) return NO_BULB;
    InstanceTransform transform = scene.transforms.at[slot];
    vec3 offset = lamp - to_relative(transform, eye, scene.meshes.at[instance.mesh].centre);
    vec3 half_size = absolute_axes(transform) * scene.meshes.at[instance.mesh].half_size;
    if (any(greaterThan(abs(offset), half_size))) return NO_BULB;
    if (length(abs(offset) + half_size) <= WIDEST_BULB) return BULB_WHOLE;
    return (scene.materials.at[instance.material].map_mask & 1u << EMISSIVE_MAP) == 0 ? BULB_SHELL : BULB_MAPPED;
}

// At a point that lies `gap` from the lamp.
bool is_bulb(uint kind, float gap, bool faces_away) {
    return kind != NO_BULB && (gap <= WIDEST_BULB || kind == BULB_SHELL && faces_away);
}
