#version 460
// Pairs casters with the maps that they are to be drawn in: still ones where pages are damaged, or else moving ones.

#include "geometry/cull/instance.glsl"
#include "lighting/shadow/caster.glsl"

// The states of the keys. From STATE_USERS on, each draw class has one.
EXPORT uint SHADOW_PLAIN = 0u;
EXPORT uint SHADOW_SPECIAL = 1u;
EXPORT uint SHADOW_IMPOSTOR = 2u;

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    ATOMIC(Deformation) deformations;
    IN(Caster) casters;
    IN(ShadowMap) maps;
    INOUT(Damage) damage;
    IN(uint) damaged_pages;
    // A value is the map, counted from `first_map`, times `slots`, plus the slot.
    OUT(uvec2) pairs;
    INOUT(uint) pair_count;
    ATOMIC(uint) counters;
    uint first_map;
    uint end_map;
    uint first_slot;
    uint end_slot;
    uint slots;
    uint lod_slots;
    uint still;
    // In texels.
    float lod_error;
} params;

bool is_damaged(uint map, uvec2 pages) {
    uint columns = 0;
    FOR_EACH_BIT(pages.y, row, columns |= params.damage.at[map].still[row];)
    return (columns & pages.x) != 0;
}

void pair(uint slot, Caster caster, uint index) {
    ShadowMap map = params.maps.at[index];
    uvec2 pages = pages_under(map, caster);
    if (pages.x == 0 || (params.still != 0 && !is_damaged(index, pages))) return;
    Instance instance = params.scene.instances.at[slot];
    uint kind = kind_of(params.scene, instance);
    vec2 tolerance = map_tolerance(map, params.lod_error);
    if (USES(kind, TERRAIN) && !is_chunk_drawn(params.scene, slot, instance, map.origin, tolerance)) return;
    if ((stand_in_share(params.scene, instance, map.origin, tolerance) == 1.0) != (kind == IMPOSTOR)) return;
    uint flags = params.scene.materials.at[instance.material].flags;
    float nearest = map.faces == 0 ? 1.0 : max_component(max(abs(caster.centre - map.origin) - caster.half_size, 0.0));
    // A glowing mesh around a light is its bulb.
    if (nearest == 0.0 && (USES(flags, UNLIT) || params.scene.materials.at[instance.material].emissive != vec3(0.0))) return;

    uint level = choose_level(params.scene, slot, instance, params.lod_error * map.texel * nearest);
    uint state = kind == IMPOSTOR ? SHADOW_IMPOSTOR : USES(flags | kind, MASKED | BLENDED | DISPLACED | TERRAIN) ? SHADOW_SPECIAL : SHADOW_PLAIN;
    uint draw_class = draw_class_of(params.scene, instance, SHAPING_ROLES);
    if (draw_class != 0) state = STATE_USERS + draw_class - 1;
    params.pairs.at[atomicAdd(params.pair_count.at[0], 1)] = uvec2(first_key_of(state, params.lod_slots) + level, (index - params.first_map) * params.slots + slot);
    want_posed(params.scene, params.deformations, instance, level);
    count_redrawn(params.damage, index, params.counters);
}

void main() {
    uint slot = params.first_slot + thread_index();
    if (slot >= params.end_slot || (params.still != 0 && params.damaged_pages.at[0] == 0)) return;
    if (params.casters.at[slot].layers == 0 || (params.casters.at[slot].restless == 0) != (params.still != 0)) return;
    Caster caster = params.casters.at[slot];
    uint index = params.first_map;
    do {
        if (params.still == 0 || params.damage.at[index].extent.x != 0) pair(slot, caster, index);
    } while (++index < params.end_map);
}
