#version 460
// Keys the blended list, which is sorted by depth, by slice and draw class.

#include "transparency/blend/order.glsl"
#include "gpu_scene/material_class.glsl"
#include "vfx/particle/records.glsl"

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    Quads quads;
    INOUT(uvec2) sorted;
    IN(uint) count;
    uint slices;
    uint draw_classes;
    // Zero if the first class draws all quads.
    uint quad_role;
} params;

void main() {
    uint index = thread_index(), count = params.count.at[0];
    if (index >= count) return;
    uint slot = params.sorted.at[index].y;
    uint draw_class = slot >= QUAD ? draw_class_of(params.scene, quad_material(params.quads, slot - QUAD), params.quad_role)
                                   : draw_class_of(params.scene, params.scene.instances.at[slot], BLENDING_ROLES);
    params.sorted.at[index].x = index / divide_up(count, params.slices) * params.draw_classes + draw_class;
}
