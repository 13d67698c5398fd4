// Materials, as the GPU scene holds them.

#include "common/flags.glsl"

EXPORT uint SHAPE_FLAT = 0u;
EXPORT uint SHAPE_ARRAY = 1u;
EXPORT uint SHAPE_CUBE = 2u;
EXPORT uint SHAPE_VOLUME = 3u;

EXPORT uint MINIFIED_LEVELS = 16u;

struct Map {
    uint image;
    // NONE if there is no image yet. Only users' parameters may be other than flat.
    uint shape;
    uint sampler_index;
    // 1, unless filtering is anisotropic.
    uint most_taps;
    // In texels.
    vec2 size;
    // Multiplies its colours.
    float scale;
    // Where its table starts among the parameters, or NONE: see `minified.glsl`.
    uint minified;
    uint uv_set;
    // The columns of the transform of its UVs.
    vec2 u;
    vec2 v;
    vec2 offset;
};
BUFFERS(Map);

// In the order of `MapKind`.
const uint BASE_COLOR_MAP = 0, METALLIC_ROUGHNESS_MAP = 1, NORMAL_MAP = 2, OCCLUSION_MAP = 3, EMISSIVE_MAP = 4,
    GLOSSINESS_MAP = 5, SPECULAR_MAP = 6, SPECULAR_COLOR_MAP = 7, CLEARCOAT_MAP = 8, CLEARCOAT_ROUGHNESS_MAP = 9,
    CLEARCOAT_NORMAL_MAP = 10, SHEEN_COLOR_MAP = 11, SHEEN_ROUGHNESS_MAP = 12, TRANSMISSION_MAP = 13,
    THICKNESS_MAP = 14, IRIDESCENCE_MAP = 15, IRIDESCENCE_THICKNESS_MAP = 16, ANISOTROPY_MAP = 17,
    DIFFUSE_TRANSMISSION_MAP = 18, DIFFUSE_TRANSMISSION_COLOR_MAP = 19;

struct Material {
    uint flags;
    // Differs each time that the record is written.
    uint stamp;
    // Bit i is set if it has map i. Those that it has lie from `maps` on, followed by its shader's images.
    uint map_mask;
    uint maps;
    vec3 base_color;
    float alpha;
    float metallic;
    float roughness;
    vec3 emissive;
    float normal_scale;
    float occlusion_strength;
    // Of a blended material, the least alpha that its maps and vertices leave it.
    float cutoff;

    float ior;
    float specular;
    vec3 specular_color;
    float clearcoat;
    float clearcoat_roughness;
    float clearcoat_normal_scale;
    vec3 sheen_color;
    float sheen_roughness;
    float transmission;
    float diffuse_transmission;
    vec3 diffuse_transmission_color;
    float thickness;
    // For each metre.
    vec3 absorption;
    float dispersion;
    float iridescence;
    float iridescence_ior;
    vec2 iridescence_thickness;
    float anisotropy;
    vec2 anisotropy_direction;

    // In the frame that gave it its stamp: from a UV of its first map to that which showed the same texel before.
    vec2 scroll_u;
    vec2 scroll_v;
    vec2 scroll_offset;

    // Of its user's shader: see `material_class.glsl`.
    uint material_class;
    uint draw_class;
    uint roles;
    // Where that one's numbers start among the parameters.
    uint parameters;
    float displacement;
    // A hash of its code, or zero.
    uvec2 shader_hash;
};
BUFFERS(Material);

// What a material's alpha mode makes of the product of its alphas.
float effective_alpha(uint flags, float alpha, float cutoff) {
    return USES(flags, MASKED) ? step(cutoff, alpha) : USES(flags, BLENDED) ? clamp(alpha, cutoff, 1.0) : 1.0;
}
