// The BRDF of glTF 2.0, appendix B, and of its material extensions: GGX with height-correlated Smith visibility and
// Schlick's Fresnel, over Lambert or transmission, under sheen and a clear coat.

#include "common/flags.glsl"
#include "shading/albedo.glsl"
#include "shading/surface.glsl"
#include "shading/iridescence.glsl"

// What a GGX lobe keeps from light to light.
struct Lobe {
    vec3 normal;
    float roughness;
    float alpha_squared;
    float n_dot_v;
    // The view's term of Smith's visibility.
    float masking;
};

Lobe make_lobe(vec3 normal, vec3 to_eye, float roughness) {
    // A smoother surface would make a point light's highlight smaller than 32-bit floats can find.
    roughness = clamp(roughness, 0.045, 1.0);
    float alpha = roughness * roughness, n_dot_v = clamp(abs(dot(normal, to_eye)), 1e-4, 1.0);
    return Lobe(normal, roughness, alpha * alpha, n_dot_v, sqrt(mix(n_dot_v * n_dot_v, 1.0, alpha * alpha)));
}

// The squared length of the sum of two unit vectors, so the half vector need not be built.
float squared_sum(vec3 to_eye, vec3 to_light) {
    return max(fma(dot_fma(to_light, to_eye), 2.0, 2.0), 1e-8);
}

// Distribution times visibility, times pi. A smooth lobe magnifies the rounding of its arguments, so callers whose
// results have to cancel must work them out alike.
float ggx(Lobe lobe, vec3 to_eye, float n_dot_l, float sum_squared) {
    float n_dot_sum = n_dot_l + dot_fma(lobe.normal, to_eye);
    // These two are times `sum_squared`, which spares a division.
    float n_dot_h_squared = min(n_dot_sum * n_dot_sum, sum_squared);
    float spread = fma(n_dot_h_squared, lobe.alpha_squared, sum_squared - n_dot_h_squared);
    float smith = fma(lobe.n_dot_v, sqrt(fma(n_dot_l * n_dot_l, 1.0 - lobe.alpha_squared, lobe.alpha_squared)), n_dot_l * lobe.masking);
    return n_dot_sum > 0.0 ? 0.5 * lobe.alpha_squared * (sum_squared * sum_squared) / (spread * spread * smith) : 0.0;
}

// All that does not depend on the light.
struct Brdf {
    uint flags;
    vec3 to_eye;
    Lobe base;
    // The base colour, less the metal's share, split between the ways that light takes after entering: it scatters back,
    // scatters through, or passes.
    vec3 diffuse;
    vec3 back_diffuse;
    vec3 transmitted;
    vec3 f0;
    float f90;
    // The greatest channel of the dielectric's own f0, and its f90.
    vec2 dielectric;

    float iridescence;
    vec3 film;
    // Along the stretch, across it, and the normal; and alpha along it.
    mat3 frame;
    float stretched_alpha;
    vec3 sheen;
    float sheen_roughness;
    float sheen_albedo;
    Lobe coat;
    // The shares of light that the coat reflects, and that both layers leave for the base.
    float coat_albedo;
    float under_layers;
};

vec3 dielectric_f0(Surface surface) {
    if (!USES(surface.flags, SPECULAR)) return vec3(0.04);
    float root = (surface.ior - 1.0) / (surface.ior + 1.0);
    return min(root * root * surface.specular_color, 1.0) * surface.specular;
}

Brdf make_brdf(Surface surface) {
    Brdf it;
    float metallic = clamp(surface.metallic, 0.0, 1.0);
    vec3 f0 = dielectric_f0(surface), entered = surface.base_color * (1.0 - metallic);
    it.flags = surface.flags;
    it.to_eye = surface.to_eye;
    it.base = it.coat = make_lobe(surface.normal, surface.to_eye, surface.roughness);
    it.transmitted = USES(it.flags, TRANSMISSION) ? entered * clamp(surface.transmission, 0.0, 1.0) : vec3(0.0);
    it.diffuse = entered - it.transmitted;
    it.back_diffuse = vec3(0.0);
    if (USES(it.flags, DIFFUSE_TRANSMISSION)) {
        float fraction = clamp(surface.diffuse_transmission, 0.0, 1.0);
        it.back_diffuse = surface.diffuse_transmission_color * (fraction * (1.0 - metallic) * (1.0 - clamp(surface.transmission, 0.0, 1.0)));
        it.diffuse *= 1.0 - fraction;
    }
    it.dielectric = vec2(max_component(f0), USES(it.flags, SPECULAR) ? surface.specular : 1.0);
    it.f0 = mix(f0, surface.base_color, metallic);
    it.f90 = mix(it.dielectric.y, 1.0, metallic);

    it.iridescence = it.stretched_alpha = it.sheen_roughness = it.sheen_albedo = it.coat_albedo = 0.0;
    it.film = it.sheen = vec3(0.0);
    it.frame = mat3(1.0);
    it.under_layers = 1.0;
    if (USES(it.flags, IRIDESCENT) && surface.iridescence_thickness > 0.0) {
        it.iridescence = clamp(surface.iridescence, 0.0, 1.0);
        it.film = film_fresnel(it.base.n_dot_v, surface.iridescence_ior, surface.iridescence_thickness, it.f0);
    }
    if (USES(it.flags, ANISOTROPIC)) {
        vec3 across = safe_normalize(cross(surface.normal, surface.anisotropy_direction));
        it.frame = mat3(cross(across, surface.normal), across, surface.normal);
        it.stretched_alpha = mix(sqrt(it.base.alpha_squared), 1.0, min(surface.anisotropy * surface.anisotropy, 1.0));
        // Without UVs there is no direction.
        if (across == vec3(0.0)) it.flags &= ~ANISOTROPIC;
    }
    if (USES(it.flags, SHEEN)) {
        it.sheen = surface.sheen_color;
        it.sheen_roughness = clamp(surface.sheen_roughness, 0.15, 1.0);
        it.sheen_albedo = sheen_albedo(it.base.n_dot_v, it.sheen_roughness);
        it.under_layers = max(1.0 - max_component(it.sheen) * it.sheen_albedo, 0.0);
    }
    if (USES(it.flags, CLEARCOAT)) {
        it.coat = make_lobe(surface.clearcoat_normal, surface.to_eye, surface.clearcoat_roughness);
        it.coat_albedo = clamp(surface.clearcoat, 0.0, 1.0) * dot(ggx_albedo(it.coat.n_dot_v, sqrt(it.coat.alpha_squared)), vec2(0.04, 1.0));
        it.under_layers *= 1.0 - it.coat_albedo;
        it.sheen *= 1.0 - it.coat_albedo;
    }
    return it;
}

// The share of light along the line of sight that gets through a surface. `part` is that of its volume's whole tint.
vec3 transmittance_of(Surface surface, float part) {
    if (!USES(surface.flags, TRANSMISSION)) return vec3(1.0 - surface.alpha);
    float reflected = mix(max_component(dielectric_f0(surface)), surface.specular, schlick(min(abs(dot(surface.normal, surface.to_eye)), 1.0)));
    vec3 tint = surface.base_color * exp(-surface.absorption * surface.thickness) * ((1.0 - reflected) * clamp(surface.transmission * (1.0 - surface.metallic), 0.0, 1.0));
    return mix(vec3(1.0), pow(max(tint, 1e-9), vec3(surface.thickness > 0.0 ? part : 1.0)), surface.alpha);
}

// As `ggx`, for an ellipse.
float stretched_ggx(Brdf brdf, vec3 to_light) {
    vec2 alphas = vec2(brdf.stretched_alpha, sqrt(brdf.base.alpha_squared));
    vec3 eye = brdf.to_eye * brdf.frame, light = to_light * brdf.frame, between = safe_normalize(eye + light) / vec3(alphas, 1.0);
    float spread = dot(between, between);
    float smith = light.z * length(eye * vec3(alphas, 1.0)) + brdf.base.n_dot_v * length(light * vec3(alphas, 1.0));
    return between.z > 0.0 ? 0.5 / (alphas.x * alphas.y * spread * spread * smith) : 0.0;
}

// Smith's lambda for fibres, by the fit that KHR_materials_sheen gives. Its curve is mirrored about a cosine of a half.
float sheen_lambda(float cosine, float alpha) {
    float smoothness = (1.0 - alpha) * (1.0 - alpha);
    vec4 fit = mix(vec4(21.5473, 3.82987, 0.19823, -1.97760), vec4(25.3245, 3.32435, 0.16801, -1.27393), smoothness);
    vec2 at = vec2(max(min(cosine, 1.0 - cosine), 1e-6), 0.5);
    vec2 curve = fit.x / (1.0 + fit.y * pow(at, fit.zz)) + fit.w * at + mix(-4.32054, -4.85967, smoothness);
    return exp(cosine < 0.5 ? curve.x : 2.0 * curve.y - curve.x);
}

// The BRDF times the cosine. `coat` is the clear coat's strength. GGX lobes may be left out.
vec3 evaluate(Brdf brdf, float coat, vec3 to_light, const bool has_specular) {
    float n_dot_l = dot_fma(brdf.base.normal, to_light);
    // A light behind glass shines through as its mirror image would reflect.
    bool behind = USES(brdf.flags, TRANSMISSION | DIFFUSE_TRANSMISSION) && n_dot_l < 0.0;
    if (behind) {
        to_light = reflect(to_light, brdf.base.normal);
        n_dot_l = -n_dot_l;
    }
    float sum_squared = squared_sum(brdf.to_eye, to_light);
    float grazing = schlick(0.5 * sqrt(sum_squared));
    float specular = has_specular ? ggx(brdf.base, brdf.to_eye, n_dot_l, sum_squared) : 0.0;
    if (has_specular && USES(brdf.flags, ANISOTROPIC)) specular = stretched_ggx(brdf, to_light);
    vec3 fresnel = fma(brdf.f90 - brdf.f0, vec3(grazing), brdf.f0);
    float entering = fma(brdf.dielectric.x - brdf.dielectric.y, grazing, 1.0 - brdf.dielectric.x);
    if (SCENE_USES(IRIDESCENT)) {
        fresnel = mix(fresnel, brdf.film, brdf.iridescence);
        entering = mix(entering, 1.0 - max_component(brdf.film), brdf.iridescence);
    }
    if (behind) return fma(brdf.transmitted, vec3(specular), brdf.back_diffuse) * (entering * brdf.under_layers * n_dot_l / PI);

    vec3 sum = fma(fresnel, vec3(specular), brdf.diffuse * entering) * brdf.under_layers;
    if (USES(brdf.flags, SHEEN)) {
        // Estevez and Kulla's distribution and visibility, 2017.
        float n_dot_sum = n_dot_l + brdf.base.n_dot_v, alpha = brdf.sheen_roughness * brdf.sheen_roughness, power = 0.5 / alpha;
        float fibres = (1.0 + power) * pow(max(1.0 - n_dot_sum * n_dot_sum / sum_squared, 1e-8), power);
        float hidden = 1.0 + sheen_lambda(brdf.base.n_dot_v, alpha) + sheen_lambda(n_dot_l, alpha);
        sum += brdf.sheen * (fibres / (4.0 * hidden * max(brdf.base.n_dot_v, 1e-3) * max(n_dot_l, 1e-6)));
    }
    sum *= n_dot_l * (1.0 / PI);
    if (has_specular && USES(brdf.flags, CLEARCOAT)) {
        float cosine = max(dot_fma(brdf.coat.normal, to_light), 0.0);
        sum += coat * mix(0.04, 1.0, grazing) * ggx(brdf.coat, brdf.to_eye, cosine, sum_squared) * cosine / PI;
    }
    return sum;
}
