// Runs of consecutive slots, which are culled as one before their instances are. Neighbours in a file or in the order
// of spawning mostly are so in the world, and where they are not, this only saves less.

#include "common/bindings.glsl"

// Also a group of threads, and a run of the sort.
EXPORT uint CLUSTER_SLOTS = 64u;

// A box in the world around all its instances. The size is negative if there is none, as while they move.
struct Cluster {
    vec3 centre;
    vec3 half_size;
};
BUFFERS(Cluster);

// What a phase does with a cluster's instances. The history of those in a RETURNED one is out of date.
const uint SKIPPED = 0, RETURNED = 1, KEPT = 2;
