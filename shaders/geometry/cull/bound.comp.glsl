#version 460
// Gives a box to each instance group that has come to rest, and takes it from those that have been stirred.

#include "geometry/cull/group.glsl"
#include "outdoors/impostor/fade.glsl"

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    // An instance group, and whether it is at rest.
    IN(uvec2) changes;
    OUT(InstanceGroup) instance_groups;
    uint count;
    // The first of scattered copies.
    uint copies;
} params;

InstanceGroup bound(GpuSceneBuffers scene, uint first) {
    vec3 low = vec3(3e38), high = vec3(-3e38);
    vec2 stand_ins = vec2(0.0);
    for (uint slot = first; slot < first + INSTANCE_GROUP_SLOTS; slot++) {
        Instance instance = scene.instances.at[slot];
        if (instance.mesh == NONE) continue;
        Mesh mesh = scene.meshes.at[instance.mesh];
        InstanceTransform transform = scene.transforms.at[slot];
        vec3 centre = to_relative(transform, vec3(0.0), mesh.centre), reach = absolute_axes(transform) * mesh.half_size;
        // For rounding, here and in the vertex shader.
        reach += 1e-6 * (abs(transform.origin) + reach + absolute_axes(transform) * abs(mesh.centre));
        // These change their shape without a change of their slot, or draw past their box.
        bool strays = instance.mesh % 2 == 1 || ((mesh.flags | scene.materials.at[instance.material].flags) & (THIN | DISPLACED)) != 0;
        if (strays || !(dot(abs(centre) + reach, vec3(1.0)) < 1e37)) return UNBOUNDED;
        low = min(low, centre - reach);
        high = max(high, centre + reach);
        // An entity's impostor may change without stirring its meshes.
        bool has_stand_in = first >= params.copies * INSTANCE_GROUP_SLOTS && instance.stand_in != NONE && (mesh.flags & IMPOSTOR) == 0;
        StandIn own = StandIn(vec3(0.0), 0.0, 3e38);
        if (has_stand_in) own = stand_in_at(scene, scene.first_impostor + instance.stand_in, scene.instances.at[scene.first_impostor + instance.stand_in].mesh, centre);
        stand_ins = max(stand_ins, vec2(own.texel, own.width + length(own.centre)));
    }
    if (low.x > high.x) return UNBOUNDED;
    return InstanceGroup(0.5 * (low + high), 0.5 * (high - low) + 1e-6 * (abs(low) + abs(high)), stand_ins.x, stand_ins.y);
}

void main() {
    if (thread_index() >= params.count) return;
    uvec2 change = params.changes.at[thread_index()];
    params.instance_groups.at[change.x] = change.y != 0 ? bound(params.scene, change.x * INSTANCE_GROUP_SLOTS) : UNBOUNDED;
}
