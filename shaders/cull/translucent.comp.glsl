#version 460
// Of what both phases kept, keys glass as they key the rest, and blended instances by depth, furthest first.

#include "cull/instance.glsl"

EXPORT uint DEPTH_KEY_BITS = 30u;

layout(local_size_x = 64) in;

PARAMS {
    Tables scene;
    IN(uint) history;
    IN(Detail) details;
    OUT(uvec2) glass;
    OUT(uvec2) blended;
    View view;
    uint slots;
    uint level_slots;
} params;

void main() {
    uint slot = thread_index();
    if (slot >= params.slots) return;
    uint verdict = params.history.at[slot], glass = NONE, blended = NONE;
    if (verdict == SEEN || verdict == PUT_OFF) {
        Instance instance = params.scene.instances.at[slot];
        uint flags = params.scene.materials.at[instance.material].flags;
        if (USES(flags, GLASS)) {
            glass = draw_key(params.scene, slot, instance, params.details.at[slot].level, params.level_slots);
        } else if (USES(flags, BLENDED)) {
            // Positive floats sort as their bits do.
            vec4 centre = clip_box(params.scene, params.view, slot, instance).centre;
            blended = floatBitsToUint(centre.w > 0.0 ? clamp(centre.z / centre.w, 1e-30, 1.0) : 1.0) & (1u << DEPTH_KEY_BITS) - 1;
        }
    }
    params.glass.at[slot] = uvec2(glass, slot);
    params.blended.at[slot] = uvec2(blended, slot);
}
