// Fog whose density falls exponentially with height, integrated in closed form.

#include "common/flags.glsl"

SWITCH(HAS_FOG);

struct Fog {
    // Exposed.
    vec3 color;
    float density;
    // Of the eye, above the height that has that density.
    float altitude;
    float falloff;
    float start;
};

// The share of light that gets from a point to the eye.
float fog_transmittance(Fog fog, vec3 position, vec3 to_eye) {
    if (!HAS_FOG) return 1.0;
    float depth = -dot(position, to_eye), span = max(depth - fog.start, 0.0);
    float far = (fog.altitude + position.y) * fog.falloff, rise = to_eye.y * span * fog.falloff;
    float mean = abs(rise) > 1e-3 ? (1.0 - exp(-abs(rise))) / abs(rise) : 1.0;
    return exp(-fog.density * span * mean * exp(min(-min(far, far + rise), 40.0)));
}
