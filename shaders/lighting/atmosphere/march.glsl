// Marches rays through the air. The program defines `scattered_before`.

#include "lighting/atmosphere/air.glsl"

// For a sun of one lux.
vec3 scattered_before(float sun_height, float altitude);

// Of the air's three parts.
vec3 densities(Air air, float altitude) {
    return vec3(exp(-max(altitude, 0.0) / air.scale_heights), max(1.0 - abs(altitude - air.ozone_layer.x) / air.ozone_layer.y, 0.0));
}

vec3 extinction(Air air, vec3 densities) {
    return air.rayleigh * densities.x + air.mie * densities.y + air.ozone * densities.z;
}

// The cosine to the zenith below which a ray meets the ground.
float horizon(Air air, float altitude) {
    return -sqrt(max(altitude, 0.0) * (altitude + 2.0 * air.radius)) / (air.radius + altitude);
}

// How far a ray goes until it meets the ground, or else leaves the air.
float ray_length(Air air, float altitude, float cosine) {
    float ahead = (air.radius + altitude) * cosine, end = cosine < horizon(air, altitude) ? 0.0 : AIR_DEPTH;
    float root = sqrt(max(ahead * ahead + (end - altitude) * (2.0 * air.radius + end + altitude), 0.0));
    return max(end == 0.0 ? -ahead - root : root - ahead, 0.0);
}

float altitude_along(Air air, float altitude, float cosine, float along) {
    float radius = air.radius + altitude, rise = along * (along + 2.0 * radius * cosine);
    return altitude + rise / (radius + sqrt(radius * radius + rise));
}

// The share of the sun's light that gets to a point.
vec3 sunlight(Air air, float altitude, float cosine) {
    const uint STEPS = 16;
    float lowest = horizon(air, altitude), seen = clamp((cosine - lowest) * 106.0 + 0.5, 0.0, 1.0);
    cosine = max(cosine, lowest);
    float whole_length = ray_length(air, altitude, cosine);
    vec3 sum = vec3(0.0);
    for (uint step = 0; step < STEPS; step++) {
        float share = (float(step) + 0.5) / float(STEPS);
        sum += densities(air, altitude_along(air, altitude, cosine, whole_length * share * share)) * share;
    }
    return exp(-extinction(air, sum) * (2.0 * whole_length / float(STEPS))) * seen;
}

// The radiance along a ray for a sun of one lux, with the ground's; and that for light which is 1 from all round.
mat2x3 march(Air air, float altitude, vec3 direction, vec3 sun, vec2 phases, uint steps) {
    float whole_length = ray_length(air, altitude, direction.y), sun_height = sun.y;
    mat2x3 sums = mat2x3(0.0);
    vec3 kept = vec3(1.0);
    for (uint step = 0; step < steps; step++) {
        float share = (float(step) + 0.5) / float(steps), along = whole_length * share * share, height = altitude_along(air, altitude, direction.y, along);
        sun_height = dot(vec3(0.0, air.radius + altitude, 0.0) + direction * along, sun) / (air.radius + height);
        vec3 there = densities(air, height), lost = max(extinction(air, there), 1e-12), through = exp(-lost * (2.0 * share * whole_length / float(steps)));
        mat2x3 scattering = mat2x3(air.rayleigh * there.x, vec3(air.mie * MIE_ALBEDO * there.y));
        vec3 weight = kept * (1.0 - through) / lost, both = scattering[0] + scattering[1];
        sums += mat2x3(weight * (scattering * phases * sunlight(air, height, sun_height) + both * scattered_before(sun_height, height)), weight * both);
        kept *= through;
    }
    if (direction.y < horizon(air, altitude)) sums[0] += kept * air.ground * sunlight(air, 0.0, sun_height) * (max(sun_height, 0.0) / PI);
    return sums;
}
