// The first pass, for a camera or for shadow maps. The program declares `params` and `KEYS_OF_STATE`, and defines `describe`.

#include "geometry/meshlet/scan.glsl"

// Fills in its place in the view and the errors that it is allowed, from the value that goes with its key.
void describe(uint value, inout MeshletInstance it);

// Those whose error is too great at the instance's nearest point.
uint count_candidates(MeshletInstance it, uint count) {
    uint found = 0;
    for (uint stride = 1u << findMSB(count); stride > 0; stride /= 2) {
        if (params.list.groups.at[it.groups + min(found + stride, count) - 1].error > it.least_error) found = min(found + stride, count);
    }
    return found;
}

// A whole level needs no coarser one to be there, but the first always is.
uint finest_resident_page(MeshletInstance it, uint candidates) {
    uint group = it.groups + max(candidates, 1) - 1;
    while (group > it.groups && params.list.groups.at[group].meshlets == NONE) group--;
    return params.list.groups.at[group].page;
}

// They have the last keys.
uint first_listed() {
    uint count = params.list.count.at[0], first = 0;
    for (uint stride = count == 0 ? 0 : 1u << findMSB(count); stride > 0; stride /= 2) {
        if (params.list.sorted.at[IN_RANGE(min(first + stride, count) - 1, count)].x < params.list.paging.first_key) first = min(first + stride, count);
    }
    return first;
}

// A posed instance has one level for all its meshlets, which is one that it has been posed for.
void describe_pose(uint mesh, inout MeshletInstance it) {
    GpuSceneBuffers scene = params.scene;
    Deformation pose = params.list.deformations.at[mesh / 2];
    uint level = scene.meshes.at[mesh].lods, last = level + scene.meshes.at[mesh].lod_count - 1;
    float allowed = it.least_error / scene.meshes.at[mesh].scale;
    while (level < last && (scene.lods.at[level + 1].error < allowed || scene.lods.at[level].vertex_count > pose.done)) level++;
    it.least_error = scene.lods.at[level].error;
    it.error_per_w = 0.0;
    it.eye = vec4(0.0);
    it.greatest_weight = pose.greatest_weight;
    it.joints = pose.now.joints;
}

// Returns its candidates.
uint describe_listed(uint place, out MeshletInstance it) {
    uvec2 listed = params.list.sorted.at[place];
    describe(listed.y, it);
    uint mesh = params.scene.instances.at[it.slot].mesh, material = params.scene.instances.at[it.slot].material;
    it.displacement = SCENE_USES(DISPLACED) ? params.scene.materials.at[material].displacement : 0.0;
    if (it.displacement > 0.0) it.eye = vec4(0.0);
    it.greatest_weight = -1.0;
    it.joints = NONE;
    if (LOADS_AND_USES(params.scene.meshes.at[mesh].flags, DEFORMABLE) && mesh % 2 == 1) describe_pose(mesh, it);
    it.state = (listed.x - params.list.paging.first_key) / KEYS_OF_STATE;
    it.groups = params.scene.meshes.at[mesh].groups;
    uint candidates = count_candidates(it, params.scene.meshes.at[mesh].group_count);
    it.level_page = is_of_whole_level(params.list.groups.at[it.groups]) ? finest_resident_page(it, candidates) : NONE;
    return candidates;
}

// Returns how many this thread has, and how many of those the early phase has not drawn.
uvec2 list_instances() {
    uint first = first_listed(), count = params.list.count.at[0] - first, own = 0, fresh = 0;
    uvec2 run = own_run(count);
    MeshletInstance it;
    for (uint index = run.x; index < run.y; index++) own += describe_listed(first + index, it);
    uvec2 sum = scan(own);
    for (uint index = run.x; index < run.y; index++) {
        uint candidates = describe_listed(first + index, it);
        it.first_candidate = sum.x;
        params.list.instances.at[index] = it;
        sum.x += candidates;
        fresh += uint(it.early == DRAWN);
    }
    if (local_index() == 0) {
        params.list.totals.at[INSTANCE_COUNT] = count;
        params.list.totals.at[CANDIDATE_COUNT] = min(sum.y, params.list.paging.capacity);
        atomicMax(params.list.paging.requests.at[params.list.paging.peaks + PEAK_MESHLETS], params.list.paging.admitted.at[0]);
    }
    return uvec2(run.y - run.x, fresh);
}
