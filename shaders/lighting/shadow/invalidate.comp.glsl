#version 460
// Compares each instance with what it was a frame ago, and marks the pages that this makes wrong.

#include "lighting/shadow/kinds.glsl"
#include "vfx/particle/records.glsl"

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    INOUT(Caster) casters;
    IN(ShadowMap) maps;
    INOUT(Damage) damage;
    // If any are listed, only these are looked at: a slot, and the frames until it is still.
    IN(uvec2) movers;
    Quads quads;
    uint mover_count;
    uint map_count;
    // The slot and the number of the first particle.
    uvec2 first_particle;
    // Of casters now, and a frame ago.
    uint slots;
    uint earlier_slots;
    // Draw distances are measured from here.
    vec3 eye;
    float time;
    uint frame;
    // In texels.
    float lod_error;
} params;

const Caster NO_CASTER = Caster(vec3(0.0), vec3(0.0), 0, 0, uvec2(0), 0, 0.0, 0);

Caster look_at_particle(uint number) {
    Emitter emitter = params.quads.emitters.at[find_emitter(params.quads.emitters, params.quads.emitter_count, number)];
    if (emitter.casts_shadows == 0 || LOADS_AND_USES(params.scene.materials.at[emitter.material].flags, ADDITIVE) || is_pending(params.scene, emitter.material, ROLE_QUAD)) return NO_CASTER;
    // It turns to each light. A streak shows from one of any two sides.
    View view;
    view.eye = vec3(0.0);
    Quad quad;
    float radius = 0.0;
    for (uint side = 0; side < 2; side++) {
        view.parallel = vec3(side, 1 - side, 0.0);
        view.right = view.parallel.yxz;
        view.up = vec3(0.0, 0.0, 1.0);
        quad = quad_at(params.quads, view, number);
        radius += length(quad.right + quad.down) * (emitter.streak > 0.0 ? 1.5 : 0.25);
    }
    bool shows = quad.color.a > 0.0 && dot(abs(quad.centre) + radius, vec3(1.0)) < 3e38;
    return shows ? Caster(quad.centre, vec3(radius), quad.layers, CASTS_TRANSLUCENT, uvec2(params.frame, 1), 0, 0.0, 0) : NO_CASTER;
}

Caster look_at(uint slot) {
    Caster it = NO_CASTER;
    if (slot >= params.slots) return it;
    if (HAS_QUADS && slot >= params.first_particle.x) return look_at_particle(slot - params.first_particle.x + params.first_particle.y);
    GpuSceneBuffers scene = params.scene;
    Instance instance = scene.instances.at[slot];
    if ((instance.flags & SHADOWLESS) != 0 || !is_shown(scene, instance)) return it;
    InstanceTransform transform = scene.transforms.at[slot];
    uint flags = scene.materials.at[instance.material].flags | scene.meshes.at[instance.mesh].flags;
    it.centre = to_relative(transform, vec3(0.0), scene.meshes.at[instance.mesh].centre);
    if (USES(flags, THIN | ADDITIVE) || is_outline(scene, instance) || distance(it.centre, params.eye) > instance.draw_distance) return it;

    vec3 half_size = scene.meshes.at[instance.mesh].half_size + scene.materials.at[instance.material].displacement;
    it.half_size = absolute_axes(transform) * half_size;
    it.layers = dot(abs(it.centre) + it.half_size, vec3(1.0)) < 3e38 ? instance.layers : 0;
    it.kinds = caster_kinds(scene, instance);
    if (SCENE_USES(PAGED)) it.detail_stamp = scene.meshes.at[instance.mesh].detail_stamp;
    // A material counts if it shapes or colours the shadow, and a user's may do so by the clock.
    bool shapes = USES(flags, MASKED | DISPLACED) || it.kinds != CASTS_OPAQUE;
    uint material = shapes ? scene.materials.at[instance.material].stamp : 0, time = shapes && USES(flags, CUSTOM) ? floatBitsToUint(params.time) : 0;
    mix_in(it.hash, uvec3(scene.meshes.at[instance.mesh].stamp, material, time));
    mix_in(it.hash, uvec3(it.layers, USES(flags, GLOWING) ? ~scene.materials.at[instance.material].map_mask : 0, shapes && (flags & LIVE) != 0 ? params.frame : 0));
    vec4 tint = tint_at(scene.tints, instance.tint);
    if (tint.a < 1.0 || tint != vec4(1.0) && USES(flags, TRANSMISSION)) mix_in(it.hash, uvec3(packHalf2x16(tint.rg), packHalf2x16(tint.ba), it.kinds));
    if (USES(flags, TERRAIN)) it.error = scene.meshes.at[instance.mesh].scale * length(transform.y);
    if (SCENE_USES(IMPOSTOR) && instance.stand_in != NONE) {
        uint mesh = scene.instances.at[scene.first_impostor + instance.stand_in].mesh;
        mix_in(it.hash, uvec3(mesh == NONE ? 0 : scene.meshes.at[mesh].stamp));
    }
    mat4x3 columns = mat4x3(transform.x, transform.y, transform.z, transform.origin);
    for (uint column = 0; column < 4; column++) mix_in(it.hash, floatBitsToUint(columns[column]));
    return it;
}

void mark(Caster caster, bool still) {
    if (caster.layers == 0) return;
    // The store has nothing of what is only translucent.
    still = still && caster.kinds != CASTS_TRANSLUCENT;
    for (uint map = 0; map < params.map_count; map++) {
        ShadowMap it = params.maps.at[IN_RANGE(map, params.map_count)];
        // A chunk that reaches into a light's range has its nearest point there.
        if (SCENE_USES(TERRAIN) && caster.error > 1.01 * dot(map_tolerance(it, params.lod_error), vec2(1.0, length(it.sphere.xyz) + it.sphere.w))) continue;
        uvec2 pages = pages_under(it, caster);
        FOR_EACH_BIT(pages.y, row,
            if (still) atomicOr(params.damage.at[map].still[row], pages.x);
            else atomicOr(params.damage.at[map].trodden[row], pages.x);
        )
    }
}

void main() {
    bool is_listed = params.mover_count > 0;
    if (thread_index() >= (is_listed ? params.mover_count : max(params.slots, params.earlier_slots))) return;
    uvec2 mover = is_listed ? params.movers.at[thread_index()] : uvec2(thread_index(), 0);
    uint slot = mover.x;
    Caster now = look_at(slot), old = NO_CASTER;
    if (slot < params.earlier_slots) old = params.casters.at[slot];
    bool changed = now.hash != old.hash;
    if (!changed && now.detail_stamp == old.detail_stamp && old.restless == 0 && mover.y == 0 && slot < params.earlier_slots) return;

    // What has only just appeared is taken to be still.
    now.restless = is_listed ? mover.y : now.layers == 0 || old.layers == 0 ? 0 : changed ? SETTLING : max(old.restless, 1) - 1;
    params.casters.at[slot] = now;
    // With nothing remembered, every map is new.
    if (params.earlier_slots == 0) return;
    mark(old, old.restless == 0);
    if (now.restless == 0 || HAS_TRANSLUCENT_SHADOWS) mark(now, now.restless == 0);
}
