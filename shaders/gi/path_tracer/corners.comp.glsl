#version 460
// Writes out the triangles of some instances at full detail, in their own space, as the rasteriser would place them.

#include "gpu_scene/vertex.glsl"

JOINS_USERS_SHADERS
layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    View view;
    // The first triangle of each, in order, and its slot.
    IN(uvec2) runs;
    uint run_count;
    uint count;
    // Nine floats for each.
    OUT(uint) corners;
} params;

void main() {
    uint index = thread_index(), run = 0;
    if (index >= params.count) return;
    for (int bit = findMSB(params.run_count); bit >= 0; bit--) {
        uint next = run | 1u << bit;
        if (next < params.run_count && params.runs.at[IN_RANGE(next, params.run_count)].x <= index) run = next;
    }
    GpuSceneBuffers scene = params.scene;
    uint slot = params.runs.at[run].y, triangle = index - params.runs.at[run].x;
    Instance instance = scene.instances.at[slot];
    MeshLod level = scene.lods.at[scene.meshes.at[instance.mesh].lods];
    [[unroll]] for (uint corner = 0; corner < 3; corner++) {
        uint vertex = scene.geometry.at[level.vertices + scene.geometry.at[level.indices + 3 * triangle + corner]] - scene.meshes.at[instance.mesh].first_vertex;
        uvec3 words = floatBitsToUint(vertex_position(scene, params.view, slot, instance, vertex));
        [[unroll]] for (uint axis = 0; axis < 3; axis++) params.corners.at[9 * index + 3 * corner + axis] = words[axis];
    }
}
