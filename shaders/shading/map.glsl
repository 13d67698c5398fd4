// Reads a material's textures.

#include "gpu_scene/material.glsl"

#define SAMPLE_MAP(kind, images, map, where, level) \
    textureLod(nonuniformEXT(kind(images[nonuniformEXT(map.image)], samplers[nonuniformEXT(map.sampler_index)])), where, level)

// Whether samplers filter anisotropically.
layout(constant_id = 4) const bool HAS_ANISOTROPY = false;

// Anisotropic filtering. Where samplers lack it, this averages taps along the longer axis of the pixel's footprint, at the
// mip level of the shorter one.
vec4 filter_map(Map map, vec2 uv, mat2 gradients) {
    if (HAS_ANISOTROPY) {
        vec4 texel = textureGrad(nonuniformEXT(sampler2D(textures[nonuniformEXT(map.image)], samplers[nonuniformEXT(map.sampler_index)])), uv, gradients[0], gradients[1]);
        return vec4(texel.rgb * map.scale, texel.a);
    }
    vec2 lengths = vec2(length(gradients[0] * map.size), length(gradients[1] * map.size));
    float longer = max(lengths.x, lengths.y), shorter = min(lengths.x, lengths.y);
    float taps = max(floor(min(longer / max(shorter, 1.0) + 0.75, float(map.most_taps))), 1.0), fraction = 1.0 / taps;
    float level = log2(max(max(longer * fraction, shorter), 1e-6));
    vec2 step = (lengths.x > lengths.y ? gradients[0] : gradients[1]) * fraction;
    uv -= step * (0.5 * (taps - 1.0));
    vec4 sum = vec4(0.0);
    float tap = 0.0;
    do {
        sum += SAMPLE_MAP(sampler2D, textures, map, uv, level);
        uv += step;
    } while (++tap < taps);
    return vec4(sum.rgb * map.scale, sum.a) * fraction;
}

// The code 128 means no tilt, so that a flat map is the same as none. A map of two channels has no z.
vec3 unpack_normal(vec4 texel, float scale) {
    vec2 tilt = (texel.xy * 255.0 - 128.0) / 127.0;
    return vec3(tilt * scale, texel.z > 0.0 ? texel.z * 2.0 - 1.0 : sqrt(max(1.0 - dot(tilt, tilt), 0.0)));
}
