// Fog whose density falls exponentially with height, integrated in closed form.

#include "common/bindings.glsl"

struct FogLayer {
    // Exposed.
    vec3 color;
    float density;
    // Of the eye, above the height that has that density.
    float altitude;
    float falloff;
    float start;
    vec3 albedo;
    float anisotropy;
};

// The eye gets `added`, and `kept` of the light that leaves a point.
struct Haze {
    vec3 added;
    vec3 kept;
};

// Of exp(-x), as x goes from `height` by `rise`.
float mean_density(float height, float rise) {
    return (abs(rise) > 1e-3 ? (1.0 - exp(-abs(rise))) / abs(rise) : 1.0) * exp(min(-min(height, height + rise), 40.0));
}

// Along `span` metres from a point, which is relative to the eye.
float optical_depth(FogLayer fog, vec3 position, vec3 direction, float span) {
    return fog.density * span * mean_density((fog.altitude + position.y) * fog.falloff, direction.y * span * fog.falloff);
}

// From such a point to the eye.
float optical_depth(FogLayer fog, vec3 position, vec3 to_eye) {
    return optical_depth(fog, position, to_eye, max(-dot(position, to_eye) - fog.start, 0.0));
}

// Henyey and Greenstein's. The cosine is 1 for light that goes straight on.
float phase(float anisotropy, float cosine) {
    float base = 1.0 + anisotropy * (anisotropy - 2.0 * cosine);
    return (1.0 - anisotropy * anisotropy) / (4.0 * PI * base * sqrt(base));
}
