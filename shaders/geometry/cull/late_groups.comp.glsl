#version 460
// The late phase visits the instance groups that the early one did, and those that are no longer hidden.

#include "common/work_list.glsl"
#include "geometry/cull/instance.glsl"

layout(local_size_x = 64) in;

PARAMS {
    InstanceGroups instance_groups;
    INOUT(uint) history;
    OUT(uint) visits;
    // Those that are not skipped.
    INOUT(uint) visited;
    OUT(uint) keyed;
    View view;
    Texture hiz;
    uint count;
} params;

void main() {
    uint index = thread_index();
    if (index >= params.count) return;
    uint early = params.history.at[index];
    bool shows = early != OUTSIDE;
    if (shows) {
        InstanceGroup instance_group = load_instance_group(params.instance_groups, index);
        shows = instance_group.half_size.x < 0.0 || may_show(instance_group_box(params.view, instance_group), params.hiz, params.view.size);
    }
    if (early != OUTSIDE) params.history.at[index] = shows ? SEEN : HIDDEN;
    params.visits.at[index] = early == DRAWN ? KEPT : shows ? RETURNED : SKIPPED;
    params.keyed.at[index] = 0;
    if (early == DRAWN || shows) append_work(params.visited, index);
}
