#version 460
// Of what both phases kept, keys glass as they key the rest, and blended instances by depth, furthest first.

#include "common/work_list.glsl"
#include "transparency/blend/order.glsl"
#include "geometry/cull/instance.glsl"

layout(local_size_x = INSTANCE_GROUP_SLOTS) in;

PARAMS {
    GpuSceneBuffers scene;
    IN(uint) visited;
    IN(uint) history;
    IN(SelectedLod) selected_lods;
    OUT(uvec2) glass;
    OUT(uvec2) blended;
    // For each instance group, whether it has such keys. They start as zeros.
    OUT(uint) glass_keyed;
    OUT(uint) blended_keyed;
    View view;
    uint slots;
    uint lod_slots;
    // If so, what is blended is keyed as glass.
    uint for_picking;
} params;

void main() {
    uint group = own_work(params.visited), slot = group * INSTANCE_GROUP_SLOTS + local_index();
    if (group == NONE) return;
    uint verdict = slot < params.slots ? params.history.at[slot] : OUTSIDE, glass = NONE, blended = NONE;
    if (verdict == SEEN || verdict == PUT_OFF) {
        Instance instance = params.scene.instances.at[slot];
        uint flags = params.scene.materials.at[instance.material].flags | (is_faded(params.scene, instance) ? BLENDED : 0);
        if (USES(flags, TRANSMISSION) || (params.for_picking != 0 && USES(flags, BLENDED) && !USES(flags, ADDITIVE))) {
            glass = draw_key(params.scene, params.view, slot, instance, params.selected_lods.at[slot].level, params.lod_slots);
        } else if (USES(flags, BLENDED)) {
            // A solid that fades goes by its far side, so that its hair is drawn over it where the k-buffer is full.
            ClipBox box = clip_box(params.scene, params.view, slot, instance);
            mat3x4 spans = mat3x4(box.x, box.y, box.z);
            vec3 further = sign(vec4(0.0, 0.0, -box.centre.w, box.centre.z) * spans) * float(is_faded(params.scene, instance));
            blended = depth_key(box.centre + spans * further);
        }
    }
    params.glass.at[slot] = uvec2(glass, slot);
    params.blended.at[slot] = uvec2(blended, slot);
    if (glass != NONE) params.glass_keyed.at[group] = 1;
    if (blended != NONE) params.blended_keyed.at[group] = 1;
}
