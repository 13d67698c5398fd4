// How much of uniform light each lobe sends towards the eye. These are least-squares fits to the integrals, as ratios
// of polynomials, which spares a lookup table. `tests/whole/lighting/furnace.rs` holds them to the integrals.

// Columns are powers of y, and rows are powers of x.
float ratio(mat3 above, mat3 below, float x, float y) {
    vec3 xs = vec3(1.0, x, x * x), ys = vec3(1.0, y, y * y);
    return max(dot(xs, above * ys) / dot(xs, below * ys), 0.0);
}

// GGX, scattered once: the weights of the reflectance head on and at a grazing angle.
vec2 ggx_albedo(float n_dot_v, float alpha) {
    vec2 parts = vec2(
        ratio(mat3(0.03469, 2.627, 10.17, 9.206, -19.07, 12.33, -8.824, 28.88, -23.85),
            mat3(1.0, 0.06674, 11.84, 7.744, -5.384, -2.655, -8.303, 21.75, 11.81), n_dot_v, alpha),
        ratio(mat3(0.9502, -2.309, 1.383, 1.607, -2.148, 0.4645, -0.4646, -0.3945, 0.9622),
            mat3(1.0, 0.5859, 12.79, 16.51, -71.18, 98.81, 31.73, 309.5, -316.0), n_dot_v, alpha));
    return parts / max(parts.x + parts.y, 1.0);
}

// With the light that scatters more than once, after Fdez-Agüera, "A Multiple-Scattering Microfacet Model for
// Real-Time Image-based Lighting", 2019. A white metal reflects everything, whatever `parts` is.
vec3 reflectance(vec2 parts, vec3 f0, float f90) {
    vec3 mean_fresnel = mix(f0, vec3(f90), 1.0 / 21.0);
    return (f0 * parts.x + f90 * parts.y) / (1.0 - (1.0 - parts.x - parts.y) * mean_fresnel);
}

float sheen_albedo(float n_dot_v, float roughness) {
    return min(ratio(mat3(5.029, -14.24, 9.49, -4.643, 26.39, -24.05, 25.15, -48.71, 28.3),
        mat3(1.0, -6.288, 24.67, 11.83, 16.9, -57.26, 9.276, -14.7, 30.42), sqrt(n_dot_v), roughness), 1.0);
}
