// The scene as rays see it. Positions are relative to `view.eye`, which stays where it was when the trees were built.

#include "lighting/light/records.glsl"
#include "gpu_scene/records.glsl"
#include "lighting/sky/ibl.glsl"

// Of eight children. Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs",
// 2017, as obvhs lays it out.
struct WideNode {
    vec3 corner;
    // An exponent for each axis, and a mask of the children that are nodes.
    uint scales;
    uint first_child;
    uint first_leaf;
    // Each pair of words has a byte for each child.
    uvec2 kinds;
    uvec2 low_x;
    uvec2 high_x;
    uvec2 low_y;
    uvec2 high_y;
    uvec2 low_z;
    uvec2 high_z;
};
BUFFERS(WideNode);

// Added to the slot of an instance that a shadow may pass.
EXPORT uint SEE_THROUGH = 0x80000000u;

struct Triangle {
    vec3 corner;
    vec3 edge_1;
    vec3 edge_2;
    // NONE if its object has the slot.
    uint slot;
    // Within its mesh.
    uint number;
    uint spare;
};
BUFFERS(Triangle);

// A leaf of the upper tree: an instance of a shared mesh, a chunk of terrain, or all the other triangles together.
struct Object {
    InstanceTransform inverse;
    // NONE for a chunk.
    uint root;
    uint slot;
};
BUFFERS(Object);

// Of a binary tree over lights or glowing triangles.
struct LightNode {
    vec3 centre;
    float radius;
    float power;
    // From the centre.
    float range;
    // The first of two; or LEAF plus the index of a light or an emitter.
    uint child;
};
BUFFERS(LightNode);
EXPORT uint LEAF = 0x80000000u;

// Each is sampled once at every point. The first three have trees.
EXPORT uint SOURCE_SUNS = 0u;
EXPORT uint SOURCE_LAMPS = 1u;
EXPORT uint SOURCE_EMITTERS = 2u;
EXPORT uint SOURCE_SKY = 3u;

// The sky is sampled by cells of equal area: columns go round, and rows go up.
EXPORT uint SKY_COLUMNS = 512u;
EXPORT uint SKY_ROWS = 256u;

// The most entries that a ray's stack may need.
EXPORT uint BVH_MAX_DEPTH = 48u;

struct World {
    GpuSceneBuffers scene;
    // Only its eye, exposures and time count.
    View view;
    // The first is the root of the upper tree, or without objects that of the triangles.
    IN(WideNode) nodes;
    IN(Triangle) triangles;
    IN(Object) objects;
    uint object_count;
    IN(Light) lights;
    IN(LightNode) light_nodes;
    // Their fronts are counter-clockwise.
    IN(Triangle) emitters;
    uvec3 light_roots;
    // A bit for each source that there is.
    uint sources;
    // The sum of the emitters' areas times their materials' glow.
    float emitter_power;
    // Instances from this slot on are no emitters, and are only met by chance.
    uint first_unsampled;
    Ibl ibl;
    SkySource sky;
    // Running sums along each row, and then of the rows.
    IN(uint) sky_sums;
};

// The threads of one dispatch, and what each is to add to its sums. Groups are taken in a shuffled order, so that every
// dispatch has its share of the costly ones.
struct TraceBatch {
    uint first_group;
    uint group_count;
    uint all_groups;
    uint stride;
    uint first_sample;
    uint samples;
    uint all_samples;
    uint seed;
};
EXPORT uint TRACE_THREADS = 64u;

// NONE past the last.
uint batch_group(TraceBatch batch, uint thread) {
    uint group = thread / TRACE_THREADS;
    return group < batch.group_count ? (batch.first_group + group) * batch.stride % batch.all_groups : NONE;
}

// Likewise this thread's place among all.
#define batch_thread(batch) (batch_group(batch, thread_index()) * TRACE_THREADS | local_index())
