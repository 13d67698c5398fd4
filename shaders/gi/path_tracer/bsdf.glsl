// BSDF sampling: picks the direction on from a surface, in proportion to what `evaluate` gives.

#include "shading/brdf.glsl"
#include "gi/random.glsl"

struct Bsdf {
    // Without what enters a volume.
    Brdf brdf;
    float coat;
    vec3 refracted;
    // Of the diffuse lobe with the sheen, the specular one, the one through glass, and the coat's.
    vec4 chances;
    // The share of the first that goes through.
    float back;
    mat3 frame;
    vec2 alphas;
};

Bsdf make_bsdf(Surface surface) {
    Bsdf it;
    Brdf brdf = make_brdf(surface);
    it.coat = surface.clearcoat;
    it.alphas = vec2(sqrt(brdf.base.alpha_squared));
    it.frame = USES(brdf.flags, ANISOTROPIC) ? brdf.frame : orthonormal_basis(surface.normal);
    if (USES(brdf.flags, ANISOTROPIC)) it.alphas.x = brdf.stretched_alpha;

    // The lobe is scaled up by what scatters more than once, as `reflectance` is for the rasteriser. A stretched one
    // loses as much as a round one with the same mean squared slope.
    vec2 parts = ggx_albedo(brdf.base.n_dot_v, sqrt(0.5 * dot(it.alphas, it.alphas)));
    vec3 gain = 1.0 / (1.0 - (1.0 - parts.x - parts.y) * mix(brdf.f0, vec3(brdf.f90), 1.0 / 21.0));
    brdf.f0 *= gain;
    brdf.film /= 1.0 - (1.0 - parts.x - parts.y) * min(brdf.film, 1.0);
    brdf.f90 *= min(gain.r, min(gain.g, gain.b));
    float mirrored = max_component(mix(brdf.f0 * parts.x + brdf.f90 * parts.y, brdf.film, brdf.iridescence));
    float entering = max(1.0 - dot(brdf.dielectric, parts), 0.05);
    it.chances = vec4((max_component(brdf.diffuse) + max_component(brdf.back_diffuse)) * entering, mirrored, max_component(brdf.transmitted) * entering, 0.0) * brdf.under_layers;
    it.chances += vec4(max_component(brdf.sheen) * max(brdf.sheen_albedo, 0.05), 0.0, 0.0, brdf.coat_albedo);
    it.back = USES(brdf.flags, DIFFUSE_TRANSMISSION) ? max_component(brdf.back_diffuse) * entering * brdf.under_layers / max(it.chances.x, 1e-30) : 0.0;
    it.chances /= max(dot(it.chances, vec4(1.0)), 1e-30);
    it.refracted = USES(brdf.flags, TRANSMISSION) && surface.thickness > 0.0 ? brdf.transmitted : vec3(0.0);
    brdf.transmitted -= it.refracted;
    it.brdf = brdf;
    return it;
}

// Of a reflection on a facet from `sample_vndf`. `lobe` is what `ggx` gives: taking the distribution from that, its rounding cancels.
float vndf_pdf(float lobe, vec3 eye, vec3 light, vec2 alphas) {
    float masking = length(eye * vec3(alphas, 1.0));
    return lobe * (light.z * masking + eye.z * length(light * vec3(alphas, 1.0))) / (PI * (eye.z + masking));
}

float bsdf_pdf(Bsdf it, vec3 to_light) {
    Brdf brdf = it.brdf;
    float n_dot_l = dot_fma(brdf.base.normal, to_light);
    bool behind = n_dot_l < 0.0;
    if (behind) to_light = reflect(to_light, brdf.base.normal);
    float sum_squared = squared_sum(brdf.to_eye, to_light);
    float lobe = USES(brdf.flags, ANISOTROPIC) ? stretched_ggx(brdf, to_light) : ggx(brdf.base, brdf.to_eye, abs(n_dot_l), sum_squared);
    float pdf = vndf_pdf(lobe, brdf.to_eye * it.frame, to_light * it.frame, it.alphas);
    if (behind) return pdf * it.chances.z - n_dot_l / PI * it.chances.x * it.back;
    pdf = pdf * it.chances.y + n_dot_l / PI * it.chances.x * (1.0 - it.back);
    float cosine = dot_fma(brdf.coat.normal, to_light);
    if (USES(brdf.flags, CLEARCOAT) && cosine > 0.0) {
        mat3 frame = orthonormal_basis(brdf.coat.normal);
        pdf += it.chances.w * vndf_pdf(ggx(brdf.coat, brdf.to_eye, cosine, sum_squared), brdf.to_eye * frame, to_light * frame, vec2(sqrt(brdf.coat.alpha_squared)));
    }
    return pdf;
}

// The BRDF times the cosine, from either side.
vec3 evaluate_bsdf(Bsdf it, vec3 to_light) {
    return dot(it.brdf.base.normal, to_light) > 0.0 || USES(it.brdf.flags, TRANSMISSION | DIFFUSE_TRANSMISSION) ? evaluate(it.brdf, it.coat, to_light, true) : vec3(0.0);
}

struct BsdfSample {
    vec3 direction;
    vec3 weight;
    // Zero where no light is picked for it.
    float pdf;
    bool goes_through;
    // Whether it has lost the picture of what lies that way.
    bool is_diffuse;
};

// Into or out of a volume: Walter and others, "Microfacet Models for Refraction through Rough Surfaces", 2007. A way that
// ends on the wrong side is turned back, since it would meet another facet.
vec3 onto_side(vec3 direction, vec3 normal) {
    return dot(direction, normal) < 0.0 ? reflect(direction, normal) : direction;
}

BsdfSample leave_volume(Bsdf it, float ior, float choice, vec2 randoms) {
    vec3 to_eye = it.brdf.to_eye, facet = sample_vndf(it.frame, it.alphas, to_eye, randoms), direction = refract(-to_eye, facet, ior);
    // Schlick's approximation holds for the angle outside.
    bool goes_through = direction != vec3(0.0) && choice >= mix(it.brdf.dielectric.x, it.brdf.dielectric.y, schlick(-dot(direction, facet))) * min(ior * 100.0 - 100.0, 1.0);
    return BsdfSample(goes_through ? onto_side(direction, -it.frame[2]) : onto_side(reflect(-to_eye, facet), it.frame[2]), vec3(1.0), 0.0, goes_through, false);
}

BsdfSample sample_bsdf(Bsdf it, float ior, float choice, vec2 randoms) {
    Brdf brdf = it.brdf;
    vec3 ends = vec3(it.chances.x, it.chances.x + it.chances.y, 1.0 - it.chances.w);
    bool is_coat = USES(brdf.flags, CLEARCOAT) && choice >= ends.z, goes_through = USES(brdf.flags, TRANSMISSION) && choice >= ends.y && !is_coat;
    vec2 alphas = is_coat ? vec2(sqrt(brdf.coat.alpha_squared)) : it.alphas;
    vec3 facet = sample_vndf(is_coat ? orthonormal_basis(brdf.coat.normal) : it.frame, alphas, brdf.to_eye, randoms);
    bool is_diffuse = choice < ends.x || alphas.y > 0.1;
    if (goes_through && it.refracted != vec3(0.0)) {
        float entering = 1.0 - mix(mix(brdf.dielectric.x, brdf.dielectric.y, schlick(dot(facet, brdf.to_eye))), max_component(brdf.film), brdf.iridescence);
        return BsdfSample(onto_side(refract(-brdf.to_eye, facet, 1.0 / ior), -it.frame[2]), it.refracted * (entering * brdf.under_layers / max(it.chances.z, 1e-6)), 0.0, true, is_diffuse);
    }
    vec3 direction = choice < ends.x ? it.frame * cosine_direction(randoms) : reflect(-brdf.to_eye, facet);
    bool is_lost = dot(direction, it.frame[2]) <= 0.0 || is_coat && dot(direction, brdf.coat.normal) <= 0.0;
    goes_through = goes_through || choice < ends.x * it.back;
    if (goes_through) direction = reflect(direction, it.frame[2]);
    float pdf = bsdf_pdf(it, direction);
    return BsdfSample(direction, is_lost || !(pdf > 0.0) ? vec3(0.0) : evaluate_bsdf(it, direction) / pdf, pdf, goes_through, is_diffuse);
}
