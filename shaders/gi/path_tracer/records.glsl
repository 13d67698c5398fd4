// The scene as rays see it. Positions are relative to `view.eye`, which stays where it was when the trees were built.

#include "lighting/light/sampling.glsl"
#include "gi/bvh.glsl"
#include "lighting/sky/ibl.glsl"

// Of a binary tree over lights or glowing triangles.
struct LightNode {
    vec3 centre;
    float radius;
    float power;
    // From the centre.
    float range;
    // The first of two; or LEAF plus the index of a light or an emitter.
    uint child;
    uint spare;
};
BUFFERS(LightNode);
ALIGNED(LightNode, 16);
EXPORT uint LEAF = 0x80000000u;

// Each is sampled once at every point. The first three have trees.
EXPORT uint SOURCE_SUNS = 0u;
EXPORT uint SOURCE_LAMPS = 1u;
EXPORT uint SOURCE_EMITTERS = 2u;
EXPORT uint SOURCE_SKY = 3u;

// The sky is sampled by cells of equal area: columns go round, and rows go up.
EXPORT uint SKY_COLUMNS = 512u;
EXPORT uint SKY_ROWS = 256u;

struct World {
    GpuSceneBuffers scene;
    // Only its eye, exposures and time count.
    View view;
    BvhBuffers bvh;
    IN(Light) lights;
    IN(LightNode) light_nodes;
    // Their fronts are counter-clockwise.
    IN(Triangle) emitters;
    // Of each tree: where the nodes of a cut across it start, and how many they are.
    uvec3 cuts;
    uvec3 cut_sizes;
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
