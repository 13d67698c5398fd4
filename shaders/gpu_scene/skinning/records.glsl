// Skinned and morphed instances. Each keeps its posed vertices in the geometry buffer, where every pass finds them.

#include "gpu_scene/records.glsl"

// A morph target that counts.
struct Weight {
    uint target;
    float weight;
};
BUFFERS(Weight);

// One pose, in the tables of joints and weights. `joints` is NONE without a skin.
struct Stance {
    uint joints;
    uint weights;
    uint weight_count;
};

// Number n has the mesh record 2n + 1.
struct Deformation {
    // Its asset's mesh record.
    uint source;
    // `width` for each vertex, the strongest first: a joint in the low half, and its weight in the high one.
    uint influences;
    uint width;
    // For each target and each 32 vertices: a mask of those that it changes, and where the first one's offsets lie,
    // counted from here. Offsets are a position in floats, then a normal and a tangent in half floats.
    uint morphs;
    // If the targets change UVs or colours, as many more from this one on have those offsets: the first two UV sets, and
    // then the colour. Else NONE.
    uint first_paint;
    // The stream for the positions of the frame before.
    uint earlier_positions;
    Stance now;
    // Of its morph targets now, by magnitude.
    float greatest_weight;
    Stance earlier;
    // When it was last posed anew.
    uint frame;
    // How many of its vertices, from the first on, some view needs; and how many show `now`.
    uint wanted;
    uint done;
};
BUFFERS(Deformation);

// Has an instance posed for one level before it is drawn.
void want_posed(GpuSceneBuffers scene, ATOMIC(Deformation) deformations, Instance instance, uint level) {
    if (HAS_DEFORMED && instance.mesh % 2 == 1) atomicMax(deformations.at[instance.mesh / 2].wanted, scene.lods.at[level].vertex_count);
}

EXPORT uint DEFORM_THREADS = 64u;
EXPORT uint MORPH_WORDS = 6u;

// At most `DEFORM_THREADS` vertices to pose.
struct Batch {
    uint deformation;
    uint first;
    uint end;
};
BUFFERS(Batch);
