#version 460
// Adds each tile to the list of every material class that it shows.

#include "geometry/material_class/tiles.glsl"
#include "geometry/visibility/samples.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    GpuSceneBuffers scene;
    INOUT(uint) lists;
    Texture visibility;
    uvec2 size;
    uint roles;
    // Where the items of the first class start, and the room for each.
    uint first;
    uint room;
} params;

// A bit for each class.
shared uint found[MOST_CLASSES / 32];

void note(uint visible) {
    uint id = material_class_of(params.scene, visible, params.roles), bit = 1u << id % 32;
    if ((atomicOr(found[id / 32], bit) & bit) != 0) return;
    append_work(params.lists, uvec2(id * WORK_LIST_HEADER, params.first + id * params.room), grid_group().x | grid_group().y << 16);
}

void main() {
    found[local_index()] = 0;
    barrier();
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, params.size))) return;
    uint index = 0;
    do note(HAS_MSAA ? fetch_visible(params.visibility, pixel, index).x : fetch_uint(params.visibility, pixel).x);
    while (HAS_MSAA && ++index < 4);
}
