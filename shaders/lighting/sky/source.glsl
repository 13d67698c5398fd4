// Every kind of sky, as radiance by direction. Each is in a unit of its own, chosen to fit half floats.

#include "common/bindings.glsl"

EXPORT uint SKY_PANORAMA = 0u;
EXPORT uint SKY_CUBE = 1u;
EXPORT uint SKY_STUDIO = 2u;
EXPORT uint SKY_DAYLIGHT = 3u;
EXPORT uint SKY_ATMOSPHERE = 4u;

struct SkySource {
    uint kind;
    uint image;
    uint sampler_index;
    float texels_per_radian;
    // Towards the sun.
    vec3 sun;
};

// A soft-edged rectangle about `centre`, with these half sizes as tangents.
float soft_box(vec3 direction, vec3 centre, vec2 half_size) {
    centre = normalize(centre);
    vec3 right = normalize(cross(centre, vec3(0.0, 1.0, 0.0)));
    vec3 local = direction * mat3(right, cross(right, centre), centre);
    vec2 inside = 1.0 - smoothstep(0.85, 1.15, abs(local.xy) / (half_size * max(local.z, 1e-3)));
    return inside.x * inside.y;
}

// A key light to the left, a fill to the right, and a strip above and behind, in a room that darkens downwards.
vec3 studio(vec3 direction) {
    float room = mix(0.1, 0.5, smoothstep(-0.7, 1.0, direction.y)) * mix(0.7, 1.15, smoothstep(-0.9, 0.6, direction.z));
    return room * vec3(0.96, 1.0, 1.06)
        + soft_box(direction, vec3(-1.0, 1.1, 1.2), vec2(0.38, 0.3)) * vec3(5.4, 5.2, 4.9)
        + soft_box(direction, vec3(1.5, 0.4, 0.7), vec2(0.2, 0.45)) * vec3(2.2, 2.3, 2.5)
        + soft_box(direction, vec3(0.4, 1.3, -1.0), vec2(0.6, 0.12)) * 5.0;
}

// How many times thicker the air is along a ray with this height than straight up: Rozenberg, 1966.
float air_mass(float height) {
    height = max(height, 0.0);
    return 1.0 / (height + 0.025 * exp(-11.0 * height));
}

// For a sun of one lux, without its disc: the sun is a light of its own. Single scattering in a flat atmosphere has a
// closed form; light that scatters again is added as an even glow, and the ground reflects both.
vec3 daylight(vec3 direction, vec3 sun) {
    const vec3 AIR = vec3(0.046, 0.108, 0.265), OZONE = vec3(0.012, 0.02, 0.001);
    const float HAZE = 0.03, FORWARD = 0.76, GROUND = 0.18;
    const vec3 DEPTH = AIR + HAZE;
    float to_sun = air_mass(sun.y), to_sky = air_mass(direction.y), cosine = dot(direction, sun);
    // Light reaches the upper air by a shorter path than a flat atmosphere has.
    vec3 lit = exp(-DEPTH * to_sun * 0.35), seen = exp(-DEPTH * to_sky);
    float apart = to_sky - to_sun * 0.35;
    vec3 scattered = abs(apart) > 1e-2 ? to_sky * (lit - seen) / apart : to_sky * DEPTH * lit;

    float air_phase = 3.0 / (16.0 * PI) * (1.0 + cosine * cosine);
    float haze_phase = (1.0 - FORWARD * FORWARD) / (4.0 * PI * pow(1.0 + FORWARD * (FORWARD - 2.0 * cosine), 1.5));
    vec3 glow = vec3(0.035, 0.05, 0.075) * (0.08 + max(sun.y, 0.0));
    vec3 sky = scattered * (AIR * air_phase + HAZE * haze_phase) / DEPTH * exp(-OZONE * to_sun) * 1.3 + glow * (1.0 - seen) * 1.6;
    vec3 ground = GROUND * (exp(-DEPTH * to_sun) * max(sun.y, 0.0) / PI + glow);
    return mix(ground, sky, exp(18.0 * min(direction.y, 0.0))) * exp(30.0 * min(sun.y, 0.0));
}

// The place in the table of a physical sky. It is finest towards the sun, and at the horizon.
vec2 sky_view_place(vec3 direction, vec3 sun) {
    float elevation = atan(direction.y, length(direction.xz)) * (2.0 / PI);
    float aside = distance(safe_normalize(direction * vec3(1.0, 0.0, 1.0)), safe_normalize(sun * vec3(1.0, 0.0, 1.0)));
    return 0.5 * vec2(aside, 1.0 + sign(elevation) * sqrt(abs(elevation)));
}

// Images are averaged over about `radians`.
vec3 sky_radiance(SkySource sky, vec3 direction, float radians) {
    if (sky.kind == SKY_STUDIO) return studio(direction);
    if (sky.kind == SKY_DAYLIGHT) return daylight(direction, sky.sun);
    if (sky.kind == SKY_ATMOSPHERE) return sample_flat(sky.image, sky.sampler_index, sky_view_place(direction, sky.sun), 0.0).rgb;
    float level = log2(max(radians * sky.texels_per_radian, 1.0));
    if (sky.kind == SKY_CUBE) return sample_cube(sky.image, sky.sampler_index, direction, level);
    float around = direction.xz == vec2(0.0) ? 0.0 : atan(direction.z, direction.x);
    vec2 uv = vec2(0.5 + around / (2.0 * PI), atan(length(direction.xz), direction.y) / PI);
    return sample_flat(sky.image, sky.sampler_index, uv, level).rgb;
}
