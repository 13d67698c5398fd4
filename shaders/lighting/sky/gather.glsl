// The light that each lobe of a BRDF takes from the prefiltered sky.

#include "lighting/sky/ibl.glsl"
#include "shading/brdf.glsl"

// Where a lobe gathers its light, if one tap has to do: a fit to the centroid of GGX. A rough one leans from the mirror direction to the normal,
// and more so at a grazing angle, where the horizon cuts off its lower half.
vec3 dominant_direction(vec3 normal, vec3 to_eye, float roughness) {
    float alpha = roughness * roughness, upright = (1.0 - alpha) * (0.35 * alpha + 0.4 * abs(dot(normal, to_eye)));
    return mix(reflect(-to_eye, normal), normal, alpha * alpha / (alpha * alpha + upright + 1e-9));
}

// The sky is blurred for lobes seen head on. At a grazing angle a glossy one is narrower.
float gathered_roughness(vec3 normal, vec3 to_eye, float roughness) {
    float grazing = 1.0 - abs(dot(normal, to_eye));
    return roughness * (1.0 - grazing * grazing * max(0.35 - 0.875 * roughness * roughness, 0.0));
}

// A lobe as two round ones in the plane of incidence, fitted to its spherical harmonics. What Fresnel adds at a grazing angle
// comes from the forward one alone, and `grazing_share` is its share of all that is reflected.
vec3 gather(Ibl ibl, Lobe lobe, vec3 to_eye, vec3 grazing_share) {
    float grazing = 1.0 - lobe.n_dot_v, alpha = lobe.roughness * lobe.roughness;
    vec4 terms = vec4(1.0, lobe.roughness, grazing, grazing * lobe.roughness);
    vec2 leans = alpha * (terms * mat2x4(-3.27, 2.44, 4.47, -3.3, -0.28, 1.32, 3.02, -3.07));
    vec2 roughness = lobe.roughness * (1.0 + grazing * (terms * mat2x4(0.18, -1.8, -0.56, 1.7, -0.71, 0.66, 0.43, -0.23)));
    float forward = max(grazing * dot(terms, vec4(2.7, -3.04, -2.18, 2.4)), 0.0);
    vec3 mirrored = reflect(-to_eye, lobe.normal);
    return mix(ibl_specular(ibl, mix(mirrored, lobe.normal, leans.y), roughness.y), ibl_specular(ibl, mix(mirrored, lobe.normal, leans.x), roughness.x), mix(vec3(forward), vec3(1.0), grazing_share));
}

vec3 grazing_share(vec2 parts, vec3 f0, float f90) {
    return f90 * parts.y / (f0 * parts.x + f90 * parts.y + 1e-9);
}

// A stretched lobe as a row of round ones, on facets that tilt along the stretch by equally likely slopes of GGX.
vec3 gather_stretched(Ibl ibl, Brdf brdf) {
    const int TAPS = 16;
    float spread = sqrt(max(brdf.stretched_alpha * brdf.stretched_alpha - brdf.base.alpha_squared, 0.0));
    float roughness = max(brdf.base.roughness, sqrt(spread * (1.8 / float(TAPS))));
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < TAPS; tap++) {
        float fraction = float(2 * tap + 1 - TAPS) / float(TAPS);
        vec3 facet = normalize(brdf.base.normal + brdf.frame[0] * (spread * fraction * inversesqrt(1.0 - fraction * fraction)));
        // As far as the eye sees the facet, and its reflection clears the others.
        float cosine = max(dot(reflect(-brdf.to_eye, facet), brdf.base.normal), 1e-3), alpha = brdf.stretched_alpha;
        float weight = max(dot(facet, brdf.to_eye), 1e-3) / dot(facet, brdf.base.normal) * cosine / (cosine + sqrt(mix(cosine * cosine, 1.0, alpha * alpha)));
        sum += vec4(ibl_specular(ibl, dominant_direction(facet, brdf.to_eye, roughness), gathered_roughness(facet, brdf.to_eye, roughness)), 1.0) * weight;
    }
    return sum.rgb / sum.a;
}

// Fibres take their light from low over the surface, and the smoother they are, the lower. This weighs a ring of directions
// at the lobe's mean height by their distribution.
vec3 gather_sheen(Ibl ibl, Brdf brdf) {
    const int TAPS = 6;
    vec3 normal = brdf.base.normal, along = safe_normalize(brdf.to_eye - normal * dot(normal, brdf.to_eye) + 1e-4 * orthonormal_basis(normal)[0]);
    float height = 0.6 - 0.6 * exp(-3.1 * brdf.sheen_roughness), power = 0.5 / (brdf.sheen_roughness * brdf.sheen_roughness);
    vec4 sum = vec4(0.0);
    for (int tap = 0; tap < TAPS; tap++) {
        float turn = float(tap) * (2.0 * PI / float(TAPS));
        vec3 direction = normal * height + (along * cos(turn) + cross(normal, along) * sin(turn)) * sqrt(1.0 - height * height);
        float cosine = dot(normal, safe_normalize(direction + brdf.to_eye));
        sum += vec4(ibl_specular(ibl, direction, 0.35 + 0.22 * brdf.sheen_roughness), 1.0) * (pow(max(1.0 - cosine * cosine, 1e-6), power) + 1e-20);
    }
    return sum.rgb / sum.a;
}
