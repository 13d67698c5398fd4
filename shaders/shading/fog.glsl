// What the air does to light on its way to the eye: fog, and aerial perspective.

#include "common/spline.glsl"
#include "lighting/atmosphere/aerial.glsl"
#include "lighting/fog/layer.glsl"
#include "lighting/fog/volume.glsl"
#include "lighting/light/bins.glsl"

SWITCH(HAS_FOG);
// Fog is lit, or there are volumes of it.
SWITCH(HAS_VOLUMETRIC_FOG);
#define HAS_HAZE (HAS_FOG || HAS_VOLUMETRIC_FOG || HAS_AERIAL_PERSPECTIVE)

struct Fog {
    FogLayer layer;
    Aerial aerial;
    // These three are stand-ins unless fog is volumetric. A froxel has the light that fog adds up to its far side, and its opacity.
    LightBins bins;
    IN(FogVolume) volumes;
    Texture froxels;
    uint sampler_index;
    vec2 pixel_share;
    vec3 eye;
    uint layers;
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
    float depth = HAS_FOG ? optical_depth(fog.layer, position, to_eye) : 0.0, span = -dot(position, to_eye);
    if (!HAS_VOLUMETRIC_FOG) return Haze(HAS_FOG ? fog.layer.color * (1.0 - exp(-depth)) : vec3(0.0), vec3(exp(-depth)));
    // Each pixel has its own opacity, so thin layers and edges are sharp. The froxels only say how bright the fog is.
    LightWalk walk = walk_lights(fog.bins, Tile(pixel / TILE_SIZE, true));
    FOR_EACH_LIGHT(walk, index,
        FogVolume it = fog.volumes.at[index];
        Chord chord = chord_through(it, fog.eye, span < 2e5 ? position + to_eye * span : vec3(0.0), -to_eye, vec2(0.0, span));
        if ((it.layers & fog.layers) != 0 && chord.span.x < chord.span.y) depth += optical_depth(it, chord, 8);
    )

    // A cubic B-spline across the picture, by four linear taps: Sigg and Hadwiger, GPU Gems 2, chapter 20.
    vec2 size = vec2(textureSize(volume_textures[fog.froxels.index], 0).xy), at = (vec2(pixel) + 0.5) * fog.pixel_share * size - 0.5;
    vec4 across = spline_weights(fract(at.x)), down = spline_weights(fract(at.y)), froxel = vec4(0.0);
    vec4 weights = vec4(across.xz + across.yw, down.xz + down.yw);
    vec4 places = (floor(at).xxyy + vec4(-0.5, 1.5, -0.5, 1.5) + vec4(across.yw, down.yw) / weights) / size.xxyy;
    float slice = (slice_at(span) + 0.5) / float(FOG_SLICES);
    [[unroll]] for (uint tap = 0; tap < 4; tap++) {
        vec3 place = vec3(places[tap % 2], places[2 + tap / 2], slice);
        froxel += textureLod(sampler3D(volume_textures[fog.froxels.index], samplers[fog.sampler_index]), place, 0.0) * (weights[tap % 2] * weights[2 + tap / 2]);
    }
    // Where their lines of sight have yet to reach a layer, it is as bright as it is further on.
    float opacity = depth < 0.01 ? depth : 1.0 - exp(-depth), lacking = max(0.5 * opacity - froxel.a, 0.0);
    if (lacking > 0.0) {
        vec4 further = textureLod(sampler3D(volume_textures[fog.froxels.index], samplers[fog.sampler_index]), vec3((at + 0.5) / size, slice + 4.0 / float(FOG_SLICES)), 0.0);
        froxel += further * min(lacking / max(further.a, 1e-7), 1.0);
    }
    return Haze(froxel.rgb * (opacity / max(froxel.a, 1e-7)), vec3(1.0 - opacity));
}

// Between the eye and a point that shows in a pixel. Fog is taken to lie before the rest of the air.
Haze haze_before(Fog fog, uvec2 pixel, vec3 position, vec3 to_eye) {
    Haze near = fog_before(fog, pixel, position, to_eye);
    if (!HAS_AERIAL_PERSPECTIVE) return near;
    Haze far = aerial_perspective(fog.aerial, position, to_eye);
    return Haze(near.added + near.kept * far.added, near.kept * far.kept);
}
