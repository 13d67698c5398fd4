// Shuffled and scrambled Sobol points, a pair at a time: Burley, "Practical Hash-based Owen Scrambling", 2020.

#include "common/bindings.glsl"

struct Random {
    uint index;
    uint seed;
};

// Wellons's "lowbias32".
uint hash(uint value) {
    value = (value ^ value >> 16) * 0x7feb352du;
    value = (value ^ value >> 15) * 0x846ca68bu;
    return value ^ value >> 16;
}

float to_share(uint bits) {
    return float(int(bits >> 8)) / 16777216.0;
}

// Each bit is flipped by those below it: Laine and Karras, 2011.
uint scramble(uint bits, uint seed) {
    bits += seed;
    bits ^= bits * 0x6c50b47cu;
    bits ^= bits * 0xb82f1e52u;
    bits ^= bits * 0xc7afe638u;
    return bits ^ bits * 0x8d22f6e6u;
}

// Pairs of different numbers are independent.
vec2 draw(Random it, uint pair) {
    uint seed = hash(it.seed + pair * 0x9e3779b9u), index = bitfieldReverse(scramble(bitfieldReverse(it.index), seed));
    // The second dimension's matrix is Pascal's triangle.
    uint second = index ^ index >> 16;
    second ^= (second & 0xff00ff00u) >> 8;
    second ^= (second & 0xf0f0f0f0u) >> 4;
    second ^= (second & 0xccccccccu) >> 2;
    second ^= (second & 0xaaaaaaaau) >> 1;
    return vec2(to_share(bitfieldReverse(scramble(index, hash(seed + 1)))), to_share(bitfieldReverse(scramble(second, hash(seed + 2)))));
}

vec2 on_circle(float fraction) {
    return vec2(cos(2.0 * PI * fraction), sin(2.0 * PI * fraction));
}

// In proportion to the cosine, about +Z.
vec3 cosine_direction(vec2 randoms) {
    return vec3(on_circle(randoms.x) * sqrt(randoms.y), sqrt(1.0 - randoms.y));
}

// A facet of GGX that the eye sees: Dupuy and Benyoub, "Sampling Visible GGX Normals with Spherical Caps", 2023.
vec3 sample_vndf(mat3 frame, vec2 alphas, vec3 to_eye, vec2 randoms) {
    vec3 eye = normalize(to_eye * frame * vec3(alphas, 1.0));
    float height = (1.0 - randoms.y) * (1.0 + eye.z) - eye.z;
    return frame * safe_normalize((vec3(on_circle(randoms.x) * sqrt(max(1.0 - height * height, 0.0)), height) + eye) * vec3(alphas, 1.0));
}

// Equal areas of the square are equal angles. The second share goes up.
vec3 sphere_direction(vec2 randoms) {
    float height = 2.0 * randoms.y - 1.0;
    return vec3(on_circle(randoms.x) * sqrt(max(1.0 - height * height, 0.0)), height).xzy;
}
