#version 460
// Of what both phases of culling kept, keys the instances that are lit at their vertices.

#include "geometry/cull/instance.glsl"

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    IN(uint) visits;
    IN(uint) history;
    IN(SelectedLod) selected_lods;
    OUT(uvec2) keys;
    uint slots;
    uint lod_slots;
} params;

void main() {
    uint slot = thread_index();
    if (slot >= params.slots) return;
    uint verdict = verdict_of(params.visits, params.history, slot);
    bool wanted = (verdict == SEEN || verdict == DRAWN) && (params.scene.materials.at[params.scene.instances.at[slot].material].flags & VERTEX_LIT) != 0;
    uint draw_class = wanted ? draw_class_of(params.scene, params.scene.instances.at[slot], ROLE_VERTEX_LIT) : 0;
    uint first_key = draw_class == 0 ? 0 : first_key_of(STATE_USERS + draw_class - 1, params.lod_slots);
    params.keys.at[slot] = uvec2(wanted ? first_key + params.selected_lods.at[slot].level : NONE, slot);
}
