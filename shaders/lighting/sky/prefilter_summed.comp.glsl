#version 460
// Convolves the sky with a wide GGX lobe seen head on, or with the cosine, by summing every texel of a small mip level.

#include "lighting/sky/cube.glsl"

PARAMS {
    Texture sky;
    Storage level;
    uint sky_size;
    uint size;
    // Zero for the cosine.
    float alpha;
} params;

void main() {
    ivec3 texel = own_texel(params.size);
    vec3 normal = normalize(on_cube(texel.z, vec2(texel.xy) + 0.5, params.size));
    vec4 sum = vec4(0.0);
    int side = int(params.sky_size);
    for (int row = 0; row < 6 * side; row++) {
        for (int column = 0; column < side; column++) {
            ivec3 from = ivec3(column, row % side, row / side);
            vec3 point = on_cube(from.z, vec2(from.xy) + 0.5, params.sky_size);
            float cosine = max(dot(normal, normalize(point)), 0.0), alpha_squared = params.alpha * params.alpha;
            float spread = mix(1.0, alpha_squared, 0.5 + 0.5 * cosine);
            float weight = params.alpha > 0.0 ? unmasked(cosine, alpha_squared) / (spread * spread) : cosine;
            sum += vec4(fetch_face(params.sky, from), 1.0) * (weight * solid_angle(point));
        }
    }
    store_face(params.level, texel, sum.rgb / sum.a);
}
