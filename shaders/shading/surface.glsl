// What lighting needs to know of a point. Directions are in the world's axes; the rest is as in `Material`.

struct Surface {
    // Relative to the eye.
    vec3 position;
    vec3 to_eye;
    vec3 normal;
    // For an impostor: by how much the mean of the normals in its pixel is shorter than 1.
    float spread;
    // The triangle's own normal.
    vec3 face;
    // How far above the triangle the surface would lie, if it curved as its normals do. For a terrain or an impostor,
    // how far its shadow may be off.
    float bulge;
    // The steps across the triangle to the next pixel right and down.
    mat2x3 footprint;
    vec3 base_color;
    float alpha;
    // Of a mask: by how much its alpha passed the cutoff.
    float mask_margin;
    float metallic;
    float roughness;
    vec3 emissive;
    // The share of ambient light and of the sky's that arrives.
    float occlusion;
    uint layers;
    // Irradiance over pi, not exposed, times the share of the sky's light that it stands in for; and that share.
    vec4 baked;
    // The share of that which comes straight from lights. Zero only if they were not baked.
    float baked_direct;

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

    float diffuse_transmission;
    vec3 diffuse_transmission_color;

    float iridescence;
    float iridescence_ior;
    // In nanometres.
    float iridescence_thickness;

    float anisotropy;
    vec3 anisotropy_direction;
};

// A dielectric with none of the groups, whose normals, colours, finish and footprint are yet to be filled in.
Surface plain_surface(vec3 position, vec3 to_eye, uint layers, uint flags) {
    Surface it;
    it.position = position;
    it.to_eye = to_eye;
    it.layers = layers;
    it.flags = flags;
    it.alpha = it.mask_margin = it.occlusion = it.specular = 1.0;
    it.baked = vec4(0.0);
    it.baked_direct = 0.0;
    it.ior = 1.5;
    it.specular_color = it.diffuse_transmission_color = vec3(1.0);
    it.spread = it.bulge = it.clearcoat = it.clearcoat_roughness = it.sheen_roughness = it.transmission = it.thickness = it.dispersion = 0.0;
    it.iridescence = it.iridescence_ior = it.iridescence_thickness = it.anisotropy = it.diffuse_transmission = 0.0;
    it.clearcoat_normal = it.sheen_color = it.absorption = it.anisotropy_direction = vec3(0.0);
    return it;
}

// Slides steps across the screen along the line of sight, onto a plane.
mat2x3 onto_face(mat2x3 steps, vec3 face, vec3 to_eye) {
    float facing = dot(to_eye, face);
    return steps - outerProduct(to_eye, face * steps / (abs(facing) > 1e-4 ? facing : 1e-4));
}
