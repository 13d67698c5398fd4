// Shades a surface under an area light, with no table and no noise.
//
// Lambert's sum over the edges of the light's outline gives the diffuse part. For GGX, corners are taken to their half vectors, and
// stretched by the roughness. That makes the facets a hemisphere (Heitz, "Sampling the GGX Distribution of Visible Normals", 2018),
// so the same sum gives the share of the visible facets that mirror the light. Half vectors bend an edge, and Fresnel and shadowing
// vary across a large light, so that is cut into patches, which are smallest about the mirror direction.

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

// The integral of the direction over the part of a rectangle that is above the horizon. The columns of `outline` are its half axes
// and its middle, in a lobe's frame.
vec3 vector_irradiance(mat3 outline) {
    vec2 corner = vec2(1.0);
    vec3 last = outline * vec3(corner, 1.0), rises = vec3(0.0), sets = vec3(0.0), sum = vec3(0.0);
    [[unroll]] for (uint edge = 0; edge < 4; edge++) {
        corner = vec2(-corner.y, corner.x);
        vec3 from = last, to = last = outline * vec3(corner, 1.0);
        if (from.z <= 0.0 && to.z <= 0.0) continue;
        vec3 crossing = vec3(mix(from.xy, to.xy, from.z / (from.z - to.z)), 0.0);
        if (from.z <= 0.0) from = rises = crossing;
        if (to.z <= 0.0) to = sets = crossing;
        sum += edge_integral(safe_normalize(from), safe_normalize(to));
    }
    if (rises != sets) sum += edge_integral(safe_normalize(sets), safe_normalize(rises));
    return sum * (sum.z < 0.0 ? -0.5 : 0.5);
}

// The first of ..., -9, -3, -1, 1, 3, 9, ... that lies past a number.
float next_cut(float at) {
    float power = log2(abs(at)) / log2(3.0);
    return at < -1.001 ? -exp2(ceil(power - 1.0005) * log2(3.0)) : at < 0.999 ? 1.0 : exp2(floor(power + 1.0005) * log2(3.0));
}

vec3 stretched_facet(vec3 point, vec3 eye, vec2 alphas) {
    return safe_normalize((safe_normalize(vec3(point.xy, max(point.z, 0.0))) + eye) * vec3(1.0 / alphas, 1.0));
}

// Over such an outline, the integral of GGX times the cosine; and that times Schlick's term. A round one has its corners
// cut off, to the area of a disc.
vec2 integrate_ggx(mat3 outline, bool is_round, vec3 eye, vec2 alphas) {
    const float BEND = 0.345;
    // Its point that is nearest to the mirror ray.
    vec3 mirror = vec3(-eye.xy, eye.z), seen = eye * vec3(alphas, 1.0);
    mat3 aside = outline - outerProduct(mirror, mirror * outline);
    vec2 nearest = vec2(0.0), sums = vec2(0.0);
    [[unroll]] for (uint turn = 0; turn < 3; turn++) {
        uint axis = turn % 2;
        nearest[axis] = clamp(-dot(aside[2] + aside[1 - axis] * nearest[1 - axis], aside[axis]) / max(dot(aside[axis], aside[axis]), 1e-30), -1.0, 1.0);
    }
    float width = clamp(0.5 * alphas.y, 0.025, 0.14) * length(outline * vec3(nearest, 1.0));
    vec2 unit = clamp(width / vec2(length(outline[0]), length(outline[1])), 0.01, 2.0), bends = (vec2(-BEND, BEND) - nearest.x) / unit.x;
    // These count in such units from that point.
    vec2 first = (-1.0 - nearest) / unit, end = (1.0 - nearest) / unit, low = first, high = vec2(0.0, min(next_cut(first.y), end.y));
    [[dont_unroll]] do {
        high.x = min(next_cut(low.x), is_round && low.x < bends.y ? (low.x < bends.x ? bends.x : bends.y) : end.x);
        vec3 corners[4], sum = vec3(0.0);
        [[unroll]] for (uint at = 0; at < 4; at++) {
            vec2 place = nearest + unit * vec2(at == 0 || at == 3 ? low.x : high.x, at < 2 ? low.y : high.y);
            if (is_round) place.y *= min(1.0 + BEND - abs(place.x), 1.0);
            corners[at] = stretched_facet(outline * vec3(place, 1.0), eye, alphas);
        }
        [[unroll]] for (uint at = 0; at < 4; at++) sum += edge_integral(corners[at], corners[(at + 1) % 4]);
        sum *= sum.z < 0.0 ? -1.0 : 1.0;
        vec3 facet = safe_normalize(sum * vec3(alphas, 1.0)), to_light = reflect(-eye, facet);
        float shadowing = max(to_light.z, 0.0) / (abs(to_light.z) * length(seen) + eye.z * length(to_light * vec3(alphas, 1.0)));
        sums += vec2(1.0, schlick(clamp(dot(facet, eye), 0.0, 1.0))) * (max(dot(sum, seen), 0.0) * shadowing / PI);
        low.x = high.x;
        if (!(low.x < end.x)) {
            low = vec2(first.x, high.y);
            high.y = min(next_cut(low.y), end.y);
        }
    } while (low.y < end.y);
    return sums;
}

// What `evaluate` and `falloff` come to for a light with an area.
vec3 evaluate_area(Brdf brdf, float coat, VisibleLight light, vec3 position) {
    // A smaller one, in radians, would be lost in rounding. No lobe is so sharp as to tell.
    const float LEAST_SIZE = 5e-4;
    vec3 middle = light.position - position, sum = vec3(0.0);
    if (shape_of(light.form) == LIGHT_RECTANGLE && dot(middle, light.direction) >= 0.0) return sum;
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
        mat3 outline = transpose(frame) * mat3(span[0] * growth.x, span[1] * growth.y, middle);
        bool is_round = shape_of(light.form) == LIGHT_SPHERE;
        if (is_round) {
            // One side of its octagon faces the mirror direction, so its image in a mirror is round.
            vec2 towards = vec3(-eye.xy, eye.z) * mat2x3(outline) + vec2(1e-18, 0.0);
            towards = normalize(towards / max(abs(towards.x), abs(towards.y)));
            outline = mat3(mat2x3(outline) * towards, mat2x3(outline) * vec2(-towards.y, towards.x), outline[2]);
        }
        float side = is_round ? 0.5 * sqrt(PI) : 1.0;
        vec3 irradiance = vector_irradiance(mat3(outline[0] * side, outline[1] * side, outline[2]));
        if (!(irradiance.z > 0.0)) continue;
        vec2 parts = integrate_ggx(outline, is_round, eye, alphas);
        parts.x -= parts.y;
        if (is_coat) {
            sum += coat * dot(parts, vec2(0.04, 1.0));
            continue;
        }
        // With what scatters between facets, as in the path tracer.
        vec2 albedo = ggx_albedo(eye.z, sqrt(0.5 * dot(alphas, alphas)));
        vec3 gain = 1.0 / (1.0 - (1.0 - albedo.x - albedo.y) * mix(brdf.f0, vec3(brdf.f90), 1.0 / 21.0));
        vec3 specular = mix(brdf.f0 * gain * parts.x + brdf.f90 * parts.y, brdf.film * (parts.x + parts.y), brdf.iridescence);
        if (lobe == 1) specular = brdf.transmitted * dot(parts, 1.0 - mix(brdf.dielectric, vec2(max_component(brdf.film)), brdf.iridescence));
        sum += specular * brdf.under_layers + evaluate(brdf, 0.0, frame * normalize(irradiance), false) * length(irradiance);
    } while ((lobes &= lobes - 1) != 0);
    return sum * (within_range(light, dot(middle, middle)) / (projected_area(light.form) * growth.x * growth.y));
}
