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
    Instance instance = params.scene.instances.at[slot];
    if (IS_MESHLET_DRAW ? SCENE_USES(DEFORMABLE) : HAS_DEFORMED) word += pose_shift(params.scene, instance);
    vec3 position = load_position(params.scene.geometry, params.scene.meshes.at[instance.mesh], word, IS_MESHLET_DRAW);
    emit(params.pairs, map, to_relative(params.scene.transforms.at[slot], params.pairs.maps.at[map].origin, position));
}
#endif

#ifdef FRAGMENT
void main() {}
#endif
