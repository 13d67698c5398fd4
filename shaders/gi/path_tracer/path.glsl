// A path of light, followed backwards one surface at a time. Each surface picks a light of each source, and a way on;
// where both could find the same light, they share it. Russian roulette alone ends a path.

#include "gi/path_tracer/fog.glsl"
#include "gi/path_tracer/lights.glsl"
#include "gi/path_tracer/bsdf.glsl"

// The pairs of random numbers that each surface draws: one for each source, and these.
const uint CHOICE_PAIR = 4, WAY_PAIR = 5, PAIRS = 6;
// Those of a camera's own ray, of which the first is its place in the pixel.
const uint COLLISION_PAIR = 1, STOPPING_PAIR = 2;
// Path regularisation: after a diffuse bounce no surface is smoother. That blurs caustics, which would otherwise be fireflies.
const float SMOOTHEST_AFTER_DIFFUSE = 0.45;
// Glass that is smoother counts as clear.
const float ROUGHEST_CLEAR = 0.25;
// A shadow ray that may bring a smaller share of what its path has found is cast only by chance.
const float FAINT = 0.05;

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

// Takes a camera's own ray through the air between two distances. True if fog stops it, and then `stop` has the place and the
// anisotropy there. The fog before the sky counts by the backdrop's `alpha`. `camera` is its place.
bool meets_fog(World world, TracedFog fog, vec3 camera, vec2 span, bool is_sky, float alpha, inout Path path, inout vec4 stop) {
    // Distances count from the camera's plane.
    float behind = dot(path.start - camera, path.direction);
    vec3 start = path.start - path.direction * behind, origin = start - camera;
    span = min(span + vec2(span.x > 0.0 ? behind : 0.0, behind), 1e5);
    float clear = exp(-optical_depth(fog, world.view.eye, start, origin, path.direction, span));
    if (HAS_VOLUMETRIC_FOG && clear < 1.0) {
        Random random = Random(path.random.index, path.random.seed + floatBitsToUint(span.x));
        Collision it = sample_collision(fog, world.view.eye, start, origin, path.direction, span, draw(random, COLLISION_PAIR));
        path.light += path.weight * it.glow * alpha;
        // Thin fog may still be the brightest thing there.
        float chance = max_component(it.albedo) > 0.0 ? clamp(1.0 - clear, 0.3, 0.9) : 0.0;
        if (draw(random, STOPPING_PAIR).x < chance) {
            stop = vec4(start + path.direction * it.distance, it.anisotropy);
            path.weight *= it.albedo * (alpha / chance);
            path.alpha = alpha;
            return true;
        }
        clear /= 1.0 - chance;
    } else {
        path.light += path.weight * fog.layer.color * ((1.0 - clear) * alpha);
    }
    path.weight *= clear;
    if (HAS_AERIAL_PERSPECTIVE && !is_sky) {
        Haze near = aerial_perspective(fog.aerial, origin + path.direction * span.x, -path.direction), far = aerial_perspective(fog.aerial, origin + path.direction * span.y, -path.direction);
        path.light += path.weight * (far.added - near.added) / max(near.kept, 1e-20);
        path.weight *= far.kept / max(near.kept, 1e-20);
    }
    return false;
}

// Finds the next surface that stops it, and adds all the light up to there. False if there is none. A backdrop whose
// alpha is negative shows the light from afar.
bool arrive(World world, Backdrop backdrop, TracedFog fog, vec3 camera, inout Path path, out Surface surface, out Site site) {
    RayHit ray_hit = AT_START;
    bool passes;
    do {
        float passed = ray_hit.distance;
        ray_hit = cast_ray(world.scene, world.bvh, path.start, path.direction, ray_hit, FAR, false);
        if (SCENE_USES(TRANSMISSION) && ray_hit.slot != NONE) path.weight *= exp(-path.absorption * (ray_hit.distance - passed));
        bool is_stopped = false;
        vec4 stop = vec4(0.0);
        if (HAS_HAZE && fog.layers != 0 && path.bounces == 0) {
            float alpha = ray_hit.slot == NONE && backdrop.scale == vec3(0.0) ? max(backdrop.color.a, 0.0) : 1.0;
            is_stopped = meets_fog(world, fog, camera, vec2(passed, ray_hit.distance), ray_hit.slot == NONE, alpha, path, stop);
        }
        if (ray_hit.slot == NONE && !is_stopped) {
            vec4 seen = background(backdrop, path.direction, max(path.spread, 1e-4));
            if (path.bounces == 0) path.alpha = seen.a;
            bool is_shown = path.bounces == 0 && seen.a >= 0.0 || path.is_straight && seen.a > 0.0 && backdrop.scale == vec3(0.0);
            vec3 light = is_shown ? seen.rgb : sky_light(world, path.direction);
            path.light += path.weight * light * (is_shown ? 1.0 : mis_weight(path.pdf, sky_pdf(world, path.direction)));
            return false;
        }

        if (ray_hit.slot != NONE) surface = surface_met(world, ray_hit, path.start + path.direction * ray_hit.distance, path.direction, path.width + path.spread * ray_hit.distance, site);
        if (is_stopped) {
            // The denoiser is guided by what lies behind the fog.
            path.normal = ray_hit.slot != NONE ? faceforward(surface.normal, path.direction, surface.normal) : -path.direction;
            path.albedo = ray_hit.slot != NONE ? surface.base_color : vec3(1.0);
            path.distance += ray_hit.slot != NONE ? ray_hit.distance : 0.0;
            // Fog is a surface with no face.
            site = Site(stop.xyz, vec3(0.0), 0.0, 0.0, fog.layers);
            surface = plain_surface(site.position, -path.direction, fog.layers, 0);
            surface.normal = surface.to_eye;
            surface.base_color = surface.emissive = vec3(surface.metallic = surface.roughness = 0.0);
            surface.anisotropy = stop.w;
            return true;
        }
        bool from_behind = is_back(surface.flags, site.face, path.direction);
        // An outline is for the eye alone.
        bool is_unseen = (from_behind || !path.is_straight) && is_outline(world.scene, world.scene.instances.at[ray_hit.slot & ~SEE_THROUGH]);
        if (!from_behind && !is_unseen) {
            float rival = USES(surface.flags, TERRAIN) || surface.emissive == vec3(0.0) ? 0.0 : emitter_pdf(world, ray_hit.slot & ~SEE_THROUGH, ray_hit.distance, abs(dot(site.face, path.direction)));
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

// A light with an area is also looked for along the way on, which finds a sharp highlight far more often. One of the two
// directions is kept for the shadow ray, by how much each brings. `light` is what the first does, and is replaced.
void try_way(World world, Site site, BsdfSample way, float rival, float luck, inout LightSample it, inout vec3 light) {
    VisibleLight lamp = light_in(world, it.area_light);
    Arrival met = meet_light(lamp, site.position, way.direction);
    light *= mis_weight(it.area_pdf, rival);
    if (!(way.pdf > 0.0 && met.share > 0.0) || (lamp.layers & site.layers) == 0) return;
    vec3 other = lamp.intensity * cookie(lamp, site.position, 0.0) * way.weight * (met.share * mis_weight(way.pdf, met.pdf) / it.chance);
    float chance = max_component(other) / max(max_component(other) + max_component(light), 1e-30);
    light = luck < chance ? other / chance : light / (1.0 - chance);
    if (luck < chance) it = plain_sample(met.direction, met.reach * 0.9999, light, 0.0);
}

// One more surface. False once the path has ended.
bool advance(World world, Backdrop backdrop, TracedFog fog, vec3 camera, inout Path path) {
    Surface surface;
    Site site;
    if (!arrive(world, backdrop, fog, camera, path, surface, site)) return false;
    bool is_fog = HAS_VOLUMETRIC_FOG && fog.layers != 0 && path.bounces == 0 && site.face == vec3(0.0);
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
    vec2 choices = draw(path.random, pair + CHOICE_PAIR), randoms = draw(path.random, pair + WAY_PAIR);
    vec3 filtered = vec3(1.0);
    float ior = max(surface.ior, 1.0);
    if (is_volume && surface.dispersion > 0.0) {
        if (path.channel == NONE) {
            path.channel = (path.random.index + path.random.seed) % 3;
            filtered = 3.0 * vec3(equal(uvec3(0, 1, 2), uvec3(path.channel)));
        }
        ior += (ior - 1.0) * 0.025 * surface.dispersion * (float(path.channel) - 1.0);
    }
    BsdfSample bsdf_sample = is_leaving ? leave_volume(it, max(ior, 1.0), choices.x, randoms) : sample_bsdf(it, max(ior, 1.0), choices.x, randoms);
    if (is_fog) {
        vec3 direction = sample_phase(surface.anisotropy, path.direction, randoms);
        bsdf_sample = BsdfSample(direction, vec3(1.0), phase(surface.anisotropy, dot(direction, path.direction)), false, true);
    }

    FOR_EACH_BIT(sources, source,
        LightSample light_sample = sample_light(world, source, site, !is_fog && it.brdf.transmitted + it.brdf.back_diffuse == vec3(0.0) ? surface.normal : vec3(0.0), path.random, pair + source);
        float rival = is_fog ? phase(surface.anisotropy, dot(light_sample.direction, path.direction)) : bsdf_pdf(it, light_sample.direction);
        vec3 light = light_sample.light * (is_fog ? vec3(rival) : evaluate_bsdf(it, light_sample.direction)) * mis_weight(light_sample.pdf, rival);
        if (HAS_AREA_LIGHTS && light_sample.area_light != NONE) try_way(world, site, bsdf_sample, rival, to_share(hash(hash(path.random.seed + pair) + path.random.index)), light_sample, light);
        if (is_fog && HAS_FOG && source == SOURCE_LAMPS) light *= exp(-optical_depth(fog.layer, site.position - camera, light_sample.direction, light_sample.reach));
        bool behind = !is_fog && dot(surface.normal, light_sample.direction) < 0.0;
        // A punctual light has shone through this glass already, on the surface before. Nor does it show in it from there,
        // and what a straight look through it finds is the background.
        bool is_counted = USES(surface.flags, TRANSMISSION) && light_sample.pdf == 0.0 && path.is_diffuse && (behind || surface.roughness < ROUGHEST_CLEAR);
        bool is_hidden = behind && USES(surface.flags, TRANSMISSION) && source == SOURCE_SKY && path.is_straight && backdrop.color.a > 0.0 && backdrop.scale == vec3(0.0);
        light *= path.weight;
        float chance = min(max_component(light) / max(FAINT * max_component(path.light), 1e-30), 1.0);
        bool is_cast = to_share(hash(hash(path.random.seed ^ pair + source) - path.random.index)) < chance;
        if (is_cast && !is_counted && !is_hidden) path.light += light / chance * unshadowed(world, light_sample, site, behind);
    )

    if (is_volume && bsdf_sample.goes_through) path.absorption = is_leaving ? vec3(0.0) : surface.absorption;
    path.start = leave(site, bsdf_sample.direction, bsdf_sample.goes_through);
    path.direction = safe_normalize(bsdf_sample.direction);
    path.pdf = bsdf_sample.pdf;
    path.weight *= bsdf_sample.weight * filtered;
    path.is_diffuse = path.is_diffuse || bsdf_sample.is_diffuse;
    path.is_straight = path.is_straight && (bsdf_sample.goes_through && USES(surface.flags, TRANSMISSION) || is_leaving);
    if (bsdf_sample.is_diffuse) path.spread = max(path.spread, 0.01);

    // Even a path that loses nothing has to end.
    float survival = ++path.bounces < 2 ? ceil(min(max_component(path.weight), 1.0)) : min(max_component(path.weight) * (path.bounces < 4 ? 2.0 : 1.0), path.bounces < 32 ? 1.0 : 0.97);
    path.weight /= survival;
    return choices.y < survival && max_component(path.weight) < 1e30;
}
