// The first pass, for a camera or for shadow maps. The program declares `params` and `KEYS_OF_STATE`, and defines `describe`.

#include "geometry/meshlet/scan.glsl"

// Fills in all but its state and its groups, from the value that goes with its key.
void describe(uint value, inout MeshletInstance it);

// Those whose error is too great at the instance's nearest point.
uint count_candidates(MeshletInstance it, uint count) {
    uint found = 0;
    for (uint stride = 1u << findMSB(count); stride > 0; stride /= 2) {
        if (params.groups.at[it.groups + min(found + stride, count) - 1].error > it.least_error) found = min(found + stride, count);
    }
    return found;
}

// A whole level needs no coarser one to be there, but the first always is.
uint finest_resident_page(MeshletInstance it, uint candidates) {
    uint group = it.groups + max(candidates, 1) - 1;
    while (group > it.groups && params.groups.at[group].meshlets == NONE) group--;
    return params.groups.at[group].page;
}

// They have the last keys.
uint first_listed() {
    uint count = params.count.at[0], first = 0;
    for (uint stride = count == 0 ? 0 : 1u << findMSB(count); stride > 0; stride /= 2) {
        if (params.sorted.at[min(first + stride, count) - 1].x < params.paging.first_key) first = min(first + stride, count);
    }
    return first;
}

// Returns its candidates.
uint describe_listed(uint place, out MeshletInstance it) {
    uvec2 listed = params.sorted.at[place];
    describe(listed.y, it);
    uint mesh = params.scene.instances.at[it.slot].mesh;
    it.state = (listed.x - params.paging.first_key) / KEYS_OF_STATE;
    it.groups = params.scene.meshes.at[mesh].groups;
    uint candidates = count_candidates(it, params.scene.meshes.at[mesh].group_count);
    it.level_page = is_of_whole_level(params.groups.at[it.groups]) ? finest_resident_page(it, candidates) : NONE;
    return candidates;
}

// Returns how many this thread has, and how many of those the early phase has not drawn.
uvec2 list_instances() {
    uint first = first_listed(), count = params.count.at[0] - first, own = 0, fresh = 0;
    uvec2 run = own_run(count);
    MeshletInstance it;
    for (uint index = run.x; index < run.y; index++) own += describe_listed(first + index, it);
    uvec2 sum = scan(own);
    for (uint index = run.x; index < run.y; index++) {
        uint candidates = describe_listed(first + index, it);
        it.first_candidate = sum.x;
        params.instances.at[index] = it;
        sum.x += candidates;
        fresh += uint(it.early == DRAWN);
    }
    if (local_index() == 0) {
        params.totals.at[INSTANCE_COUNT] = count;
        params.totals.at[CANDIDATE_COUNT] = min(sum.y, params.paging.capacity);
        atomicMax(params.paging.requests.at[params.paging.peaks + PEAK_MESHLETS], params.paging.admitted.at[0]);
    }
    return uvec2(run.y - run.x, fresh);
}
