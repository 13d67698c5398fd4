#version 460
// Describes the casters that are drawn as meshlets, each in its map.

#include "geometry/meshlet/records.glsl"
#include "lighting/shadow/caster.glsl"

PARAMS {
    GpuSceneBuffers scene;
    AdmittedList list;
    IN(Caster) casters;
    IN(ShadowMap) maps;
    IN(Damage) damage;
    uint first_map;
    uint slots;
    // As in `Pairs`.
    uint still;
    float lod_error;
} params;

const uint KEYS_OF_STATE = 1;

#include "geometry/meshlet/instances.glsl"

void describe(uint value, inout MeshletInstance it) {
    uint index = params.first_map + value / params.slots;
    it.value = value;
    it.slot = value % params.slots;
    it.early = DRAWN_ALL;
    ShadowMap map = params.maps.at[index];
    InstanceTransform transform = params.scene.transforms.at[it.slot];
    vec4 area = drawn_area(params.damage, index, map.size, params.still != 0);
    it.size = area.zw - area.xy;
    // The part that is drawn fills clip space, and nothing is culled by its depth.
    vec2 scale = float(map.size) / it.size, shift = (float(map.size) - area.xy - area.zw) / it.size;
    mat4 to_area = mat4(scale.x, 0.0, 0.0, 0.0, 0.0, scale.y, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, shift, 0.5, 1.0);
    it.to_clip = to_area * map.to_clip * mat4(mat4x3(transform.x, transform.y, transform.z, transform.origin - map.origin));
    it.eye = vec4(0.0);
    it.error_per_w = params.lod_error * map.texel / greatest_scale(transform);
    it.least_error = params.lod_error * map.texel * nearest_w(map, params.casters.at[it.slot]) / greatest_scale(transform);
}

void main() {
    list_instances();
}
