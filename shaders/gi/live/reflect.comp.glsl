#version 460
// SSR, with a ray through the BVH for what the screen does not show.

#include "gi/live/lobes.glsl"
#include "gi/live/radiance.glsl"
#include "gi/live/sites.glsl"
#include "lighting/ssr/reflect.glsl"

CASTS_RAYS

PARAMS {
    LiveScene live;
    RadianceCache cache;
    // See `gather.comp.glsl`.
    IN(uint) strays;
    Reflections reflections;
    uint stray_count;
    Texture visibility;
    // Diffuse light, and rough reflections.
    Texture light;
    Texture rough;
} params;

vec4 off_screen(uvec2 pixel, vec3 position, vec3 normal, vec3 direction, float roughness) {
    uint slot = fetch_uint(params.visibility, pixel).x - 1, turn = params.cache.frame;
    vec3 start = leave_pixel(params.reflections.view, position, normal, slot < params.stray_count ? uintBitsToFloat(params.strays.at[slot]) : 0.0);
    LiveRay ray = LiveRay(start + params.cache.eye, direction, fetch(params.light, pixel, 0).rgb, roughness, hash(pixel.x + (pixel.y << 16) + hash(turn)), turn, false);
    return vec4(radiance_along(params.live, params.cache, ray).rgb, min((ROUGHEST_TRACED - roughness) * 6.0, 1.0));
}

void main() {
    vec4 rough = fetch(params.rough, min(thread_pixel(), params.reflections.view.size - 1), 0);
    reflect_pixel(params.reflections, ROUGHEST_TRACED, rough.a > 0.0 ? vec4(rough.rgb, 1.0) : vec4(0.0));
}
