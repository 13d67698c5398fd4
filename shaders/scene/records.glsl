// The GPU scene: tables that last from frame to frame.

#include "common/view.glsl"

// `mesh` is NONE in a slot that shows nothing.
struct Instance {
    uint mesh;
    uint material;
};
BUFFERS(Instance);

// An instance's world transform. It is apart from the instance, since it changes far more often.
struct Placement {
    vec3 x;
    vec3 y;
    vec3 z;
    vec3 origin;
};
BUFFERS(Placement);

// Streams are offsets in words into the geometry buffer, or NONE.
struct Mesh {
    vec3 centre;
    vec3 half_size;
    uint indices;
    uint index_count;
    uint vertex_count;
    // Three floats each, at a multiple of three.
    uint positions;
    // Octahedral, in two 16-bit halves.
    uint normals;
    // As normals; the lowest bit is set where the bitangent is negated.
    uint tangents;
    // Two floats each, one whole set after another.
    uint uvs;
    uint uv_sets;
    // Four half floats each.
    uint colors;
};
BUFFERS(Mesh);

struct Map {
    uint image;
    uint filtering;
    // 1, unless filtering is anisotropic.
    uint most_taps;
    // In texels.
    vec2 size;
    uint uv_set;
    // The columns of the transform of its UVs.
    vec2 u;
    vec2 v;
    vec2 offset;
};

EXPORT uint BASE_COLOR_MAP = 0u;
EXPORT uint METALLIC_ROUGHNESS_MAP = 1u;
EXPORT uint NORMAL_MAP = 2u;
EXPORT uint OCCLUSION_MAP = 3u;
EXPORT uint EMISSIVE_MAP = 4u;
EXPORT uint MAPS = 5u;
EXPORT uint DOUBLE_SIDED = 0x80000000u;

struct Material {
    // Bit i is set if it has map i; and DOUBLE_SIDED.
    uint flags;
    vec3 base_color;
    float metallic;
    float roughness;
    vec3 emissive;
    float normal_scale;
    float occlusion_strength;
    Map maps[MAPS];
};
BUFFERS(Material);

struct Tables {
    IN(Instance) instances;
    IN(Placement) placements;
    IN(Mesh) meshes;
    IN(Material) materials;
    IN(uint) geometry;
};

mat3 axes(Placement placement) {
    return mat3(placement.x, placement.y, placement.z);
}

// The eye is subtracted first, while the large numbers can still cancel.
vec3 to_relative(Placement placement, vec3 eye, vec3 position) {
    return axes(placement) * position + (placement.origin - eye);
}

bool is_mirrored(Placement placement) {
    return determinant(axes(placement)) < 0.0;
}

vec3 load_position(IN(uint) geometry, uint word) {
    return uintBitsToFloat(uvec3(geometry.at[word], geometry.at[word + 1], geometry.at[word + 2]));
}
