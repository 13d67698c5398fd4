// Shades a surface under an area light, in closed form and with no table.
//
// The light's outline is an octagon, clipped at the horizon. Lambert's sum over its edges gives the diffuse part. For GGX, the
// corners are taken to their half vectors, and stretched by the roughness. That makes the facets a hemisphere (Heitz, "Sampling the
// GGX Distribution of Visible Normals", 2018), so the same sum gives the share of the visible facets that mirror the light.
// Fresnel and shadowing vary slowly, and are taken at the middle of those.

#include "lighting/light/records.glsl"
#include "shading/brdf.glsl"

// What an edge between two unit vectors adds to twice the integral of the direction over a polygon. The arc cosine is Abramowitz
// and Stegun's 4.4.45, which gives short edges the same factor, so that a small polygon's sum loses no digits.
vec3 edge_integral(vec3 from, vec3 to) {
    vec3 normal = cross(from, to - from);
    float cosine = dot(from, to), x = abs(cosine);
    float ratio = (1.5707288 + x * (-0.2121144 + x * (0.074261 - 0.0187293 * x))) * inversesqrt(1.0 + x);
    return normal * (cosine >= 0.0 ? ratio : PI * inversesqrt(max(dot(normal, normal), 1e-12)) - ratio);
}

// In a lobe's frame, the integrals of the direction over an outline, and over its stretched half vectors. The columns of
// `outline` are two half axes and its middle.
mat2x3 integrate_outline(mat3 outline, bool is_round, vec3 eye, vec2 alphas) {
    const mat2 EIGHTH = mat2(1.0, 1.0, -1.0, 1.0) * 0.70710678;
    vec3 mirror = vec3(-eye.xy, eye.z), stretch = vec3(1.0 / alphas, 1.0);
    // A round one has the circle's area, and crosses that towards the mirror direction. So its image in a mirror is round.
    vec2 towards = mirror * mat2x3(outline) + vec2(1e-18, 0.0);
    vec2 corner = is_round ? mat2(1.04, 0.171, -0.171, 1.04) * normalize(towards / max(abs(towards.x), abs(towards.y))) : vec2(1.0, 0.0);
    vec3 first = outline * vec3(corner, 1.0), last = first, rises = vec3(0.0), sets = vec3(0.0);
    mat2x3 sums = mat2x3(0.0);
    uint edge = 0;
    [[dont_unroll]] do {
        corner = EIGHTH * corner;
        vec3 from = last, to = last = edge == 7 ? first : outline * vec3(is_round ? corner : round(corner), 1.0);
        if (edge == 8) {
            from = sets;
            to = rises;
        } else if (from.z <= 0.0 != to.z <= 0.0) {
            vec3 crossing = vec3(mix(from.xy, to.xy, from.z / (from.z - to.z)), 0.0);
            if (from.z <= 0.0) from = rises = crossing;
            else to = sets = crossing;
        } else if (from.z <= 0.0) {
            continue;
        }
        if (from == to) continue;
        // Half vectors lie along a curve, which matters most where it is nearest to the mirror direction.
        vec3 aside = to - from - mirror * dot(to - from, mirror);
        vec3 nearest = safe_normalize(mix(from, to, clamp(-dot(from, aside) / max(dot(aside, aside), 1e-30), 0.0, 1.0)));
        from = safe_normalize(from);
        to = safe_normalize(to);
        sums[0] += edge_integral(from, to);
        nearest = safe_normalize((nearest + eye) * stretch);
        sums[1] += edge_integral(safe_normalize((from + eye) * stretch), nearest) + edge_integral(nearest, safe_normalize((to + eye) * stretch));
    } while (++edge < 9);
    return sums * (sums[0].z < 0.0 ? -0.5 : 0.5);
}

// What `evaluate` and `falloff` come to for a light with an area.
vec3 evaluate_area(Brdf brdf, float coat, VisibleLight light, vec3 position) {
    // A smaller one, in radians, would be lost in rounding. No lobe is so sharp as to tell.
    const float LEAST_SIZE = 5e-4;
    vec3 middle = light.position - position, sum = vec3(0.0);
    mat2x3 span = outline_span(light, position);
    vec2 growth = max(LEAST_SIZE * length(middle) / half_size_of(light.form), 1.0);
    // The base's two sides, and the coat.
    uint lobes = 1 | (USES(brdf.flags, TRANSMISSION | DIFFUSE_TRANSMISSION) ? 2 : 0) | (USES(brdf.flags, CLEARCOAT) ? 4 : 0);
    do {
        uint lobe = findLSB(lobes);
        bool is_coat = SCENE_USES(CLEARCOAT) && lobe == 2;
        bool is_stretched = !is_coat && USES(brdf.flags, ANISOTROPIC);
        mat3 frame = is_stretched ? brdf.frame : orthonormal_basis(is_coat ? brdf.coat.normal : brdf.base.normal);
        vec2 alphas = vec2(sqrt(is_coat ? brdf.coat.alpha_squared : brdf.base.alpha_squared));
        if (is_stretched) alphas.x = brdf.stretched_alpha;
        vec3 eye = vec3((brdf.to_eye * frame).xy, is_coat ? brdf.coat.n_dot_v : brdf.base.n_dot_v);
        if (lobe == 1) frame[2] = -frame[2];
        mat2x3 sums = integrate_outline(transpose(frame) * mat3(span[0] * growth.x, span[1] * growth.y, middle), shape_of(light.form) == LIGHT_SPHERE, eye, alphas);
        if (sums[0].z > 0.0) {
            vec3 facet = safe_normalize(sums[1] * vec3(alphas, 1.0)), mirrored = reflect(-eye, facet), seen = eye * vec3(alphas, 1.0);
            mirrored.z = max(mirrored.z, 0.5 * sums[0].z / length(sums[0]));
            float specular = 2.0 / PI * max(dot(sums[1], seen), 0.0) * mirrored.z / (mirrored.z * length(seen) + eye.z * length(mirrored * vec3(alphas, 1.0)));
            float grazing = schlick(clamp(dot(facet, eye), 0.0, 1.0));
            if (is_coat) {
                sum += coat * mix(0.04, 1.0, grazing) * specular;
            } else {
                // With what scatters between facets, as in the path tracer.
                vec2 parts = ggx_albedo(eye.z, sqrt(0.5 * dot(alphas, alphas)));
                vec3 gain = 1.0 / (1.0 - (1.0 - parts.x - parts.y) * mix(brdf.f0, vec3(brdf.f90), 1.0 / 21.0));
                vec3 fresnel = mix(mix(brdf.f0 * gain, vec3(brdf.f90), grazing), brdf.film, brdf.iridescence);
                if (lobe == 1) fresnel = brdf.transmitted * (1.0 - mix(mix(brdf.dielectric.x, brdf.dielectric.y, grazing), max_component(brdf.film), brdf.iridescence));
                sum += fresnel * (specular * brdf.under_layers) + evaluate(brdf, 0.0, frame * normalize(sums[0]), false) * length(sums[0]);
            }
        }
    } while ((lobes &= lobes - 1) != 0);
    return sum * (within_range(light, dot(middle, middle)) / (projected_area(light.form) * growth.x * growth.y));
}
