#version 460
// The first phase of culling: of what is in the frustum, draw what is likely to be visible.
// It also chooses the level of detail of all that is in the frustum.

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
    OUT(SelectedLod) selected_lods;
    Paging paging;
    CullParams cull_params;
    uint slots;
    uint lod_slots;
    // If not, there is no late phase.
    uint test_occlusion;
} params;

// What has only just come into view is taken for an occluder if it spans a tenth of the picture both ways.
bool is_large(ClipBox box) {
    return min(reach(box, vec4(1, 0, 0, 0)), reach(box, vec4(0, 1, 0, 0))) > 0.1 * box.centre.w;
}

void main() {
    uint group = own_work(params.visited), slot = group * INSTANCE_GROUP_SLOTS + local_index();
    if (group == NONE) return;
    if (slot >= params.slots) return;
    Instance instance = params.scene.instances.at[slot];
    uint verdict = OUTSIDE, key = NONE;
    ClipBox box;
    SelectedLod selected_lod = select_lod(params.scene, params.cull_params, slot, instance, box);
    if (selected_lod.level != NONE) {
        params.selected_lods.at[slot] = selected_lod;
        uint last = params.visits.at[group] == KEPT ? params.history.at[slot] : OUTSIDE;
        bool likely = last == SEEN || (last != HIDDEN && is_large(box)) || params.test_occlusion == 0;
        verdict = likely && !is_transparent(params.scene, instance) ? DRAWN : PUT_OFF;
        if (likely) want_posed(params.scene, params.deformations, instance, selected_lod.level);
        if (likely && claim_view_detail(params.scene, params.paging, params.cull_params, slot, instance, box)) {
            verdict = last == SEEN && params.test_occlusion != 0 ? DRAWN_SEEN : DRAWN_ALL;
            key = meshlet_key(params.scene, params.paging, params.cull_params.view, slot, instance, box);
        }
        if (verdict == DRAWN) key = opaque_key(params.scene, params.cull_params, slot, instance, box, selected_lod.level, params.lod_slots);
    }
    params.history.at[slot] = verdict;
    params.keys.at[slot] = uvec2(key, SCENE_USES(PAGED | DEFORMABLE) ? meshlet_value(slot, verdict) : slot);
    if (key != NONE) params.keyed.at[group] = 1;
}
