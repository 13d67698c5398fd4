// The air of a planet, after Hillaire, "A Scalable and Production Ready Sky and Atmosphere Rendering Technique", 2020.
// Lengths are in kilometres, and points are relative to the planet's middle.

#include "lighting/fog/layer.glsl"

// See `Extinction` in the engine.
struct Air {
    vec3 rayleigh;
    float mie;
    vec3 ozone;
    float radius;
    vec2 scale_heights;
    vec2 ozone_layer;
    float altitude;
    vec3 ground;
};

const float MIE_ALBEDO = 0.9, MIE_ANISOTROPY = 0.76, AIR_DEPTH = 100.0;
// The tables hold radiance for a sun of so many lux, so that twilight fits in half floats.
EXPORT uint TABLE_LUX = 1024u;
// Of the table of multiple scattering.
EXPORT uint SCATTERING_SIZE = 32u;

// Rayleigh's and Mie's.
vec2 air_phases(float cosine) {
    return vec2(3.0 / (16.0 * PI) * (1.0 + cosine * cosine), phase(MIE_ANISOTROPY, cosine));
}

// The light that has scattered before, as its mean over all directions. It is tabled by the height of the sun, finest
// at the horizon, and by that above the ground.
vec3 multiple_scattering(uint table, uint sampler_index, float sun_height, float altitude) {
    vec2 uv = vec2(0.5 + 0.5 * sign(sun_height) * sqrt(abs(sun_height)), sqrt(max(altitude, 0.0) / AIR_DEPTH));
    return sample_flat(table, sampler_index, uv, 0.0).rgb / float(TABLE_LUX);
}
