// Follows a ray across the depth buffer in even steps on screen (McGuire and Mara, 2014). What it meets is blurred by
// roughness and distance.

#include "common/normals.glsl"
#include "common/view.glsl"

struct Screen {
    Texture depth;
    // A stand-in unless it has them. They tell a surface from the back of one.
    Texture normals;
    uint has_normals;
    Texture under;
    // Its first level is half the size of `under`.
    Texture blurred;
    uint sampler_index;
};

const uint STEPS = 40, HALVINGS = 6;

// Points are pixels and depths, in which a straight ray stays straight.
bool is_behind(View view, Screen screen, vec3 point) {
    return point.z < fetch(screen.depth, uvec2(clamp(point.xy, vec2(0.0), vec2(view.size - 1))), 0).x;
}

// The exposed radiance that it meets, and how sure that is.
vec4 trace(View view, Screen screen, vec3 position, vec3 ray, float roughness) {
    vec2 size = vec2(view.size);
    vec4 from = view.clip_from_relative * vec4(position, 1.0), direction = view.clip_from_relative * vec4(ray, 0.0);
    // As far as the frustum's nearest plane, or all but to the vanishing point.
    vec4 room = from.w + vec4(from.xy, -from.xy), closing = -(direction.w + vec4(direction.xy, -direction.xy));
    float far = 1e4 * max(from.w, length(position));
    for (uint side = 0; side < 4; side++) if (closing[side] > 0.0) far = min(far, room[side] / closing[side]);
    if (direction.z > direction.w) far = min(far, (from.w - from.z) / (direction.z - direction.w));
    vec4 to = from + direction * far;
    vec3 start = from.xyz / from.w, span = (to.xyz / to.w - start) * vec3(0.5 * size, 1.0);
    start.xy = (start.xy * 0.5 + 0.5) * size;
    float pixels = length(span.xy), low = 1.5 / pixels;
    if (!(low < 1.0)) return vec4(0.0);

    for (uint step = 1; step <= STEPS; step++) {
        float fraction = float(step) / float(STEPS), high = max(low, fraction * sqrt(fraction)), next = high;
        if (is_behind(view, screen, start + span * high)) {
            for (uint halving = 0; halving < HALVINGS; halving++) {
                float middle = 0.5 * (low + high);
                if (is_behind(view, screen, start + span * middle)) high = middle;
                else low = middle;
            }
            vec3 point = start + span * high;
            uvec2 pixel = uvec2(clamp(point.xy, vec2(0.0), size - 1.0));
            vec3 normal = screen.has_normals != 0 ? fetch_normal(screen.normals, pixel) : -ray;
            vec3 ray_hit = unproject(view, vec2(pixel) + 0.5, fetch(screen.depth, pixel, 0).x);
            // Having only passed behind something, it goes on.
            float grain = pixel_size(view, ray_hit);
            if (dot(normal, ray) < 0.0 && distance(unproject(view, point.xy, point.z), ray_hit) < 0.03 * distance(ray_hit, position) + 6.0 * grain) {
                float level = log2(max(2.0 * roughness * roughness * distance(ray_hit, position) / grain, 1.0));
                vec2 uv = point.xy / size, edges = min(min(uv, 1.0 - uv) * 12.0, 1.0);
                vec3 sharp = sample_flat(screen.under.index, screen.sampler_index, uv, 0.0).rgb;
                return vec4(mix(sharp, sample_flat(screen.blurred.index, screen.sampler_index, uv, level - 1.0).rgb, min(level, 1.0)), edges.x * edges.y);
            }
        }
        low = next;
    }
    return vec4(0.0);
}
