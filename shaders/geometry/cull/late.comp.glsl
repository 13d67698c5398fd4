#version 460
// The second phase of culling: test all that is in the frustum against the depth of what the first phase drew.
// Draw what shows and was put off, and remember what shows for the next frame.

#include "common/work_list.glsl"
#include "geometry/cull/instance.glsl"

layout(local_size_x = INSTANCE_GROUP_SLOTS) in;

PARAMS {
    GpuSceneBuffers scene;
    ATOMIC(Deformation) deformations;
    IN(uint) visits;
    IN(uint) visited;
    INOUT(uint) history;
    OUT(uvec2) keys;
    INOUT(uint) keyed;
    INOUT(SelectedLod) selected_lods;
    Paging paging;
    CullParams cull_params;
    Texture hiz;
    uint slots;
    uint lod_slots;
} params;

void main() {
    uint group = own_work(params.visited), slot = group * INSTANCE_GROUP_SLOTS + local_index();
    if (group == NONE) return;
    if (slot >= params.slots) return;
    uint early, key = NONE;
    if (params.visits.at[group] == KEPT) {
        early = params.history.at[slot];
    } else {
        ClipBox box;
        SelectedLod selected_lod = select_lod(params.scene, params.cull_params, slot, params.scene.instances.at[slot], box);
        params.selected_lods.at[slot] = selected_lod;
        params.history.at[slot] = early = selected_lod.level == NONE ? OUTSIDE : PUT_OFF;
    }
    if (early != OUTSIDE) {
        Instance instance = params.scene.instances.at[slot];
        ClipBox box = clip_box(params.scene, params.cull_params.view, slot, instance);
        bool shows = may_show(box, params.hiz, params.cull_params.view.size);
        params.history.at[slot] = shows ? SEEN : HIDDEN;
        bool is_new = shows && early == PUT_OFF;
        if (HAS_DEFORMED && is_new) want_posed(params.scene, params.deformations, instance, params.selected_lods.at[slot].level);
        if (SCENE_USES(PAGED | DEFORMABLE) && (is_new ? claim_view_detail(params.scene, params.paging, params.cull_params, slot, instance, box) : shows && early > DRAWN)) {
            key = meshlet_key(params.scene, params.paging, params.cull_params.view, slot, instance, box);
        } else if (is_new && !is_transparent(params.scene, instance)) {
            key = opaque_key(params.scene, params.cull_params, slot, instance, box, params.selected_lods.at[slot].level, params.lod_slots);
        }
    }
    params.keys.at[slot] = uvec2(key, SCENE_USES(PAGED | DEFORMABLE) ? meshlet_value(slot, early) : slot);
    if (key != NONE) params.keyed.at[group] = 1;
}
