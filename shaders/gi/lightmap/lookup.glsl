// Reads a lightmap. Before its texels come their scale, their numbers across and down, and the sides that it has.
//
// A texel has four words: its light, with a shared exponent; in bytes, how that changes as the normal leans and the
// share of it that is direct; and two lines along which walls stand on the surface. A texel does not count behind those,
// so light does not leak under a wall however thin it is.

#include "shading/hit.glsl"

EXPORT uint LIGHTMAP_HEADER = 4u;

// In texels. A wall is the angle of its normal and its distance, as half floats.
float wall_clearance(uint wall, vec2 offset) {
    vec2 line = unpackHalf2x16(wall);
    return line.y - dot(vec2(cos(line.x), sin(line.x)), offset);
}

vec3 unpack_light(uint word) {
    return vec3(uvec3(word) >> uvec3(0, 9, 18) & 511) * uintBitsToFloat((word >> 27) + 103 << 23);
}

// The mean of the texels over a pixel that covers many. Charts have no gutters for mip levels, so it takes 16 taps, none
// outside the triangle. `steps` are those of the second and third weight to the next pixels.
vec3 minified_light(IN(uint) geometry, uint first, uvec2 size, mat3x2 corners, vec3 weights, mat2 steps) {
    vec3 sum = vec3(0.0);
    for (uint tap = 0; tap < 16; tap++) {
        // A lattice in which no two share a row or a column.
        vec2 shift = steps * ((vec2(tap, tap * 5 % 16) - 7.5) * (1.25 / 16.0));
        vec3 own = max(weights + vec3(-shift.x - shift.y, shift), 0.0);
        uvec2 texel = min(whole(max(corners * own / (own.x + own.y + own.z) + 0.5, 0.0)), size - 1);
        sum += unpack_light(geometry.at[first + 4 * (texel.y * size.x + texel.x)]);
    }
    return sum / 16.0;
}

// `baked_normal` is the surface's before any map.
void read_lightmap(GpuSceneBuffers scene, Hit hit, bool is_back, vec3 baked_normal, inout Surface it) {
#define WORD(index) scene.geometry.at[hit.instance.lightmap + (index)]
    uvec2 size = uvec2(WORD(-3), WORD(-2));
    mat3x2 corners = hit_uvs(scene, hit, hit.mesh.uv_sets - 1);
    vec2 at = clamp(corners * hit.weights, vec2(0.0), vec2(size - 1));
    uvec2 first = min(uvec2(at), size - 2);
    uint rows = is_back && WORD(-1) == 2 ? size.y : 0;
    vec4 light = vec4(0.0), lean = vec4(0.0);
    [[unroll]] for (uint corner = 0; corner < 4; corner++) {
        uvec2 texel = first + uvec2(corner & 1, corner >> 1);
        uint index = 4 * ((rows + texel.y) * size.x + texel.x), word = WORD(index);
        vec2 offset = at - vec2(texel), shares = 1.0 - abs(offset);
        float weight = shares.x * shares.y * clamp(40.0 * min(wall_clearance(WORD(index + 2), offset), wall_clearance(WORD(index + 3), offset)), 1e-6, 1.0);
        vec3 own = unpack_light(word) * weight;
        light += vec4(own, weight);
        lean += unpackSnorm4x8(WORD(index + 1)) * (luminance(own) + 1e-20);
    }
    lean /= luminance(light.rgb) + 4e-20;
    mat2 steps = transpose(mat2x3(hit.gradient_1, hit.gradient_2)) * it.footprint, gradients = mat2(corners[1] - corners[0], corners[2] - corners[0]) * steps;
    float minified = clamp(max(length(gradients[0]), length(gradients[1])) - 1.25, 0.0, 1.0);
    if (minified > 0.0) light.rgb = mix(light.rgb, light.a * minified_light(scene.geometry, hit.instance.lightmap + 4 * rows * size.x, size, corners, hit.weights, steps), minified);
    // It is exact for even light, and for light from one direction.
    float steepness = 4.0 * length(lean.xyz);
    float gain = 1.0 + steepness * dot(safe_normalize(hit.axes * lean.xyz), it.normal - baked_normal) - min(steepness, 1.0) * (1.0 - dot(it.normal, baked_normal));
    it.baked = vec4(light.rgb * (uintBitsToFloat(WORD(-4)) * max(gain, 0.0) / light.a), 1.0);
    it.baked_direct = lean.w;
    it.flags &= ~VERTEX_LIT;
#undef WORD
}
