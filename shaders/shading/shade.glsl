// The one function that lights a surface, whatever filled it in. It uses nothing that belongs to a shader stage.

#include "vfx/decal/records.glsl"
#include "outdoors/impostor/brdf.glsl"
#include "gi/live/lookup.glsl"
#include "gi/probe/lookup.glsl"
#include "lighting/light/area.glsl"
#include "lighting/light/cookie.glsl"
#include "lighting/shadow/soft.glsl"
#include "lighting/sky/gather.glsl"
#include "shading/fog.glsl"

struct Lighting {
    LightBins bins;
    IN(VisibleLight) lights;
    Ibl ibl;
    float exposure;
    ShadowMaps shadows;
    Decals decals;
    Probes probes;
    LiveLight live;
    Fog fog;
    float unlit_exposure;
    uint unused;
};

// Whether surfaces may have indirect light of their own, in `Surface::baked`.
#define HAS_BOUNCES (HAS_LIGHT_PROBES || HAS_LIGHTMAPS || HAS_LIVE_GI)

// What a surface reflects of its surroundings: the share, and the light that this came to.
struct Mirrored {
    vec3 fraction;
    vec3 light;
};

// What a lobe gathers, given the sky's part. Where light is baked, the sky is dimmed to fit within that, and the rest of it
// is taken to be even: `bounced` has that rest, and the sky's share.
vec3 gather_near(Surface surface, Lighting lighting, Tile tile, Lobe lobe, vec3 sky, vec4 bounced) {
    if (HAS_BOUNCES) sky = sky * bounced.a + bounced.rgb;
    if (!HAS_REFLECTION_PROBES) return sky;
    vec3 direction = dominant_direction(lobe.normal, surface.to_eye, lobe.roughness);
    float roughness = gathered_roughness(lobe.normal, surface.to_eye, lobe.roughness);
    vec4 near = baked_reflection(lighting.probes, tile, surface.position, surface.layers, direction, roughness, lighting.ibl.sampler_index);
    return near.rgb * lighting.exposure + sky * (1.0 - near.a);
}

// `behind` is the exposed radiance that reaches the surface from its far side.
vec3 indirect_light(Surface surface, Brdf brdf, Lighting lighting, Tile tile, vec3 behind, out Mirrored mirrored) {
    Ibl ibl = lighting.ibl;
    vec3 open = ibl_diffuse(ibl, surface.normal), around = open;
    vec4 baked = surface.baked, bounced = vec4(0.0, 0.0, 0.0, 1.0);
    if (HAS_LIGHT_PROBES && baked.a == 0.0 && !USES(surface.flags, VERTEX_LIT)) {
        baked = baked_light(lighting.probes, surface.position, surface.normal, faceforward(surface.face, -surface.to_eye, surface.face), surface.layers);
    }
    if (HAS_BOUNCES) {
        around = open * (1.0 - baked.a) + baked.rgb * lighting.exposure;
        vec3 indirect = around * (1.0 - surface.baked_direct);
        bounced.a = min(-max_component(-(indirect + 1e-20) / (open + 1e-20)), 1.0);
        bounced.rgb = indirect - open * bounced.a;
    }

    // A stretched lobe loses as much as a round one with the same mean squared slope.
    float alpha_squared = brdf.base.alpha_squared;
    if (USES(brdf.flags, ANISOTROPIC)) alpha_squared = mix(alpha_squared, brdf.stretched_alpha * brdf.stretched_alpha, 0.5);
    vec2 parts = ggx_albedo(brdf.base.n_dot_v, sqrt(alpha_squared));
    // The metal and the dielectric are mixed after scattering, as each conserves energy on its own.
    vec3 dielectric = reflectance(parts, dielectric_f0(surface), brdf.dielectric.y);
    vec3 specular = mix(dielectric, reflectance(parts, surface.base_color, 1.0), clamp(surface.metallic, 0.0, 1.0));
    float entering = 1.0 - max_component(dielectric);
    if (USES(brdf.flags, IRIDESCENT)) {
        vec3 film = reflectance(vec2(parts.x + parts.y, 0.0), brdf.film, max_component(brdf.film));
        specular = mix(specular, film, brdf.iridescence);
        entering = mix(entering, 1.0 - max_component(film), brdf.iridescence);
    }

    vec3 reflected = USES(brdf.flags, ANISOTROPIC) ? gather_stretched(ibl, brdf)
                                                   : gather(ibl, brdf.base, surface.to_eye, grazing_share(parts, brdf.f0, brdf.f90));
    reflected = gather_near(surface, lighting, tile, brdf.base, reflected, bounced);
    mirrored.fraction = specular * (brdf.under_layers * surface.occlusion);
    mirrored.light = mirrored.fraction * reflected;
    vec3 sum = (brdf.diffuse * entering * around + specular * reflected) * brdf.under_layers;
    if (USES(brdf.flags, DIFFUSE_TRANSMISSION)) sum += brdf.back_diffuse * (entering * brdf.under_layers) * (ibl_diffuse(ibl, -surface.normal) * bounced.a + bounced.rgb);
    if (USES(brdf.flags, SHEEN)) sum += brdf.sheen * brdf.sheen_albedo * (gather_sheen(ibl, brdf) * bounced.a + bounced.rgb);
    if (USES(brdf.flags, CLEARCOAT)) {
        vec3 grazing = grazing_share(ggx_albedo(brdf.coat.n_dot_v, sqrt(brdf.coat.alpha_squared)), vec3(0.04), 1.0);
        sum += brdf.coat_albedo * gather_near(surface, lighting, tile, brdf.coat, gather(ibl, brdf.coat, surface.to_eye, grazing), bounced);
    }
    return sum * mix(surface.occlusion, 1.0, surface.baked_direct) + brdf.transmitted * behind * (entering * brdf.under_layers);
}

// It takes no root, so the branch on it is settled early.
bool may_reach(VisibleLight light, Surface surface) {
    vec3 direction = direction_to(light, surface.position);
    float distance_squared = dot_fma(direction, direction), along = -dot_fma(light.direction, direction) * light.cone.x;
    bool is_in_cone = along * abs(along) > -light.cone.y * abs(light.cone.y) * distance_squared;
    bool faces = dot_fma(surface.normal, direction) > -outer_radius(light.form) || USES(surface.flags, TRANSMISSION | DIFFUSE_TRANSMISSION | IMPOSTOR);
    return all(bvec4(distance_squared * light.inverse_range_squared < 1.0, is_in_cone, faces, (light.layers & surface.layers) != 0));
}

// The share of a light that its cookie and its shadows leave, for a surface that it may reach.
vec3 arriving(Surface surface, ShadowMaps shadows, VisibleLight light, vec3 to_light) {
    // About a pixel of a large picture.
    vec3 fraction = cookie(light, surface.position, 1e-3 * length(surface.position));
    if (HAS_SHADOWS && light.shadow != NONE && (surface.flags & UNSHADOWED) == 0) {
        vec3 position = USES(surface.flags, TERRAIN | IMPOSTOR) ? surface.position + surface.face * surface.bulge : surface.position;
        if (USES(surface.flags, IMPOSTOR)) position += to_light * surface.bulge;
        float passed = max_component(transmittance_of(surface, 1.0));
        bool is_caster = (surface.alpha < 1.0 || USES(surface.flags, TRANSMISSION)) && (surface.flags & (SHADOWLESS | ADDITIVE)) == 0;
        float own = (surface.flags & BILLBOARD) != 0 ? IN_CLOUD : is_caster ? -log(clamp(passed, 1e-3, 0.999)) : 0.0;
        if (is_area(light.form)) fraction *= 1.0 - light.darkness * soft_shadow(shadows, light, position, surface.normal, surface.face, surface.bulge, to_light, own);
        else fraction *= 1.0 - light.darkness * shadow(shadows, light, position, surface.to_eye, surface.normal, surface.face, surface.bulge, to_light, own);
    }
    return fraction;
}

vec3 direct_light(Surface surface, Brdf brdf, ShadowMaps shadows, VisibleLight light) {
    vec3 to_light;
    float share = falloff(light, surface.position, to_light);
    bool is_integrated = is_area(light.form) && !USES(surface.flags, IMPOSTOR);
    vec3 fraction = arriving(surface, shadows, light, to_light) * (is_integrated ? 1.0 : share);
    if (HAS_SHADOWS && max_component(fraction) <= 0.0) return vec3(0.0);
    if (HAS_LIGHTMAPS && surface.baked_direct > 0.0 && (light.form.traits & LIGHT_BAKED) != 0) brdf.diffuse = brdf.sheen = vec3(0.0);
    if (is_integrated) return evaluate_area(brdf, surface.clearcoat, light, surface.position) * (light.intensity * fraction);
    vec3 reflected = USES(surface.flags, IMPOSTOR) ? evaluate_spread(brdf, surface.spread, to_light) : evaluate(brdf, surface.clearcoat, to_light, true);
    return reflected * (light.intensity * fraction);
}

// The exposed radiance that leaves a surface in this tile for the eye, which is left with its decals applied.
// `given` is light that was worked out elsewhere: what comes through glass, or what a vertex-lit surface receives.
vec3 shade_unfogged(inout Surface surface, Lighting lighting, Tile tile, vec3 given, out Mirrored mirrored) {
    if (HAS_DECALS && (surface.flags & BILLBOARD) == 0) apply_decals(lighting.decals, tile, surface);
    vec3 radiance = surface.emissive * lighting.exposure;
    mirrored = Mirrored(vec3(0.0), vec3(0.0));
    if (USES(surface.flags, UNLIT)) {
        radiance += surface.base_color * lighting.unlit_exposure;
    } else {
        Brdf brdf = make_brdf(surface);
        if (USES(surface.flags, IMPOSTOR)) {
            brdf.base.n_dot_v *= 1.0 - surface.spread;
            brdf.base.roughness = surface.roughness = sqrt(sqrt(spread_alpha_squared(brdf.base.alpha_squared, surface.spread)));
        }
        radiance *= 1.0 - brdf.coat_albedo;
        bool has_ibl = HAS_SKY || HAS_BOUNCES || HAS_REFLECTION_PROBES || SCENE_USES(TRANSMISSION) || lighting.ibl.ambient != vec3(0.0);
        if (has_ibl || HAS_SSR || (surface.flags & MIRRORS_SCREEN) != 0) {
            radiance += indirect_light(surface, brdf, lighting, tile, given, mirrored);
        }
        LightWalk walk = walk_lights(lighting.bins, tile);
        if (USES(surface.flags, VERTEX_LIT)) {
            radiance += mix(brdf.diffuse * (1.0 - brdf.dielectric.x), surface.base_color, clamp(surface.metallic, 0.0, 1.0)) * given;
            walk.steps = 0;
        }
        FOR_EACH_LIGHT(walk, index,
            VisibleLight light = lighting.lights.at[index];
            if (may_reach(light, surface)) radiance += direct_light(surface, brdf, lighting.shadows, light);
        )
    }
    return storable(radiance);
}

vec3 shade_unfogged(Surface surface, Lighting lighting, Tile tile, vec3 given) {
    Mirrored mirrored;
    return shade_unfogged(surface, lighting, tile, given, mirrored);
}

// What reaches the eye of that, from an opaque surface.
vec3 shade(inout Surface surface, Lighting lighting, uvec2 pixel, Tile tile, vec3 given, out Mirrored mirrored) {
    vec3 radiance = shade_unfogged(surface, lighting, tile, given, mirrored);
    if (!HAS_HAZE) return radiance;
    Haze haze = haze_before(lighting.fog, pixel, surface.position, surface.to_eye);
    mirrored = Mirrored(mirrored.fraction * haze.kept, mirrored.light * haze.kept);
    return storable(radiance * haze.kept + haze.added);
}
