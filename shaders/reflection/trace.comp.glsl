#version 460
// Screen-space reflections. The mirror ray is followed across the depth buffer in even steps on screen (McGuire and
// Mara, 2014). What it meets takes the place of the sky's reflection, blurred by roughness and distance.

#include "surface/surface.glsl"
#include "common/view.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    View view;
    Surroundings surroundings;
    Texture depth;
    Texture normals;
    Texture mirrored;
    Texture under;
    // Its first level is half the size of `under`.
    Texture blurred;
    Storage color;
} params;

const uint STEPS = 40, HALVINGS = 6;
// It fades out up to this roughness.
const float ROUGHEST = 0.6;

// Points are pixels and depths, in which a straight ray stays straight.
bool is_behind(vec3 point) {
    return point.z < fetch(params.depth, uvec2(clamp(point.xy, vec2(0.0), vec2(params.view.size - 1))), 0).x;
}

// The exposed radiance that it meets, and how sure that is.
vec4 trace(vec3 position, vec3 ray, float roughness) {
    View view = params.view;
    vec2 size = vec2(view.size);
    vec4 from = view.clip_from_relative * vec4(position, 1.0), way = view.clip_from_relative * vec4(ray, 0.0);
    // As far as the frustum's nearest plane, or all but to the vanishing point.
    vec4 room = from.w + vec4(from.xy, -from.xy), closing = -(way.w + vec4(way.xy, -way.xy));
    float far = 1e4 * max(from.w, length(position));
    for (uint side = 0; side < 4; side++) if (closing[side] > 0.0) far = min(far, room[side] / closing[side]);
    if (way.z > way.w) far = min(far, (from.w - from.z) / (way.z - way.w));
    vec4 to = from + way * far;
    vec3 start = from.xyz / from.w, span = (to.xyz / to.w - start) * vec3(0.5 * size, 1.0);
    start.xy = (start.xy * 0.5 + 0.5) * size;
    float pixels = length(span.xy), low = 1.5 / pixels;
    if (!(low < 1.0)) return vec4(0.0);

    for (uint step = 1; step <= STEPS; step++) {
        float share = float(step) / float(STEPS), high = max(low, share * sqrt(share)), next = high;
        if (is_behind(start + span * high)) {
            for (uint halving = 0; halving < HALVINGS; halving++) {
                float middle = 0.5 * (low + high);
                if (is_behind(start + span * middle)) high = middle;
                else low = middle;
            }
            vec3 point = start + span * high;
            uvec2 pixel = uvec2(clamp(point.xy, vec2(0.0), size - 1.0));
            vec3 normal = fetch(params.normals, pixel, 0).xyz, met = unproject(view, vec2(pixel) + 0.5, fetch(params.depth, pixel, 0).x);
            // Having only passed behind something, it goes on.
            float grain = pixel_size(view, met);
            if (dot(normal, ray) < 0.0 && distance(unproject(view, point.xy, point.z), met) < 0.03 * distance(met, position) + 6.0 * grain) {
                float level = log2(max(2.0 * roughness * roughness * distance(met, position) / grain, 1.0));
                vec2 uv = point.xy / size, edges = min(min(uv, 1.0 - uv) * 12.0, 1.0);
                vec3 sharp = sample_flat(params.under.index, params.surroundings.filtering, uv, 0.0).rgb;
                return vec4(mix(sharp, sample_flat(params.blurred.index, params.surroundings.filtering, uv, level - 1.0).rgb, min(level, 1.0)), edges.x * edges.y);
            }
        }
        low = next;
    }
    return vec4(0.0);
}

void main() {
    uvec2 pixel = gl_GlobalInvocationID.xy;
    View view = params.view;
    if (any(greaterThanEqual(pixel, view.size))) return;
    vec4 color = fetch(params.under, pixel, 0), mirrored = fetch(params.mirrored, pixel, 0);
    if (mirrored.a < ROUGHEST && mirrored.rgb != vec3(0.0)) {
        vec3 position = unproject(view, vec2(pixel) + 0.5, fetch(params.depth, pixel, 0).x);
        vec3 normal = unit(fetch(params.normals, pixel, 0).xyz), to_eye = direction_to_eye(view, position);
        float roughness = max(mirrored.a, 0.045), lift = 0.75 * pixel_size(view, position);
        // Where frames are averaged, each takes another facet, which also softens the edges of what is found.
        vec3 facet = normal;
        if (view.jitter != vec2(0.0)) {
            vec2 chance = fract(vec2(gradient_noise(vec2(pixel)), gradient_noise(vec2(pixel.yx) + 17.0)) + view.jitter);
            vec3 right = unit(cross(normal, abs(normal.x) < 0.6 ? vec3(1, 0, 0) : vec3(0, 1, 0)));
            vec2 slope = min(roughness * roughness, 0.05) * sqrt(chance.x) * vec2(cos(2.0 * PI * chance.y), sin(2.0 * PI * chance.y));
            facet = unit(normal + mat2x3(right, cross(normal, right)) * slope);
        }
        vec4 met = trace(position + normal * lift, reflect(-to_eye, facet), roughness);
        float share = met.a * min((ROUGHEST - roughness) * 5.0, 1.0);
        color.rgb = storable(color.rgb + mirrored.rgb * share * (met.rgb - gather(params.surroundings, normal, to_eye, roughness)));
    }
    store(params.color, pixel, color);
}
