#version 460
// The early phase visits the instance groups in the frustum that were not hidden a frame ago.

#include "common/work_list.glsl"
#include "geometry/cull/instance.glsl"

layout(local_size_x = 64) in;

PARAMS {
    InstanceGroups instance_groups;
    INOUT(uint) history;
    OUT(uint) visits;
    // Those that are not skipped.
    INOUT(uint) visited;
    // Cleared here, and set by the phase for each instance group that it gives a key.
    OUT(uint) keyed;
    View view;
    uint count;
    uint test_occlusion;
} params;

// The margin covers rounding.
bool is_stood_in(View view, InstanceGroup it) {
    float distance = length(max(abs(it.centre - view.eye) - it.half_size, 0.0));
    return view.tolerance.x + view.tolerance.y * max(distance - it.slack, 0.0) > it.texel * 1.01;
}

void main() {
    uint index = thread_index();
    if (index >= params.count) return;
    uint last = params.history.at[index], verdict = DRAWN;
    InstanceGroup instance_group = load_instance_group(params.instance_groups, index);
    if (instance_group.half_size.x >= 0.0) {
        if (is_outside(instance_group_box(params.view, instance_group)) || is_stood_in(params.view, instance_group)) verdict = OUTSIDE;
        else if (last == HIDDEN && params.test_occlusion != 0) verdict = PUT_OFF;
    }
    params.history.at[index] = verdict;
    params.visits.at[index] = verdict != DRAWN ? SKIPPED : last == OUTSIDE ? RETURNED : KEPT;
    params.keyed.at[index] = 0;
    if (verdict == DRAWN) append_work(params.visited, index);
}
