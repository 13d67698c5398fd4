#version 460
// One command for each outlined instance, at the level of detail that culling chose. One that is hidden is posed now,
// and may first need its level.

#include "geometry/cull/command.glsl"
#include "geometry/cull/instance.glsl"

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    ATOMIC(Deformation) deformations;
    ATOMIC(uint) requests;
    IN(uint) visits;
    IN(uint) history;
    INOUT(SelectedLod) selected_lods;
    CullParams cull_params;
    // A slot and its outline.
    IN(uvec2) members;
    OUT(DrawCommand) commands;
    uint count;
} params;

void main() {
    uint index = thread_index();
    if (index >= params.count) return;
    uint slot = params.members.at[index].x;
    params.commands.at[index] = DrawCommand(0, 0, 0, 0, 0);
    ClipBox box;
    if (params.visits.at[slot / INSTANCE_GROUP_SLOTS] == SKIPPED) params.selected_lods.at[slot] = select_lod(params.scene, params.cull_params, slot, params.scene.instances.at[slot], box);
    else if (params.history.at[slot] == OUTSIDE) return;
    uint level = params.selected_lods.at[slot].level;
    if (level == NONE) return;
    Instance instance = params.scene.instances.at[slot];
    want_posed(params.scene, params.deformations, instance, level);
    if (SCENE_USES(PAGED)) {
        float allowed = allowed_error(params.cull_params, clip_box(params.scene, params.cull_params.view, slot, instance));
        request_level(params.scene, params.requests, choose_level(params.scene, slot, instance, allowed), in_mesh_units(params.scene, slot, instance, allowed), 0);
    }
    params.commands.at[index] = draw_command(params.scene.lods.at[level], index, 1);
}
