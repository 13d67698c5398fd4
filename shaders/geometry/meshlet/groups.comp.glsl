#version 460
// Cuts the DAG and culls meshlets. A thread has one group of one instance at a time.
//
// The early phase draws the meshlets that were seen a frame ago. The late one tests all against HiZ, draws those that show
// and are not drawn yet, and remembers them for the next frame.

#include "geometry/meshlet/records.glsl"

EXPORT uint PHASE_EARLY = 0u;
EXPORT uint PHASE_LATE = 1u;
// Without occlusion culling.
EXPORT uint PHASE_ONLY = 2u;
EXPORT uint PHASE_SHADOWS = 3u;

layout(local_size_x = 64) in;

PARAMS {
    IN(uint) geometry;
    IN(InstanceTransform) joints;
    IN(MeshletGroup) groups;
    IN(Meshlet) meshlets;
    IN(MeshletInstance) instances;
    IN(uint) totals;
    // For each candidate: its instance, and a bit for each meshlet to draw.
    OUT(uvec2) found;
    ATOMIC(uint) requests;
    // Stand-ins, but in the phases that need them.
    IN(uint) seen;
    ATOMIC(uint) now_seen;
    Texture hiz;
    uint phase;
    uint test_frustum;
} params;

uint instance_of(uint candidate) {
    uint count = params.totals.at[INSTANCE_COUNT], found = 0;
    for (uint stride = 1u << findMSB(count); stride > 0; stride /= 2) {
        uint probe = min(found + stride, count - 1);
        if (params.instances.at[probe].first_candidate <= candidate) found = probe;
    }
    return found;
}

// At the nearest point of a group's sphere.
float allowed_in(MeshletInstance it, uint group) {
    vec3 forward = vec3(it.to_clip[0].w, it.to_clip[1].w, it.to_clip[2].w);
    precise float nearest = dot_fma(forward, params.groups.at[group].centre) + it.to_clip[3].w - length(forward) * params.groups.at[group].radius;
    return max(it.error_per_w * nearest, it.least_error);
}

// Whether its meshlets are drawn, and not those that were made from it.
bool is_open(MeshletInstance it, uint group) {
    return params.groups.at[group].error > allowed_in(it, group) && params.groups.at[group].meshlets != NONE;
}

bool may_be_seen(MeshletInstance it, vec3 centre, vec3 half_size) {
    // The margin covers rounding, and the snapping of vertices.
    half_size += 1e-6 * abs(centre) + it.displacement;
    ClipBox box = ClipBox(it.to_clip * vec4(centre, 1.0), it.to_clip[0] * half_size.x, it.to_clip[1] * half_size.y, it.to_clip[2] * half_size.z, 0.02 / it.size);
    return (params.test_frustum == 0 || !is_outside(box)) && (params.phase != PHASE_LATE || may_show(box, params.hiz, uvec2(it.size)));
}

// A skinned vertex is a mean of its places under its joints, so it lies within their boxes. After Unterguggenberger and others,
// "Conservative Meshlet Bounds for Robust Culling of Skinned Meshes", 2021.
void pose_bounds(MeshletInstance it, inout Meshlet meshlet) {
    uint word = meshlet.table + meshlet.movers, last = word + 1 + params.geometry.at[word + 1];
    meshlet.half_size += uintBitsToFloat(params.geometry.at[word++]) * it.greatest_weight;
    if (it.joints == NONE) return;
    vec3 low = vec3(3e38), high = -low;
    do {
        InstanceTransform joint = params.joints.at[it.joints + params.geometry.at[++word]];
        vec3 centre = to_relative(joint, vec3(0.0), meshlet.centre), half_size = absolute_axes(joint) * (meshlet.half_size + 1e-6 * abs(meshlet.centre));
        low = min(low, centre - half_size);
        high = max(high, centre + half_size);
    } while (word < last);
    meshlet.centre = 0.5 * (low + high);
    meshlet.half_size = 0.5 * (high - low);
}

// Barequet and Elber's normal cone, tested against a sphere as in meshoptimizer.
bool faces_away(MeshletInstance it, Meshlet meshlet) {
    vec4 cone = unpackSnorm4x8(meshlet.cone);
    vec3 sight = meshlet.centre * it.eye.w - it.eye.xyz;
    return cone.w < 1.0 && dot(sight, cone.xyz) > cone.w * length(sight) + length(meshlet.half_size) * it.eye.w;
}

void request(MeshletInstance it, uint group, bool shows) {
    float excess = params.groups.at[group].error / allowed_in(it, group);
    if (params.phase == PHASE_EARLY || !(excess > 1.0)) return;
    request_page(params.requests, params.groups.at[group].page, excess, shows, params.phase == PHASE_SHADOWS ? FOR_SHADOWS : 0);
}

// `shows` is set if it does, even if the early phase has drawn it.
bool is_drawn(MeshletInstance it, uint index, inout bool shows) {
    Meshlet meshlet = params.meshlets.at[index];
    uint hash = (it.slot * 0x9e3779b1u + index) % (32 * SEEN_WORDS), bit = 1u << hash % 32;
    bool is_early = it.early == DRAWN_ALL || it.early == DRAWN_SEEN && (params.seen.at[hash / 32] & bit) != 0;
    if (params.phase != PHASE_LATE && !is_early) return false;
    if (meshlet.refined != NONE && is_open(it, meshlet.refined)) return false;
    if (SCENE_USES(DEFORMABLE) && it.greatest_weight >= 0.0) pose_bounds(it, meshlet);
    if (faces_away(it, meshlet) || !may_be_seen(it, meshlet.centre, meshlet.half_size)) return false;
    shows = true;
    if (meshlet.refined != NONE) request(it, meshlet.refined, true);
    if (params.phase != PHASE_LATE) return true;
    atomicOr(params.now_seen.at[hash / 32], bit);
    return !is_early;
}

uint cut(MeshletInstance it, uint index) {
    MeshletGroup group = params.groups.at[index];
    float allowed = allowed_in(it, index);
    if (!(group.error > allowed) || !is_of_whole_level(group) && !may_be_seen(it, group.centre, vec3(group.radius))) return 0;
    uint mask = 0, place = 0;
    bool shows = false;
    if (group.meshlets != NONE && (it.level_page == NONE || it.level_page == group.page)) do {
        if (is_drawn(it, group.meshlets + place, shows)) mask |= 1u << place;
    } while (++place < group.count);
    request(it, index, shows);
    return mask;
}

void main() {
    uint candidate = row_thread(), count = params.totals.at[CANDIDATE_COUNT];
    if (candidate >= count) return;
    do {
        uint instance = instance_of(candidate);
        MeshletInstance it = params.instances.at[instance];
        params.found.at[candidate] = uvec2(instance, cut(it, it.groups + candidate - it.first_candidate));
    } while ((candidate += gl_NumWorkGroups.x * 64) < count);
}
