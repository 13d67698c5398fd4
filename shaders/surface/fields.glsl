// What lighting needs to know of a point. Directions are in the world's axes; the rest is as in `Material`.

struct Surface {
    // Relative to the eye.
    vec3 position;
    vec3 to_eye;
    vec3 normal;
    // The triangle's own normal.
    vec3 face;
    // How far above the triangle the surface would lie, if it curved as its normals do.
    float bulge;
    // The steps across the triangle to the next pixel right and down.
    mat2x3 footprint;
    vec3 base_color;
    float alpha;
    float metallic;
    float roughness;
    vec3 emissive;
    // The share of ambient light and of the sky's that arrives.
    float occlusion;
    uint layers;

    // Which of the groups below count.
    uint flags;
    float ior;
    float specular;
    vec3 specular_color;

    float clearcoat;
    float clearcoat_roughness;
    vec3 clearcoat_normal;

    vec3 sheen_color;
    float sheen_roughness;

    float transmission;
    // In metres.
    float thickness;
    vec3 absorption;
    float dispersion;

    float iridescence;
    float iridescence_ior;
    // In nanometres.
    float iridescence_thickness;

    float anisotropy;
    vec3 anisotropy_direction;
};
