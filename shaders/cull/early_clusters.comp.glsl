#version 460
// The early phase visits the clusters in the frustum that were not hidden a frame ago.

#include "cull/instance.glsl"

layout(local_size_x = 64) in;

PARAMS {
    IN(Cluster) clusters;
    INOUT(uint) history;
    OUT(uint) visits;
    // Cleared here, and set by the phase for each cluster that it gives a key.
    OUT(uint) keyed;
    View view;
    uint count;
    // Only the first so many may have a box.
    uint bounded;
    uint test_occlusion;
} params;

void main() {
    uint index = thread_index();
    if (index >= params.count) return;
    uint last = params.history.at[index], verdict = DRAWN;
    Cluster cluster = Cluster(vec3(0.0), vec3(-1.0));
    if (index < params.bounded) cluster = params.clusters.at[index];
    if (cluster.half_size.x >= 0.0) {
        if (is_outside(cluster_box(params.view, cluster))) verdict = OUTSIDE;
        else if (last == HIDDEN && params.test_occlusion != 0) verdict = PUT_OFF;
    }
    params.history.at[index] = verdict;
    params.visits.at[index] = verdict != DRAWN ? SKIPPED : last == OUTSIDE ? RETURNED : KEPT;
    params.keyed.at[index] = 0;
}
