// Makes up for what a map's mips lose: a mask's coverage, and the spread of a normal map's normals, which is roughness.
// The host measures both for each level: see `MipSamples`.

#include "gpu_scene/records.glsl"
#include "shading/map.glsl"

// That whose texels are as large as the footprint, however it is filtered.
float footprint_level(Map map, mat2 gradients) {
    vec2 across = gradients[0] * map.size, down = gradients[1] * map.size;
    return min(0.25 * log2(max(dot(across, across), 1.0) * max(dot(down, down), 1.0)), float(MINIFIED_LEVELS) - 1.01);
}

vec2 minified_entry(IN(uint) parameters, Map map, float level) {
    uint first = map.minified + uint(level);
    return mix(unpackHalf2x16(parameters.at[first]), unpackHalf2x16(parameters.at[first + 1]), fract(level));
}

// The filtered alpha of a mask, so changed that as much of it passes the alpha test as from near.
float keep_coverage(GpuSceneBuffers scene, Map map, vec2 uv, mat2 gradients, float alpha) {
    if (map.minified == NONE || abs(alpha - 0.5) > 0.498) return alpha;
    float level = footprint_level(map, gradients);
    vec2 entry = minified_entry(scene.parameters, map, level);
    // The R2 sequence, over cells of about a pixel that stay on the surface.
    uvec2 cell = uvec2(ivec2(floor(uv * map.size * exp2(-floor(level)))));
    float dither = float(cell.x * 0xC13FA9A9u + cell.y * 0x91E10DA5u) / 4294967296.0;
    return alpha + entry.x + entry.y * (dither - 0.5);
}

// The mean square of the tilt that filtering took from a normal map's texel.
float lost_variance(IN(uint) parameters, Map map, mat2 gradients, vec4 texel) {
    if (map.minified == NONE) return 0.0;
    vec2 entry = minified_entry(parameters, map, footprint_level(map, gradients));
    vec3 normal = unpack_normal(texel, 1.0);
    // Eight bits give the length only roughly, so the whole map's mean bounds it.
    float mean = entry.x / 256.0;
    return mix(mean, clamp(1.0 - dot(normal, normal), 0.0, 4.0 * mean), entry.y);
}

// Variances add to the square of GGX's alpha.
float roughened(float roughness, float variance) {
    float alpha = roughness * roughness;
    return variance > 0.0 ? sqrt(sqrt(min(alpha * alpha + variance, 1.0))) : roughness;
}
