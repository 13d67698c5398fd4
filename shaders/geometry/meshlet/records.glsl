// From the instances of a list of draws that were admitted as meshlets, to the triangles that the rasteriser draws of them:
//
//   instances   Each gets a record, and a candidate for each of its groups whose error may be too great
//   groups      Each candidate finds which of its meshlets are in the cut, in the frustum, facing the eye and not hidden
//   list        Those become items
//   triangles   Each item drops the triangles that cover no sample or face away, and may draw the small ones itself
//   offsets     The rest are counted
//   indices     and written as one indexed draw for each state
//
// Counts are turned into places by prefix sums, so the order is that of the sorted instances in every run.

#include "geometry/cull/instance.glsl"
#include "gpu_scene/streaming/meshlets.glsl"

// What the passes hand on starts as a work list's header does, with the count of items.
const uint ITEM_COUNT = 3, INSTANCE_COUNT = 4, CANDIDATE_COUNT = 5;
EXPORT uint MESHLET_TOTALS = 6u;

// The bits by which a view remembers which meshlets it saw. They are hashed, as they are only a guess.
EXPORT uint SEEN_WORDS = 32768u;

// An instance in one view.
struct MeshletInstance {
    // From its mesh's space.
    mat4 to_clip;
    // In that space, or with a w of zero the direction to it. All zeros if it has no back to cull.
    vec4 eye;
    vec2 size;
    // The error that is allowed in that space: for each unit of clip-space w, and at least.
    float error_per_w;
    float least_error;
    // What the draws are given for it.
    uint value;
    uint slot;
    uint state;
    // What the early phase made of it: DRAWN_SEEN, DRAWN_ALL, or else DRAWN.
    uint early;
    uint groups;
    uint first_candidate;
    // If its groups are of whole levels, the page of the one that is drawn. Else NONE.
    uint level_page;
    // How far a user's shader may move its vertices, in its mesh's space.
    float displacement;
    // If it is posed, the greatest of its morph weights, and its first joint or NONE. Else that weight is negative.
    float greatest_weight;
    uint joints;
};
BUFFERS(MeshletInstance);

// What the first pass reads and writes.
struct AdmittedList {
    IN(MeshletGroup) groups;
    IN(Deformation) deformations;
    IN(uvec2) sorted;
    IN(uint) count;
    OUT(MeshletInstance) instances;
    OUT(uint) totals;
    Paging paging;
};

struct MeshletItem {
    // A bit for each triangle that is left to the rasteriser.
    uint kept[4];
    uint instance;
    // How many of those the items before it have.
    uint offset;
};
BUFFERS(MeshletItem);

uint kept_count(MeshletItem item) {
    return bitCount(item.kept[0]) + bitCount(item.kept[1]) + bitCount(item.kept[2]) + bitCount(item.kept[3]);
}
