// The surface of a lake or a sea, as `Water::waves` defines it. All places are relative to the eye.

#include "common/bindings.glsl"

EXPORT uint WAVES = 20u;
EXPORT uint SWELLS = 6u;

struct Water {
    vec3 centre;
    // From there to its rims, and back to a square that reaches 1 each way.
    vec2 x;
    vec2 z;
    vec2 inverse_x;
    vec2 inverse_z;
    vec3 color;
    vec3 absorption;
    // The sum of the swells' amplitudes.
    float swell;
    float foam;
    float roughness;
    uint layers;
    uint tint;
};
BUFFERS(Water);

// Its angles are those at the eye.
struct Wave {
    vec2 number;
    vec2 across;
    vec2 angles;
    float amplitude;
};
BUFFERS(Wave);

// The waves of one water lie from `first` on.
struct Sea {
    IN(Wave) waves;
    uint first;
};

const float MEAN_CREST = 0.46576, BEND = 1.7;

float swell_height(Sea sea, vec2 at) {
    float sum = 0.0, earlier = 0.0;
    for (uint index = 0; index < SWELLS; index++) {
        Wave wave = sea.waves.at[sea.first + index];
        vec2 angles = at * mat2(wave.number, wave.across) + wave.angles;
        float bend = sin(angles.y);
        sum += wave.amplitude * (0.7 + 0.3 * cos(angles.y)) * (exp(sin(angles.x + BEND * (bend + earlier)) - 1.0) - MEAN_CREST);
        earlier = bend;
    }
    return sum;
}

// The slope of the waves that a pixel can show, and the variance of the slope of the rest.
vec3 wave_slope(Sea sea, vec2 at, mat2 footprint) {
    // A bend is its gradient, and then itself.
    vec3 sum = vec3(0.0), earlier = vec3(0.0);
    for (uint index = 0; index < WAVES; index++) {
        Wave wave = sea.waves.at[sea.first + index];
        vec2 angles = at * mat2(wave.number, wave.across) + wave.angles;
        float group = cos(angles.y);
        vec3 bend = vec3(wave.across * group, sin(angles.y)), phase = vec3(wave.number, angles.x) + BEND * (bend + earlier);
        float shown = clamp(1.5 - 0.5 * length(abs(wave.number * footprint) + BEND * abs(wave.across * footprint)), 0.0, 1.0);
        float steepness = wave.amplitude * (0.7 + 0.3 * group) * exp(sin(phase.z) - 1.0) * cos(phase.z);
        sum += vec3(phase.xy * (steepness * shown), 0.06 * wave.amplitude * wave.amplitude * dot(wave.number, wave.number) * (1.0 - shown * shown));
        earlier = bend;
    }
    return sum;
}

// How far along a ray, within `span`, it first crosses the surface; or a negative number. `level` is the surface's mean
// height, `fraction` scales the swells, and `side` is 1 from above and -1 from below.
float cross_surface(Sea sea, float level, float fraction, float side, vec3 start, vec3 ray, vec2 span) {
#define GAP(along) (side * (start.y + ray.y * (along) - level - fraction * swell_height(sea, start.xz + ray.xz * (along))))
    const uint STEPS = 6, REFINEMENTS = 3;
    vec2 before = vec2(span.x, GAP(span.x)), after;
    if (before.y <= 0.0) return span.x;
    uint step = 0, refined = 0;
    bool crossed = false;
    do {
        float along = crossed ? mix(before.x, after.x, before.y / (before.y - after.y)) : mix(span.x, span.y, float(++step) / float(STEPS));
        vec2 here = vec2(along, GAP(along));
        refined += uint(crossed);
        crossed = crossed || here.y <= 0.0;
        if (here.y <= 0.0) after = here;
        else before = here;
    } while (crossed ? refined < REFINEMENTS : step < STEPS);
    return crossed ? mix(before.x, after.x, before.y / (before.y - after.y)) : -1.0;
#undef GAP
}
