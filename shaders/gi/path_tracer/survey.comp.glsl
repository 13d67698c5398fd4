#version 460
// Tells the CPU of each instance that rays may meet, and asks for all its vertices to be posed.

#include "geometry/cull/instance.glsl"

// `mesh` is NONE for one that they pass.
struct Piece {
    uint mesh;
    uint triangles;
    // Its own, its mesh's and its material's.
    uint flags;
    float glow;
    InstanceTransform transform;
    vec3 centre;
    vec3 half_size;
};
BUFFERS(Piece);

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    ATOMIC(Deformation) deformations;
    OUT(Piece) pieces;
    OUT(uint) visibility_history;
    uint slots;
    uint layers;
} params;

void main() {
    uint slot = thread_index();
    if (slot >= params.slots) return;
    GpuSceneBuffers scene = params.scene;
    Instance instance = scene.instances.at[slot];
    params.pieces.at[slot].mesh = NONE;
    params.visibility_history.at[slot] = DRAWN;
    if ((instance.layers & params.layers) == 0 || !is_shown(scene, instance)) return;
    Mesh mesh = scene.meshes.at[instance.mesh];
    bool is_chunk = (mesh.flags & TERRAIN) != 0;
    if ((mesh.flags & (THIN | IMPOSTOR)) != 0 || mesh.lod_count == 0 || is_chunk && chunk_of(scene, instance).level > 0) return;
    want_posed(scene, params.deformations, instance, mesh.lods);
    uint flags = is_chunk ? TERRAIN : instance.flags | mesh.flags | scene.materials.at[instance.material].flags;
    if (!is_chunk && opacity_of(scene, instance) < 1.0) flags |= BLENDED;
    float glow = is_chunk ? 0.0 : max_component(scene.materials.at[instance.material].emissive);
    params.pieces.at[slot] = Piece(instance.mesh, scene.lods.at[mesh.lods].index_count / 3, flags, glow, scene.transforms.at[slot], mesh.centre, mesh.half_size);
}
