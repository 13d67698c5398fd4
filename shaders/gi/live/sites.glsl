// The final gather casts its rays from sites: one pixel of each block of the picture, another in every frame.

#include "common/normals.glsl"
#include "common/view.glsl"

// Their images.
struct Sites {
    // The position relative to the eye, and `normal_code`; or a negative number for the background.
    Texture places;
    // The light from beyond the filter's reach, and the share of the rays that went so far. Both are premultiplied.
    Texture far;
    // The same for the other rays. It is hardly filtered, so contact shadows stay.
    Texture near;
    // Luminance as a linear function of the normal: its gradient, and its constant.
    Texture tilt;
};

// A whole number that a half float holds.
float normal_code(vec3 normal) {
    vec2 steps = floor(to_octahedron(normal) * 22.0 + 22.5);
    return steps.x + 45.0 * steps.y;
}

vec3 coded_normal(float code) {
    float row = floor((code + 0.5) / 45.0);
    return from_octahedron(vec2(code - 45.0 * row, row) / 22.0 - 1.0);
}

// How far a site stands for a point, by their planes. `reach` is the metres between sites on a surface that faces the eye.
float site_weight(vec4 place, vec3 position, vec3 normal, float reach) {
    vec3 offset = place.xyz - position;
    float gap = length(offset), facing = max(dot(coded_normal(place.w), normal), 0.0), flat_share = clamp(1.0 - abs(dot(offset, normal)) / (0.35 * gap + 0.2 * reach), 0.0, 1.0);
    facing *= facing;
    return place.w < 0.0 ? 0.0 : (facing * facing * flat_share + 0.003) / (1.0 + gap * gap / (36.0 * reach * reach));
}

// The light of the filtered sites around a pixel, premultiplied by their weight. `apart` is in pixels.
vec4 interpolate(Sites sites, uvec2 count, uint apart, View view, uvec2 pixel, vec3 position, vec3 normal) {
    float spacing = float(apart), reach = spacing * pixel_size(view, position);
    vec2 at = max((vec2(pixel) + 0.5) / spacing - 0.5, 0.0);
    vec4 sum = vec4(0.0);
    uint tap = 0;
    do {
        uvec2 step = uvec2(tap & 1, tap >> 1), site = min(whole(at) + step, count - 1);
        vec2 sides = mix(1.0 - fract(at), fract(at), bvec2(step));
        float weight = site_weight(fetch(sites.places, site, 0), position, normal, reach) * (sides.x * sides.y + 0.01);
        if (weight > 0.0) sum += vec4(fetch(sites.near, site, 0).rgb * clamp(dot(fetch(sites.tilt, site, 0), vec4(normal, 1.0)), 0.3, 2.0), 1.0) * weight;
    } while (++tap < 4);
    return sum;
}

// Off a pixel's surface. The level of detail that was drawn may lie up to a pixel or so from the one that rays meet.
vec3 leave_pixel(View view, vec3 position, vec3 normal, float stray) {
    float grain = 0.25 * pixel_size(view, position) * min(float(view.size.y) / 540.0, 1.0) + 0.5 * (view.tolerance.x + view.tolerance.y * length(position));
    return position + direction_to_eye(view, position) * (grain + stray) + normal * (min(grain, 0.02) + stray);
}
