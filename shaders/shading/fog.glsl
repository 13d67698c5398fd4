// What the air does to light on its way to the eye: fog, and aerial perspective.

#include "common/spline.glsl"
#include "lighting/atmosphere/aerial.glsl"
#include "lighting/fog/layer.glsl"

SWITCH(HAS_FOG);
// Fog is lit, or there are volumes of it.
SWITCH(HAS_VOLUMETRIC_FOG);
#define HAS_HAZE (HAS_FOG || HAS_VOLUMETRIC_FOG || HAS_AERIAL_PERSPECTIVE)

struct Fog {
    FogLayer layer;
    Aerial aerial;
    // A stand-in unless fog is volumetric. For each froxel: the light that fog adds up to its far side, and the share that
    // it lets through.
    Texture froxels;
    uint sampler_index;
    vec2 pixel_share;
};

// The first is at the eye, and has no depth.
EXPORT uint FOG_SLICES = 64u;

// Slices thicken with distance, by an eighth at 16 metres, and the last ends at 100 km.
const float SLICE_POWER = 0.3, LAST_SLICE = 0.961;

float slice_end(float slice) {
    return 2.0 * (pow(1.0 - slice * (LAST_SLICE / float(FOG_SLICES - 1)), -1.0 / SLICE_POWER) - 1.0);
}

float slice_at(float depth) {
    return (1.0 - pow(1.0 + 0.5 * max(depth, 0.0), -SLICE_POWER)) * (float(FOG_SLICES - 1) / LAST_SLICE);
}

// Without aerial perspective, which the sky has already.
Haze fog_before(Fog fog, uvec2 pixel, vec3 position, vec3 to_eye) {
    if (!HAS_VOLUMETRIC_FOG) {
        float clear = HAS_FOG ? exp(-optical_depth(fog.layer, position, to_eye)) : 1.0;
        return Haze(HAS_FOG ? fog.layer.color * (1.0 - clear) : vec3(0.0), vec3(clear));
    }
    // A cubic B-spline across the picture, by four linear taps: Sigg and Hadwiger, GPU Gems 2, chapter 20.
    vec2 size = vec2(textureSize(volume_textures[fog.froxels.index], 0).xy), at = (vec2(pixel) + 0.5) * fog.pixel_share * size - 0.5;
    vec4 across = spline_weights(fract(at.x)), down = spline_weights(fract(at.y)), froxel = vec4(0.0);
    vec4 weights = vec4(across.xz + across.yw, down.xz + down.yw);
    vec4 places = (floor(at).xxyy + vec4(-0.5, 1.5, -0.5, 1.5) + vec4(across.yw, down.yw) / weights) / size.xxyy;
    float slice = (slice_at(-dot(position, to_eye)) + 0.5) / float(FOG_SLICES);
    [[unroll]] for (uint tap = 0; tap < 4; tap++) {
        vec3 place = vec3(places[tap % 2], places[2 + tap / 2], slice);
        froxel += textureLod(sampler3D(volume_textures[fog.froxels.index], samplers[fog.sampler_index]), place, 0.0) * (weights[tap % 2] * weights[2 + tap / 2]);
    }
    return Haze(froxel.rgb, vec3(froxel.a));
}

// Between the eye and a point that shows in a pixel. Fog is taken to lie before the rest of the air.
Haze haze_before(Fog fog, uvec2 pixel, vec3 position, vec3 to_eye) {
    Haze near = fog_before(fog, pixel, position, to_eye);
    if (!HAS_AERIAL_PERSPECTIVE) return near;
    Haze far = aerial_perspective(fog.aerial, position, to_eye);
    return Haze(near.added + near.kept * far.added, near.kept * far.kept);
}
