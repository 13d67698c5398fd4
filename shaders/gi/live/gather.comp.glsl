#version 460
// The final gather: each site casts a few rays, in proportion to the cosine, or for rough reflections to its GGX lobe.

#include "gi/live/history.glsl"
#include "gi/live/radiance.glsl"
#include "gi/live/lobes.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

CASTS_RAYS

PARAMS {
    LiveScene live;
    RadianceCache cache;
    LiveHistory history;
    // For each instance, the bits of how far the mesh that rays meet may stray from its own.
    IN(uint) strays;
    View view;
    uint stray_count;
    Texture visibility;
    Texture depth;
    Texture normals;
    // For reflections, see `is_gathered`; and the diffuse light of this frame.
    uint is_specular;
    Texture mirrored;
    Texture diffuse;
    // See `Sites`.
    Storage places;
    Storage far;
    Storage near;
    Storage tilt;
    // In pixels.
    uint spacing;
    uint rays;
} params;

// In the sites' spacing.
const float NEAR_REACH = 10.0;

void main() {
    View view = params.view;
    // Each eight threads take the same place in their blocks of 2×4 sites.
    uint place = local_index() / 8, block = local_index() % 8;
    uvec2 site = 8 * grid_group() + uvec2(block % 4 * 2 + place % 2, block / 4 * 4 + place / 2);
    if (any(greaterThanEqual(site * params.spacing, view.size))) return;
    uint frame = params.cache.frame, seed = hash(site.x + (site.y << 16));
    // The R2 sequence.
    vec2 within = fract(unpackUnorm2x16(seed) + float(frame & 4095) * vec2(0.7548777, 0.5698403));
    uvec2 pixel = min(site * params.spacing + whole(within * float(params.spacing)), view.size - 1);
    uint slot = fetch_uint(params.visibility, pixel).x - 1;
    vec4 mirrored = params.is_specular != 0 ? fetch(params.mirrored, pixel, 0) : vec4(0.0);
    if (slot == NONE || params.is_specular != 0 && !is_gathered(mirrored)) {
        store(params.places, site, vec4(0.0, 0.0, 0.0, -1.0));
        return;
    }
    vec3 position = unproject(view, vec2(pixel) + 0.5, fetch(params.depth, pixel, 0).x), normal = fetch_normal(params.normals, pixel);
    store(params.places, site, vec4(position, normal_code(normal)));
    vec3 start = leave_pixel(view, position, normal, slot < params.stray_count ? uintBitsToFloat(params.strays.at[slot]) : 0.0) + params.cache.eye;
    vec4 known = params.is_specular != 0 ? fetch(params.diffuse, pixel, 0) : remembered(params.history, view, pixel, position, normal).light;
    vec3 own = known.rgb;
    // Adaptive sampling: noise shows most where the average is short, as after a disocclusion or a change of light.
    uint rays = known.a > BORROWED_FRAMES ? params.rays : 2 * params.rays;
    vec3 to_eye = direction_to_eye(view, position);
    to_eye = normalize(to_eye + normal * max(0.02 - dot(to_eye, normal), 0.0));
    float alpha = mirrored.a * mirrored.a;
    float near_reach = NEAR_REACH * float(params.spacing) * pixel_size(view, position);

    // The sites of a block share eight wedges of the hemisphere, and a site's rays its bands, so what the filter adds up is
    // stratified. Threads that run together have the same stratum, and so walk the BVH alike.
    uint group = hash(grid_group().x + (grid_group().y << 16)), number = 0, first_wedge = bitfieldReverse(place ^ frame ^ group) >> 29;
    Random random = Random(frame * 8 + block, group + first_wedge);
    uint turn = (group >> 8) + frame * params.rays;
    vec4 far = vec4(0.0), near = vec4(0.0);
    vec3 gradient = vec3(0.0);
    do {
        vec2 randoms = (vec2(first_wedge + 3 * number & 7, number) + draw(random, number)) / vec2(8, rays);
        vec3 direction = orthonormal_basis(normal) * cosine_direction(randoms);
        float weight = 1.0;
        if (alpha > 0.0) {
            // Smith's share of the facets that it is not hidden from.
            direction = reflect(-to_eye, sample_vndf(orthonormal_basis(normal), vec2(alpha), to_eye, randoms));
            float cosine = dot(direction, normal);
            weight = max(2.0 * cosine / (abs(cosine) + sqrt(mix(cosine * cosine, 1.0, alpha * alpha))), 0.002);
            if (cosine < 0.0) direction = reflect(direction, normal);
        }
        vec4 found = radiance_along(params.live, params.cache, LiveRay(start, direction, own, 0.0, hash(seed + turn + number), turn + number, false));
        float nearness = alpha > 0.0 ? 0.0 : clamp(2.0 - 2.0 * found.a / near_reach, 0.0, 1.0), cosine = dot(direction, normal);
        near += vec4(found.rgb, 1.0) * nearness;
        far += vec4(found.rgb, 1.0) * (weight - nearness);
        // Even light tilts nothing, so its noise is left out.
        if (alpha == 0.0) gradient += (direction - normal * cosine) * (luminance(found.rgb - own) / max(cosine, 0.3));
    } while (++number < rays);
    float share = 1.0 / float(rays);
    store(params.far, site, far * share);
    store(params.near, site, near * share);
    store(params.tilt, site, vec4(gradient, luminance(far.rgb + near.rgb) - dot(gradient, normal)) * share);
}
