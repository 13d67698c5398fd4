// The bindless set, and the small functions that all programs share.

#include "common/params.glsl"

struct Texture { uint index; };
struct Storage { uint index; };

layout(set = 0, binding = 0) uniform texture2D textures[];
layout(set = 0, binding = 0) uniform utexture2D uint_textures[];
layout(set = 0, binding = 0) uniform texture2DMS sampled_textures[];
layout(set = 0, binding = 0) uniform utexture2DMS sampled_uint_textures[];
layout(set = 0, binding = 0) uniform texture2DArray array_textures[];
layout(set = 0, binding = 0) uniform textureCube cube_textures[];
layout(set = 0, binding = 0) uniform texture3D volume_textures[];
layout(set = 0, binding = 1) writeonly uniform image2D storages[];
layout(set = 0, binding = 1) writeonly uniform image2DArray array_storages[];
layout(set = 0, binding = 1) writeonly uniform image3D volume_storages[];
layout(set = 0, binding = 1, rgba16f) readonly uniform image2D color_storages[];
layout(set = 0, binding = 2) uniform sampler samplers[];

// No index, slot or offset.
EXPORT uint NONE = 0xffffffffu;

const float PI = 3.14159265;

// As `dot`, which lavapipe leaves unfused.
float dot_fma(vec3 a, vec3 b) {
    return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}

vec4 fetch(Texture image, uvec2 texel, uint level) {
    return texelFetch(textures[image.index], ivec2(texel), int(level));
}

uvec4 fetch_uint(Texture image, uvec2 texel) {
    return texelFetch(uint_textures[image.index], ivec2(texel), 0);
}

void store(Storage image, uvec2 texel, vec4 value) {
    imageStore(storages[image.index], ivec2(texel), value);
}

// What an earlier pass stored in an image of half floats.
vec4 load_color(Storage image, uvec2 texel) {
    return imageLoad(color_storages[image.index], ivec2(texel));
}

// `image` and `sampler_index` are the same for all threads.
vec4 sample_flat(uint image, uint sampler_index, vec2 uv, float level) {
    return textureLod(sampler2D(textures[image], samplers[sampler_index]), uv, level);
}

vec3 sample_cube(uint image, uint sampler_index, vec3 direction, float level) {
    return textureLod(samplerCube(cube_textures[image], samplers[sampler_index]), direction, level).rgb;
}

// Zero stays zero, where `normalize` would give NaN.
vec3 safe_normalize(vec3 vector) {
    return vector * inversesqrt(max(dot(vector, vector), 1e-36));
}

// Two axes across a unit vector, and that: Duff and others, "Building an Orthonormal Basis, Revisited", 2017.
mat3 orthonormal_basis(vec3 z) {
    float side = z.z < 0.0 ? -1.0 : 1.0, a = -1.0 / (side + z.z), b = z.x * z.y * a;
    return mat3(vec3(1.0 + side * z.x * z.x * a, side * b, -side * z.x), vec3(b, side + z.y * z.y * a, -z.y), z);
}

// Cigolle and others, "A Survey of Efficient Representations for Independent Unit Vectors", 2014.
vec3 from_octahedron(vec2 square) {
    float z = 1.0 - abs(square.x) - abs(square.y);
    return safe_normalize(vec3(square - sign(square) * max(-z, 0.0), z));
}

vec2 to_octahedron(vec3 direction) {
    vec3 point = direction / max(dot(abs(direction), vec3(1.0)), 1e-36);
    vec2 signs = mix(vec2(1.0), vec2(-1.0), lessThan(point.xy, vec2(0.0)));
    return point.z >= 0.0 ? point.xy : (1.0 - abs(point.yx)) * signs;
}

// As `uvec2(value)`, from 0 to 2^23. Lavapipe converts one thread at a time, and adds all at once.
uvec2 whole(vec2 value) {
    precise vec2 shifted = floor(value) + 8388608.0;
    return floatBitsToUint(shifted) & 0x7fffffu;
}

float max_component(vec3 values) {
    return max(values.x, max(values.y, values.z));
}

// By the bits, since a compiler may take `isnan` to be false.
vec4 without_nan(vec4 values) {
    return mix(values, vec4(0.0), greaterThan(floatBitsToUint(values) & 0x7fffffffu, uvec4(0x7f800000u)));
}

// Fit to be stored as half floats.
vec3 storable(vec3 radiance) {
    return clamp(without_nan(vec4(radiance, 0.0)).rgb, 0.0, 65504.0);
}

// Jimenez's interleaved gradient noise, 2014.
float gradient_noise(vec2 pixel) {
    return fract(52.9829189 * fract(dot(pixel, vec2(0.06711056, 0.00583715))));
}

// Two lanes of multiply and xorshift.
void mix_in(inout uvec2 hash, uvec3 words) {
    for (uint index = 0; index < 3; index++) {
        hash = (hash ^ words[index]) * uvec2(0x9e3779b1u, 0x85ebca77u);
        hash ^= hash.yx >> uvec2(15, 13);
    }
}

float luminance(vec3 color) {
    return dot(color, vec3(0.2126, 0.7152, 0.0722));
}

// From 0 to 1. A polynomial in the fourth root is within 0.003 of an 8-bit code of the power, and quicker on a CPU.
vec3 to_srgb(vec3 linear) {
    vec3 root = sqrt(sqrt(linear));
    vec3 curve = ((((0.280605 - 0.065289 * root) * root - 0.566844) * root + 1.249405) * root + 0.163616) * root - 0.061498;
    return mix(curve, 12.92 * linear, lessThanEqual(linear, vec3(0.0031308)));
}

uint divide_up(uint value, uint by) {
    return (value + by - 1) / by;
}

// Lavapipe runs a loop's body once more after it ends, with no thread active, and still makes those loads whose
// address is the same for all threads. So in a loop, such an index must then be at most one past the end, where
// buffers have slack. Either pass it through IN_RANGE, or test at the bottom of the loop, as FOR_EACH_BIT does.
#define IN_RANGE(index, count) min(index, count)

// Runs `body` with `bit` as each set bit of `mask`, lowest first.
#define FOR_EACH_BIT(mask, bit, body) \
    if ((mask) != 0) { uint rest = (mask); do { uint bit = findLSB(rest); body rest &= rest - 1; } while (rest != 0); }

// Runs `body` once, with `same` as a copy of `key`. On a CPU, threads with equal keys take their turn together. Loads
// that depend on `same` alone are then made once for all, which there costs a tenth of gathering them.
#ifdef COMPUTE
#define SCALARIZE(type, key, same, body)                                        \
    { bool is_served; do {                                                     \
        type same = IS_SOFTWARE ? subgroupBroadcastFirst(key) : key;           \
        is_served = !IS_SOFTWARE || same == key;                               \
        if (is_served) { body }                                                \
    } while (!is_served); }
// For a `body` that only loads and assigns. Threads that wait for their turn run it too, which spares a select for each word.
#define SCALARIZE_LOADS(type, key, same, body)                                  \
    { type same; do {                                                          \
        same = IS_SOFTWARE ? subgroupBroadcastFirst(key) : key;                \
        body                                                                   \
    } while (IS_SOFTWARE && same != key); }
#else
#define SCALARIZE(type, key, same, body) { type same = key; body }
#define SCALARIZE_LOADS SCALARIZE
#endif

// Its place in a group of 8x8. Each eight threads are four by two, so they tend to see the same.
#define place_in_tile() (uvec2(local_index()) >> uvec2(0, 2) & uvec2(3, 1) | uvec2(local_index()) >> uvec2(1, 3) & uvec2(4, 6))
// That in a `Dispatch::Grid` of such groups.
#define thread_pixel() (8 * grid_group() + place_in_tile())
