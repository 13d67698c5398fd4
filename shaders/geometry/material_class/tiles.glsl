// The tiles of a visibility buffer that show each material class, as work lists in one buffer: all the headers, and
// then the same room for each class. An item is a tile's column, and in the high half its row.

#include "common/work_list.glsl"
#include "gpu_scene/material_class.glsl"

// What one dispatch of a pass works on.
struct ClassTiles {
    IN(uint) lists;
    uint material_class;
    // Where its items start; or NONE, for a dispatch over the whole picture.
    uint first;
};

// That of this group. A group that has none gets one outside every picture.
uvec2 own_tile(ClassTiles tiles) {
    if (!HAS_CLASSES || tiles.first == NONE) return grid_group();
    uint item = own_work(tiles.lists, uvec2(tiles.material_class * WORK_LIST_HEADER, tiles.first));
    return uvec2(item & 0xffffu, item >> 16);
}

bool is_of_class(ClassTiles tiles, GpuSceneBuffers scene, uint visible, uint roles) {
    return !HAS_CLASSES || material_class_of(scene, visible, roles) == tiles.material_class;
}
