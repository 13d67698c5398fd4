// The light that comes along one ray of live GI: what its hit gives off, takes from the lights, and finds in the cache.

#include "gi/live/cache.glsl"
#include "gi/live/terrain.glsl"

// A ray that has passed so many surfaces is stopped.
const uint MOST_LAYERS = 8;
// Of the lights, a hit weighs so many, and casts a shadow ray to one: Talbot, "Importance Resampling for Global Illumination", 2005.
const uint LIGHT_CANDIDATES = 32;

// The share of a light that gets to a point. A lamp lies at `reach`.
vec3 light_passed(LiveScene live, vec3 start, vec3 direction, float reach) {
    if (march_terrains(live, start, direction, reach, true).slot != NONE) return vec3(0.0);
    vec3 share = vec3(1.0);
    RayHit ray_hit = AT_START;
    uint layer = 0;
    do {
        // Any hit will do if it is solid. If not, they are taken in order from then on.
        RayHit next = cast_ray(live, start, direction, ray_hit, reach, layer == 0);
        if (next.slot == NONE) return share;
        uint slot = live.owners.at[next.slot];
        Instance instance = live.scene.instances.at[slot];
        uint bulb = instance.mesh != NONE && reach < FAR ? bulb_kind(live.scene, slot, instance, live.origin, start + direction * reach) : NO_BULB;
        bool is_passed = USES(instance.flags, SHADOWLESS) || is_bulb(bulb, reach - next.distance, true);
        if (!is_passed && is_solid(live, instance)) break;
        if (layer > 0) {
            ray_hit = next;
            if (!is_passed) share *= skin_at(live, next, start + direction * next.distance, 0.05, 1u << BASE_COLOR_MAP).passed;
        }
    } while (++layer <= MOST_LAYERS && max_component(share) > 0.01);
    return vec3(0.0);
}

VisibleLight light_in(LiveScene live, uint slot) {
    return accumulate(live.lights.at[slot], ShadowedLight(slot, NONE, 0.0), live.origin, live.exposure);
}

// The slot of one of all but the sun, or NONE. `turn` is the same for neighbouring threads, which then load the same lights.
uint pick_light(LiveScene live, vec3 position, vec3 normal, uint layers, uint turn, float luck, out float chance) {
    uint stride = max(divide_up(live.light_slots, LIGHT_CANDIDATES), 1), slot = turn % stride, picked = NONE;
    float total = 0.0;
    chance = 1.0;
    if (slot < live.light_slots) do {
        VisibleLight light = light_in(live, slot);
        vec3 direction;
        float weight = falloff(light, position, direction) * max_component(light.intensity);
        weight *= dot(normal, direction) + (is_area(light.form) ? min(outer_radius(light.form) / distance(light.position, position), 1.0) : 0.0);
        if (weight > 0.0 && slot != live.sun && (light.layers & layers) != 0) {
            float share = weight / (total += weight);
            if (luck < share) {
                picked = slot;
                chance = weight;
            }
            luck = min(luck < share ? luck / share : (luck - share) / (1.0 - share), 0.999999);
        }
    } while ((slot += stride) < live.light_slots);
    chance /= total * float(stride);
    return picked;
}

// Exposed irradiance over pi, from the sun and from one other light.
vec3 direct_light(LiveScene live, vec3 position, vec3 normal, uint layers, uint turn, float luck) {
    vec3 sum = vec3(0.0);
    float chance;
    uint lamp = pick_light(live, position, normal, layers, turn, luck, chance), slot = lamp != NONE ? lamp : live.sun;
    if (slot != NONE) do {
        VisibleLight light = light_in(live, slot);
        Arrival it = sample_arrival(light, position, unpackUnorm2x16(hash(floatBitsToUint(luck))));
        float share = (light.layers & layers) != 0 ? it.share * dot(normal, it.direction) / (PI * (slot == lamp ? chance : 1.0)) : 0.0;
        vec3 arriving = light.intensity * cookie(light, position, 0.05) * max(share, 0.0);
        if (max_component(arriving) > 0.0) sum += arriving * light_passed(live, position, it.direction, light.w > 0.0 ? it.reach * (is_area(light.form) ? 0.999 : 1.0) : FAR);
        slot = slot == lamp ? live.sun : NONE;
    } while (slot != NONE);
    return sum;
}

struct LiveRay {
    vec3 start;
    vec3 direction;
    // The indirect light where it starts.
    vec3 at_start;
    // Of the lobe that it stands for. Zero if it is diffuse.
    float roughness;
    uint seed;
    // See `pick_light`.
    uint turn;
    // For a probe that lights blended surfaces, and may lie behind one.
    bool passes_blended;
};

// Exposed; and how far away the surface is that stopped it, or FAR.
vec4 radiance_along(LiveScene live, RadianceCache cache, LiveRay ray) {
    // A bulb is met too seldom to count in full, and would show as a flash.
    const float BRIGHTEST_GLOW = 32.0;
    bool is_sharp = ray.roughness > 0.0;
    vec3 weight = vec3(1.0), sum = vec3(0.0), position;
    RayHit ground = march_terrains(live, ray.start, ray.direction, FAR, false), ray_hit = AT_START;
    float spread = is_sharp ? 0.002 + ray.roughness * ray.roughness : 0.1;
    Skin skin;
    uint layer = 0;
    bool passes;
    do {
        ray_hit = cast_ray(live, ray.start, ray.direction, ray_hit, ground.distance, false);
        passes = false;
        if (ray_hit.slot != NONE) {
            position = ray.start + ray.direction * ray_hit.distance;
            skin = skin_at(live, ray_hit, position, ray_hit.distance * spread, 1u << BASE_COLOR_MAP | 1u << EMISSIVE_MAP);
            if (ray.passes_blended && skin.is_blended) skin.passed = vec3(1.0);
            if (skin.has_back || dot(skin.face, ray.direction) < 0.0) sum += weight * (is_sharp ? skin.glow : min(skin.glow, BRIGHTEST_GLOW));
            // It goes on or stops by chance; in a mirror, as it mostly would.
            float chance = max_component(skin.passed);
            if (is_sharp) chance = step(0.5, chance);
            passes = to_share(hash(ray.seed + layer)) < chance;
            weight *= passes ? skin.passed / chance : vec3(1.0 / (1.0 - chance));
        }
    } while (passes && ++layer < MOST_LAYERS);
    if (passes) return vec4(sum + weight * ray.at_start, ray_hit.distance);
    if (SCENE_USES(TERRAIN) && ray_hit.slot == NONE && ground.slot != NONE) {
        ray_hit = ground;
        position = ray.start + ray.direction * ground.distance;
        skin = terrain_skin(live, ground.slot, position, ray.direction, ground.distance * spread);
        sum += weight * skin.glow;
    }
    if (ray_hit.slot == NONE) return vec4(sum + weight * ibl_specular(live.ibl, ray.direction, is_sharp ? ray.roughness : 0.15), FAR);

    vec3 normal = faceforward(skin.face, ray.direction, skin.face), luck = vec3(to_share(hash(~ray.seed)), unpackUnorm2x16(hash(ray.seed ^ 0x5bd1e995u)));
    float margin = 1e-4 * ray_hit.distance + 4e-6 * max_component(abs(position)) + 1e-5;
    vec3 light = direct_light(live, position + (normal - ray.direction) * margin, normal, skin.layers, ray.turn, luck.x);
    if (is_sharp) light += smooth_cached_light(cache, position, normal, ray.direction, ray_hit.distance, ray.at_start);
    else light += cached_light(cache, position, normal, ray.direction, ray_hit.distance, ray.at_start, luck.yz);
    return vec4(storable(sum + weight * min(skin.albedo, 0.98) * light), ray_hit.distance);
}
