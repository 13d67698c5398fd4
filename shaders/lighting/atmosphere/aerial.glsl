// Aerial perspective, in closed form: the air between the eye and a point is flat, and lit as it is at the world's origin.

#include "common/flags.glsl"
#include "lighting/atmosphere/air.glsl"

SWITCH(HAS_AERIAL_PERSPECTIVE);

struct Aerial {
    // For each metre at sea level.
    vec3 rayleigh;
    float mie;
    // The inverse scale heights, and the eye's altitude, in metres.
    vec2 falloffs;
    float altitude;
    // Towards it.
    vec3 sun;
    // Exposed: the sun's illuminance above the air and under it, and the radiance at night.
    vec3 above;
    vec3 under;
    vec3 night;
    // Published. See `multiple_scattering`.
    uint scattering;
    uint sampler_index;
};

Haze aerial_perspective(Aerial it, vec3 position, vec3 to_eye) {
    float span = max(-dot(position, to_eye), 0.0);
    vec2 heights = max(it.altitude + position.y + vec2(0.0, to_eye.y * span), 0.0);
    vec2 start = heights.x * it.falloffs, rise = (heights.y - heights.x) * it.falloffs;
    mat2x3 depths = mat2x3(it.rayleigh * mean_density(start.x, rise.x), vec3(it.mie * mean_density(start.y, rise.y))) * span;
    vec3 depth = max(depths[0] + depths[1], 1e-20), kept = exp(-depth);
    depths[1] *= MIE_ALBEDO;
    vec3 even = it.above * multiple_scattering(it.scattering, it.sampler_index, it.sun.y, 1e-3 * it.altitude) + it.night;
    return Haze((depths * air_phases(-dot(to_eye, it.sun)) * it.under + (depths[0] + depths[1]) * even) * ((1.0 - kept) / depth), kept);
}
