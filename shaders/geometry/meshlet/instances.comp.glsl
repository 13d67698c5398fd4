#version 460
// Describes the instances that a phase of culling draws as meshlets.

#include "common/counters.glsl"
#include "geometry/meshlet/records.glsl"

PARAMS {
    GpuSceneBuffers scene;
    AdmittedList list;
    ATOMIC(uint) counters;
    CullParams cull_params;
    uint is_late;
} params;

const uint KEYS_OF_STATE = MESHLET_SLICES;

#include "geometry/meshlet/instances.glsl"

void describe(uint value, inout MeshletInstance it) {
    GpuSceneBuffers scene = params.scene;
    View view = params.cull_params.view;
    it.value = it.slot = value & (1u << 30) - 1;
    it.early = DRAWN + (value >> 30);
    Instance instance = scene.instances.at[it.slot];
    InstanceTransform transform = scene.transforms.at[it.slot];
    it.to_clip = view.clip_from_relative * mat4(mat4x3(transform.x, transform.y, transform.z, transform.origin - view.eye));
    vec4 eye = view.parallel == vec3(0.0) ? vec4(view.eye - transform.origin, 1.0) : vec4(view.parallel, 0.0);
    bool has_back = params.cull_params.test_frustum != 0 && !LOADS_AND_USES(scene.materials.at[instance.material].flags, DOUBLE_SIDED);
    it.eye = has_back ? vec4(inverse(axes(transform)) * eye.xyz, eye.w) : vec4(0.0);
    it.size = vec2(view.size);
    it.error_per_w = params.cull_params.lod_error / (view.focal_length * greatest_scale(transform));
    it.least_error = max(allowed_error(params.cull_params, clip_box(scene, view, it.slot, instance)) / greatest_scale(transform), 0.0);
}

void main() {
    uint drawn = list_instances()[params.is_late];
    if (drawn > 0) atomicAdd(params.counters.at[INSTANCES_DRAWN], drawn);
}
