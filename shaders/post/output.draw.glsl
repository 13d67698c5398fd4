#version 460
// Adds bloom, exposes, tone maps and grades, and encodes for the target. Its specialisation constant says which.

#include "common/flags.glsl"
#include "common/fullscreen.glsl"
#include "post/tone_map.glsl"
#include "gpu_scene/material.glsl"

EXPORT uint OUTPUT_BLOOM = 0x1u;
EXPORT uint OUTPUT_EXPOSURE = 0x2u;
EXPORT uint OUTPUT_TONE = 0x4u;
EXPORT uint OUTPUT_GRADING = 0x8u;
// The colour is divided by alpha first; and if so, multiplied by it again last.
EXPORT uint OUTPUT_STRAIGHT = 0x10u;
EXPORT uint OUTPUT_PREMULTIPLIED = 0x20u;
EXPORT uint OUTPUT_SRGB = 0x40u;
EXPORT uint OUTPUT_DITHER = 0x80u;

TARGET(SCREEN, NONE, 1, Replace)
TARGET(R16G16B16A16_SFLOAT, NONE, 1, Replace)
TARGET(R16G16B16A16_SFLOAT, NONE, 1, Over)
TARGET(R16G16B16A16_SFLOAT, NONE, 1, Add)
TARGET(R16G16B16A16_SFLOAT, NONE, 1, Multiply)

PARAMS {
    Texture color;
    // Of `color` in the target.
    uvec2 corner;
    uvec2 size;
    Texture bloom;
    float bloom_share;
    IN(uint) exposure_scale;
    uint tone;
    Map grading;
    uint sampler_index;
} params;

#ifdef FRAGMENT
layout(location = 0) out vec4 result;

vec3 grade(vec3 color) {
    float side = params.grading.size.y;
    vec3 at = to_srgb(color) * (side - 1.0) + 0.5;
    if (params.grading.shape == SHAPE_VOLUME) return textureLod(sampler3D(volume_textures[params.grading.image], samplers[params.sampler_index]), at / side, 0.0).rgb;
    float square = min(floor(at.z - 0.5), side - 2.0);
    vec2 uv = vec2(square * side + at.x, at.y) / params.grading.size;
    vec3 below = sample_flat(params.grading.image, params.sampler_index, uv, 0.0).rgb;
    return mix(below, sample_flat(params.grading.image, params.sampler_index, uv + vec2(1.0 / side, 0.0), 0.0).rgb, at.z - 0.5 - square);
}

void main() {
    uvec2 pixel = whole(gl_FragCoord.xy) - params.corner;
    // Added layers may have overflowed to infinity.
    result = min(fetch(params.color, min(pixel, params.size - 1), 0), 65504.0);
    if (SCENE_USES(OUTPUT_BLOOM)) result = mix(result, sample_flat(params.bloom.index, params.sampler_index, (vec2(pixel) + 0.5) / vec2(params.size), 0.0), params.bloom_share);
    if (SCENE_USES(OUTPUT_EXPOSURE)) result.rgb *= uintBitsToFloat(params.exposure_scale.at[0]);
    if (SCENE_USES(OUTPUT_STRAIGHT) && result.a > 0.0) result.rgb *= 1.0 / result.a;
    if (SCENE_USES(OUTPUT_TONE)) result.rgb = tone_map(result.rgb, params.tone);
    if (SCENE_USES(OUTPUT_GRADING)) result.rgb = grade(result.rgb) * params.grading.scale;
    if (SCENE_USES(OUTPUT_PREMULTIPLIED)) result.rgb *= result.a;
    if (SCENE_USES(OUTPUT_SRGB)) result.rgb = to_srgb(result.rgb);
    // Under half a code either way: it breaks up bands, and leaves exact codes such as black alone.
    if (SCENE_USES(OUTPUT_DITHER)) result.rgb += (gradient_noise(gl_FragCoord.xy) - 0.5) * (0.9 / 255.0);
}
#endif
