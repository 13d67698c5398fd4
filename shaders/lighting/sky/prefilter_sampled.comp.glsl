#version 460
// Convolves the sky with a narrow GGX lobe seen head on. Each sample reads a mip level as wide as the gap to the next
// sample, so a sun cannot fall between them: Krivanek and Colbert, "Real-time Shading with Filtered Importance
// Sampling", 2008.

#include "lighting/sky/cube.glsl"

PARAMS {
    Texture sky;
    Storage level;
    uint sampler_index;
    uint sky_size;
    uint size;
    uint samples;
    float alpha;
} params;

void main() {
    ivec3 texel = own_texel(params.size);
    vec3 normal = normalize(on_cube(texel.z, vec2(texel.xy) + 0.5, params.size));
    vec3 right = normalize(cross(normal, abs(normal.y) < 0.99 ? vec3(0.0, 1.0, 0.0) : vec3(1.0, 0.0, 0.0)));
    mat3 frame = mat3(right, cross(normal, right), normal);
    float alpha_squared = params.alpha * params.alpha;
    // Gaps grow in proportion to the distance from the middle. In proportion to GGX they would grow faster, and leave a
    // sun's halo in blotches.
    float growth = params.alpha > 0.0 ? log(1.0 + 1.0 / alpha_squared) / float(params.samples) : 0.0;
    float texels = 6.0 * float(params.sky_size * params.sky_size);

    vec4 sum = vec4(0.0);
    for (uint index = 0; index < params.samples; index++) {
        // A Fibonacci spiral, over the half vectors whose reflection lies above the horizon.
        float spread = exp((float(index) + 0.5) * growth), turn = 2.0 * PI * fract(float(index) * 0.618034);
        float tangent_squared = alpha_squared * (spread - 1.0), cosine_squared = 1.0 / (1.0 + tangent_squared);
        vec3 light = vec3(2.0 * sqrt(tangent_squared) * cosine_squared * vec2(cos(turn), sin(turn)), 2.0 * cosine_squared - 1.0);
        // The share of the sphere that the sample stands for.
        float covered = alpha_squared * spread * growth * cosine_squared * cosine_squared;
        float level = 0.5 * log2(max(covered * texels, 1e-8)) + 0.75;
        sum += vec4(sample_cube(params.sky.index, params.sampler_index, frame * light, level), 1.0) * (unmasked(light.z, alpha_squared) / spread);
    }
    store_face(params.level, texel, sum.rgb / sum.a);
}
