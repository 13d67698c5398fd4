#version 460
// Draws casters' depths.

#include "lighting/shadow/vertex.glsl"

TARGET(NONE, D32_SFLOAT, 1, Clamped)

PARAMS {
    Pairs pairs;
    GpuSceneBuffers scene;
} params;

#ifdef VERTEX
void main() {
    DrawnVertex drawn = drawn_vertex(params.pairs.sorted, params.scene.geometry);
    uint pair = drawn.listed.y, slot = pair % params.pairs.slots, map = params.pairs.first_map + pair / params.pairs.slots;
    uint word = 3 * params.scene.geometry.at[drawn.index];
    if (HAS_DEFORMED && !IS_MESHLET_DRAW) word += pose_shift(params.scene, params.scene.instances.at[slot]);
    emit(params.pairs, map, to_relative(params.scene.transforms.at[slot], params.pairs.maps.at[map].origin, load_position(params.scene.geometry, word)));
}
#endif

#ifdef FRAGMENT
void main() {}
#endif
