#version 460
// Marks where a command starts. One draws a run of quads, or of instances of one level, within one state.

#include "transparency/blend/order.glsl"
#include "gpu_scene/records.glsl"

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    IN(uvec2) sorted;
    IN(uint) count;
    IN(SelectedLod) selected_lods;
    // Keyed NONE inside a run. The value is the place in the list, with `TWO_SIDES` if backs are drawn first.
    OUT(uvec2) starts;
    uint is_sliced;
} params;

uint kind_at(uint index) {
    uint slot = params.sorted.at[index].y;
    if (slot >= QUAD) return QUAD;
    Instance instance = params.scene.instances.at[slot];
    bool is_flat = LOADS_AND_USES(params.scene.meshes.at[instance.mesh].flags, THIN | RIBBON);
    return params.selected_lods.at[slot].level | (LOADS_AND_USES(params.scene.materials.at[instance.material].flags, DOUBLE_SIDED) && !is_flat ? TWO_SIDES : 0);
}

void main() {
    uint index = thread_index();
    if (index >= params.count.at[0]) return;
    uint kind = kind_at(index);
    uint before = max(index, 1) - 1;
    bool starts = index % QUADS_AT_ONCE == 0 || kind != kind_at(before) || (params.is_sliced != 0 && params.sorted.at[index].x != params.sorted.at[before].x);
    params.starts.at[index] = uvec2(starts ? 0 : NONE, index | kind & TWO_SIDES);
}
