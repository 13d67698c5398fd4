// IBL: the light from afar, as shading reads it. All that comes out is exposed.

#include "common/flags.glsl"
#include "lighting/sky/source.glsl"

SWITCH(HAS_SKY);

// Level l of the blurred cube has the roughness (l / (SKY_LEVELS - 1)) ^ (SKY_CURVE_TENTHS / 10).
EXPORT uint SKY_LEVELS = 6u;
EXPORT uint SKY_CURVE_TENTHS = 14u;

struct Ibl {
    vec3 ambient;
    // From the sky's own unit to exposed radiance.
    vec3 scale;
    // Published cubes: convolved with GGX, and with the cosine.
    uint blurred;
    uint mean;
    uint sampler_index;
};

struct Backdrop {
    // Premultiplied.
    vec4 color;
    // Zero, unless the sky shows.
    vec3 scale;
    SkySource sky;
};

// Between two levels it leans to the sharper, whose share keeps a highlight's tail as dim as it should be. The least roughness
// that lights need is a mirror.
float blur_level(float roughness) {
    float level = pow(roughness, 10.0 / float(SKY_CURVE_TENTHS)) * float(SKY_LEVELS - 1), below = floor(level);
    vec3 tails = vec3(below, level, below + 1.0);
    tails = max(tails * tails * (tails * tails), 0.1);
    return below + (tails.y - tails.x) / (tails.z - tails.x);
}

vec3 ibl_specular(Ibl it, vec3 direction, float roughness) {
    return HAS_SKY ? it.ambient + it.scale * sample_cube(it.blurred, it.sampler_index, direction, blur_level(roughness)) : it.ambient;
}

// Irradiance over pi.
vec3 ibl_diffuse(Ibl it, vec3 normal) {
    return HAS_SKY ? it.ambient + it.scale * sample_cube(it.mean, it.sampler_index, normal, 0.0) : it.ambient;
}

// What shows in a pixel that is `radians` wide.
vec4 background(Backdrop it, vec3 direction, float radians) {
    if (!HAS_SKY || it.scale == vec3(0.0)) return it.color;
    vec3 radiance = sky_radiance(it.sky, direction, radians);
    if (it.sky.kind == SKY_DAYLIGHT || it.sky.kind == SKY_ATMOSPHERE) {
        const float RADIUS = 0.0047;
        float covered = clamp((RADIUS - distance(direction, it.sky.sun)) / radians + 0.5, 0.0, 1.0);
        radiance *= 1.0 + 200.0 * covered * step(0.0, direction.y);
    }
    return vec4(storable(radiance * it.scale), 1.0);
}
