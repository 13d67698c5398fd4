// The BRDF of glTF 2.0, appendix B: GGX with height-correlated Smith visibility and Schlick's Fresnel, over Lambert.

#include "common/bindings.glsl"

const float DIELECTRIC_F0 = 0.04;

// All that does not depend on the light.
struct Brdf {
    vec3 normal;
    vec3 to_eye;
    vec3 diffuse;
    vec3 f0;
    float roughness;
    float alpha_squared;
    float n_dot_v;
    // The view's term of Smith's visibility.
    float masking;
};

Brdf make_brdf(vec3 base_color, float metallic, float roughness, vec3 normal, vec3 to_eye) {
    Brdf brdf;
    metallic = clamp(metallic, 0.0, 1.0);
    brdf.normal = normal;
    brdf.to_eye = to_eye;
    brdf.diffuse = base_color * (1.0 - metallic);
    brdf.f0 = mix(vec3(DIELECTRIC_F0), base_color, metallic);
    // A smoother surface would make a point light's highlight smaller than 32-bit floats can find.
    brdf.roughness = clamp(roughness, 0.045, 1.0);
    float alpha = brdf.roughness * brdf.roughness;
    brdf.alpha_squared = alpha * alpha;
    brdf.n_dot_v = clamp(abs(dot(normal, to_eye)), 1e-4, 1.0);
    brdf.masking = sqrt(mix(brdf.n_dot_v * brdf.n_dot_v, 1.0, brdf.alpha_squared));
    return brdf;
}

// For a light above the surface, without the cosine.
vec3 evaluate(Brdf brdf, vec3 to_light) {
    // The half vector's length is sqrt(2 + 2 L.V), so it need not be built.
    float n_dot_l = dot(brdf.normal, to_light);
    float half_length_squared = max(2.0 + 2.0 * dot(to_light, brdf.to_eye), 1e-8);
    float n_dot_sum = n_dot_l + dot(brdf.normal, brdf.to_eye);
    float n_dot_h_squared = min(n_dot_sum * n_dot_sum / half_length_squared, 1.0);
    float v_dot_h = 0.5 * sqrt(half_length_squared);

    float spread = 1.0 - n_dot_h_squared + n_dot_h_squared * brdf.alpha_squared;
    float smith = n_dot_l * brdf.masking + brdf.n_dot_v * sqrt(mix(n_dot_l * n_dot_l, 1.0, brdf.alpha_squared));
    float specular = n_dot_sum > 0.0 ? 0.5 * brdf.alpha_squared / (spread * spread * smith) : 0.0;

    float grazing = 1.0 - v_dot_h, squared = grazing * grazing, schlick = squared * squared * grazing;
    float entering = (1.0 - DIELECTRIC_F0) * (1.0 - schlick);
    return (brdf.diffuse * entering + mix(brdf.f0, vec3(1.0), schlick) * specular) * (1.0 / PI);
}

// The share of uniform light that is sent towards the eye.
// The specular part is Karis's fit, from "Physically Based Shading on Mobile", 2014.
vec3 reflectance(Brdf brdf) {
    vec4 fit = brdf.roughness * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    float grazing = min(fit.x * fit.x, exp2(-9.28 * brdf.n_dot_v)) * fit.x + fit.y;
    vec2 scale_bias = vec2(-1.04, 1.04) * grazing + fit.zw;
    return brdf.f0 * scale_bias.x + scale_bias.y + brdf.diffuse * (1.0 - DIELECTRIC_F0 * scale_bias.x - scale_bias.y);
}
