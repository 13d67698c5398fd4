// A path of light, followed backwards one surface at a time. Each surface picks a light of each source, and a way on;
// where both could find the same light, they share it. Russian roulette alone ends a path.

#include "shading/fog.glsl"
#include "gi/path_tracer/lights.glsl"
#include "gi/path_tracer/bsdf.glsl"

// The pairs of random numbers that each surface draws: one for each source, and these.
const uint CHOICE_PAIR = 4, WAY_PAIR = 5, PAIRS = 6;
// After a diffuse bounce no surface is smoother. That blurs caustics, which would otherwise be a few bright pixels.
const float SMOOTHEST_AFTER_DIFFUSE = 0.25;

struct Path {
    Random random;
    vec3 start;
    vec3 direction;
    // That of the way, or zero if no light was picked at its start.
    float pdf;
    vec3 weight;
    // Exposed.
    vec3 light;
    float alpha;
    // Zero for a camera's own ray.
    uint bounces;
    // Of a cone about it, for the textures' levels.
    float width;
    float spread;
    // Of the volume that it is in.
    vec3 absorption;
    // The only colour left after dispersion, or NONE.
    uint channel;
    bool is_diffuse;
    // Whether it has only gone through things, so that it shows the camera's background.
    bool is_straight;
    // For the denoiser: of the first surface that is neither a mirror nor clear glass. The normal is zero until then.
    vec3 albedo;
    vec3 normal;
    float distance;
};

Path camera_path(Random random, vec3 start, vec3 direction, float width, float spread) {
    return Path(random, start, direction, 0.0, vec3(1.0), vec3(0.0), 1.0, 0, width, spread, vec3(0.0), NONE, false, true, vec3(1.0), vec3(0.0), 0.0);
}

// One that gathers light for a point, whose lights have been picked.
Path sensor_path(Random random, vec3 start, vec3 direction, float pdf) {
    return Path(random, start, direction, pdf, vec3(1.0), vec3(0.0), 1.0, 1, 0.0, 0.01, vec3(0.0), NONE, true, false, vec3(1.0), direction, 0.0);
}

vec3 turn_towards(vec3 normal, vec3 face, vec3 to_eye) {
    normal = dot(normal, face) < 0.0 ? -normal : normal;
    return normalize(normal + to_eye * max(0.02 - dot(normal, to_eye), 0.0));
}

// Finds the next surface that stops it, and adds all the light up to there. False if there is none. A backdrop whose
// alpha is negative shows the light from afar.
bool arrive(World world, Backdrop backdrop, Fog fog, inout Path path, out Surface surface, out Site site) {
    RayHit ray_hit = AT_START;
    bool passes;
    do {
        float passed = ray_hit.distance;
        ray_hit = cast_ray(world.scene, world.bvh, path.start, path.direction, ray_hit, FAR, false);
        if (SCENE_USES(TRANSMISSION) && ray_hit.slot != NONE) path.weight *= exp(-path.absorption * (ray_hit.distance - passed));
        if (HAS_FOG && path.bounces == 0) {
            float before = fog_transmittance(fog, path.direction * passed, -path.direction), clear = fog_transmittance(fog, path.direction * min(ray_hit.distance, 1e5), -path.direction) / max(before, 1e-20);
            path.light += path.weight * fog.color * ((1.0 - clear) * (ray_hit.slot == NONE && backdrop.scale == vec3(0.0) ? backdrop.color.a : 1.0));
            path.weight *= clear;
        }
        if (ray_hit.slot == NONE) {
            vec4 seen = background(backdrop, path.direction, max(path.spread, 1e-4));
            if (path.bounces == 0) path.alpha = seen.a;
            bool is_shown = path.bounces == 0 && seen.a >= 0.0 || path.is_straight && seen.a > 0.0 && backdrop.scale == vec3(0.0);
            vec3 light = is_shown ? seen.rgb : sky_light(world, path.direction);
            path.light += path.weight * light * (is_shown ? 1.0 : mis_weight(path.pdf, sky_pdf(world, path.direction)));
            return false;
        }

        surface = surface_met(world, ray_hit, path.start + path.direction * ray_hit.distance, path.direction, path.width + path.spread * ray_hit.distance, site);
        bool from_behind = is_back(surface.flags, site.face, path.direction);
        // An outline is for the eye alone.
        bool is_unseen = (from_behind || !path.is_straight) && is_outline(world.scene, world.scene.instances.at[ray_hit.slot & ~SEE_THROUGH]);
        if (!from_behind && !is_unseen) {
            float rival = USES(surface.flags, TERRAIN) ? 0.0 : emitter_pdf(world, ray_hit.slot & ~SEE_THROUGH, ray_hit.distance, abs(dot(site.face, path.direction)));
            vec3 glow = surface.emissive * (world.view.exposure * mis_weight(path.pdf, rival));
            if (USES(surface.flags, UNLIT)) glow += surface.base_color * world.view.unlit_exposure;
            path.light += path.weight * glow * surface.alpha;
        }
        float luck = to_share(hash(hash(path.random.seed + path.bounces) + hash(path.random.index + floatBitsToUint(ray_hit.distance)) + ray_hit.slot));
        passes = from_behind && path.bounces == 0 || is_unseen || USES(surface.flags, ADDITIVE) || luck >= surface.alpha;
    } while (passes);
    path.width += path.spread * ray_hit.distance;
    if (path.normal == vec3(0.0)) path.distance += ray_hit.distance;
    return !USES(surface.flags, UNLIT);
}

// One more surface. False once the path has ended.
bool advance(World world, Backdrop backdrop, Fog fog, inout Path path) {
    Surface surface;
    Site site;
    if (!arrive(world, backdrop, fog, path, surface, site)) return false;
    bool from_behind = dot(site.face, path.direction) > 0.0, is_volume = USES(surface.flags, TRANSMISSION) && surface.thickness > 0.0;
    bool is_leaving = from_behind && is_volume && surface.transmission > 0.0;
    if (from_behind) {
        site.face = -site.face;
        site.bulge = 0.0;
    }
    surface.normal = turn_towards(surface.normal, site.face, surface.to_eye);
    if (USES(surface.flags, CLEARCOAT)) surface.clearcoat_normal = turn_towards(surface.clearcoat_normal, site.face, surface.to_eye);
    if (path.is_diffuse && !USES(surface.flags, TRANSMISSION)) surface.roughness = max(surface.roughness, SMOOTHEST_AFTER_DIFFUSE);
    if (path.is_diffuse) surface.clearcoat_roughness = max(surface.clearcoat_roughness, SMOOTHEST_AFTER_DIFFUSE);
    Bsdf it = make_bsdf(surface);
    if (path.normal == vec3(0.0) && (it.chances.x > 0.2 || surface.roughness > 0.15)) {
        path.albedo = path.weight * surface.base_color + min(surface.emissive * world.view.exposure, 1.0);
        path.normal = surface.normal;
    }

    uint pair = PAIRS * (path.bounces + 1), sources = is_leaving ? 0 : world.sources;
    FOR_EACH_BIT(sources, source,
        LightSample light_sample = sample_light(world, source, site, it.brdf.transmitted + it.brdf.back_diffuse == vec3(0.0) ? surface.normal : vec3(0.0), path.random, pair + source);
        bool behind = dot(surface.normal, light_sample.direction) < 0.0;
        vec3 light = light_sample.light * evaluate_bsdf(it, light_sample.direction) * mis_weight(light_sample.pdf, bsdf_pdf(it, light_sample.direction));
        // A punctual light has shone through this glass already, on the surface before. Nor does it show in it from there,
        // and what a straight look through it finds is the background.
        bool is_counted = USES(surface.flags, TRANSMISSION) && light_sample.pdf == 0.0 && path.is_diffuse && (behind || surface.roughness < SMOOTHEST_AFTER_DIFFUSE);
        bool is_hidden = behind && USES(surface.flags, TRANSMISSION) && source == SOURCE_SKY && path.is_straight && backdrop.color.a > 0.0 && backdrop.scale == vec3(0.0);
        if (max_component(light) > 0.0 && !is_counted && !is_hidden) path.light += path.weight * light * unshadowed(world, light_sample, site, behind);
    )

    vec2 choices = draw(path.random, pair + CHOICE_PAIR), randoms = draw(path.random, pair + WAY_PAIR);
    float ior = max(surface.ior, 1.0);
    if (is_volume && surface.dispersion > 0.0) {
        if (path.channel == NONE) {
            path.channel = (path.random.index + path.random.seed) % 3;
            path.weight *= 3.0 * vec3(equal(uvec3(0, 1, 2), uvec3(path.channel)));
        }
        ior += (ior - 1.0) * 0.025 * surface.dispersion * (float(path.channel) - 1.0);
    }
    BsdfSample bsdf_sample = is_leaving ? leave_volume(it, max(ior, 1.0), choices.x, randoms) : sample_bsdf(it, max(ior, 1.0), choices.x, randoms);
    if (is_volume && bsdf_sample.goes_through) path.absorption = is_leaving ? vec3(0.0) : surface.absorption;
    path.start = leave(site, bsdf_sample.direction, bsdf_sample.goes_through);
    path.direction = safe_normalize(bsdf_sample.direction);
    path.pdf = bsdf_sample.pdf;
    path.weight *= bsdf_sample.weight;
    path.is_diffuse = path.is_diffuse || bsdf_sample.is_diffuse;
    path.is_straight = path.is_straight && (bsdf_sample.goes_through && USES(surface.flags, TRANSMISSION) || is_leaving);
    if (bsdf_sample.is_diffuse) path.spread = max(path.spread, 0.01);

    // Even a path that loses nothing has to end.
    float survival = ++path.bounces < 4 ? ceil(min(max_component(path.weight), 1.0)) : min(max_component(path.weight), path.bounces < 32 ? 1.0 : 0.97);
    path.weight /= survival;
    return choices.y < survival && max_component(path.weight) < 1e30;
}
