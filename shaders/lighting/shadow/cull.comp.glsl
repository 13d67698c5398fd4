#version 460
// Pairs casters with the maps that they are to be drawn in: still ones where pages are damaged, moving ones, or
// translucent ones where pages are reset.

#include "geometry/cull/instance.glsl"
#include "gpu_scene/bulb.glsl"
#include "lighting/shadow/caster.glsl"

// The states of the keys. From STATE_USERS on, each draw class has one.
EXPORT uint SHADOW_PLAIN = 0u;
EXPORT uint SHADOW_SPECIAL = 1u;
EXPORT uint SHADOW_IMPOSTOR = 2u;

EXPORT uint CASTERS_STILL = 0u;
EXPORT uint CASTERS_MOVING = 1u;
EXPORT uint CASTERS_TRANSLUCENT = 2u;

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
    Paging paging;
    // If it `is_listed`, the slots that follow count through these.
    IN(uvec2) movers;
    uint is_listed;
    uint first_map;
    uint end_map;
    uint first_slot;
    uint end_slot;
    uint slots;
    uint lod_slots;
    uint first_particle;
    uint quad_mesh;
    uint which;
    // In texels.
    float lod_error;
} params;

bool is_damaged(uint map, uvec2 pages) {
    uint columns = 0;
    FOR_EACH_BIT(pages.y, row, columns |= params.which == CASTERS_STILL ? params.damage.at[map].still[row] : params.damage.at[map].trodden[row];)
    return (columns & pages.x) != 0;
}

void add_pair(uint slot, uint index, uint key) {
    params.pairs.at[atomicAdd(params.pair_count.at[0], 1)] = uvec2(key, (index - params.first_map) * params.slots + slot);
    count_redrawn(params.damage, index, params.counters);
}

void pair(uint slot, Caster caster, uint index) {
    ShadowMap map = params.maps.at[index];
    uvec2 pages = pages_under(map, caster);
    if (pages.x == 0 || (params.which != CASTERS_MOVING && !is_damaged(index, pages))) return;
    if (slot >= params.first_particle) {
        add_pair(slot, index, first_key_of(SHADOW_PLAIN, params.lod_slots) + params.scene.meshes.at[params.quad_mesh].lods);
        return;
    }
    Instance instance = params.scene.instances.at[slot];
    uint kind = kind_of(params.scene, instance);
    vec2 tolerance = map_tolerance(map, params.lod_error);
    if (USES(kind, TERRAIN) && !is_chunk_drawn(params.scene, slot, instance, map.origin, tolerance)) return;
    if ((stand_in_share(params.scene, instance, map.origin, tolerance) == 1.0) != (kind == IMPOSTOR)) return;
    uint flags = params.scene.materials.at[instance.material].flags;
    float nearest = nearest_w(map, caster);
    uint bulb = nearest == 0.0 ? bulb_kind(params.scene, slot, instance, map.origin, vec3(0.0)) : NO_BULB;
    if (bulb == BULB_WHOLE) return;

    float allowed = params.lod_error * map.texel * nearest;
    uint level = choose_level(params.scene, slot, instance, allowed);
    bool is_special = bulb != NO_BULB || USES(flags | kind, MASKED | BLENDED | DISPLACED | TERRAIN) || opacity_of(params.scene, instance) < 1.0, is_translucent = params.which == CASTERS_TRANSLUCENT;
    uint state = is_translucent ? SHADOW_PLAIN : kind == IMPOSTOR ? SHADOW_IMPOSTOR : is_special ? SHADOW_SPECIAL : SHADOW_PLAIN;
    uint draw_class = draw_class_of(params.scene, instance, is_translucent ? TRANSLUCENT_ROLES : CUTTING_ROLES);
    if (draw_class != 0) state = STATE_USERS + draw_class - 1;
    bool is_meshlets = LOADS_AND_USES(params.scene.meshes.at[instance.mesh].flags, PAGED | DEFORMABLE) && claim_detail(params.scene, params.paging, instance, level, in_mesh_units(params.scene, slot, instance, allowed), FOR_SHADOWS);
    add_pair(slot, index, is_meshlets ? params.paging.first_key + state : first_key_of(state, params.lod_slots) + resident_level(params.scene, level));
    want_posed(params.scene, params.deformations, instance, level);
}

void main() {
    uint slot = params.first_slot + row_thread(), which = params.which;
    if (slot >= params.end_slot || (which == CASTERS_STILL && params.damaged_pages.at[0] == 0)) return;
    if (params.is_listed != 0) slot = params.movers.at[slot].x;
    if (params.casters.at[slot].layers == 0 || (params.casters.at[slot].kinds & (which == CASTERS_TRANSLUCENT ? CASTS_TRANSLUCENT : CASTS_OPAQUE)) == 0) return;
    if (which != CASTERS_TRANSLUCENT && (params.casters.at[slot].restless == 0) != (which == CASTERS_STILL)) return;
    Caster caster = params.casters.at[slot];
    uint index = params.first_map;
    do {
        if (which == CASTERS_MOVING || (which == CASTERS_STILL ? params.damage.at[index].extent.x : params.damage.at[index].is_reset) != 0) pair(slot, caster, index);
    } while (++index < params.end_map);
}
