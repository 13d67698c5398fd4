#version 460
// SSAO, as GTAO: Jimenez and others, "Practical Real-Time Strategies for Accurate Indirect
// Occlusion", 2016. In a few planes through the line of sight, it finds the horizon on each side and integrates the
// cosine between them in closed form. Each site of a 4x4 block has other planes, which the denoiser averages.

#include "common/normals.glsl"
#include "lighting/ssao/sites.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    View view;
    Texture depth;
    Texture normals;
    // What is open, and what would be with nothing around.
    Storage sums;
    float radius;
    uint shift;
} params;

const uint PLANES = 2, STEPS = 6;

// From the line of sight to the horizon at `angle`, for a normal at `lean`.
float arc(float angle, float lean) {
    return 0.25 * (cos(lean) + 2.0 * angle * sin(lean) - cos(2.0 * angle - lean));
}

void main() {
    View view = params.view;
    uvec2 site = thread_pixel(), pixel = site_pixel(view, site, params.shift);
    if (any(greaterThanEqual(site, site_count(view, params.shift)))) return;
    float depth = fetch(params.depth, pixel, 0).x;
    if (depth == 0.0) {
        store(params.sums, site, vec4(0.0));
        return;
    }
    vec2 centre = vec2(pixel) + 0.5, sums = vec2(0.0);
    vec3 position = unproject(view, centre, depth), to_eye = direction_to_eye(view, position), normal = fetch_normal(params.normals, pixel);
    float reach = min(params.radius * view.focal_length / (view.clip_from_relative * vec4(position, 1.0)).w, float(view.size.y));
    uint cell = site.x % 4 + site.y % 4 * 4;
    for (uint plane = 0; plane < PLANES; plane++) {
        float turn = (float(plane) + (float(cell * 5 % 16) + 0.5) / 16.0) * (PI / float(PLANES));
        vec2 direction = vec2(cos(turn), sin(turn));
        vec3 across = unproject(view, centre + 8.0 * direction, depth) - position;
        across = normalize(across - to_eye * dot(across, to_eye));
        vec2 projected = vec2(max(dot(normal, to_eye), 1e-3), dot(normal, across));
        float lean = atan(projected.y, projected.x);
        for (float side = -1.0; side < 2.0; side += 2.0) {
            float open = cos(lean + side * PI / 2.0), horizon = open;
            for (uint step = 0; step < STEPS; step++) {
                float fraction = (float(step) + fract(float(cell) * 0.618 + float(plane) * 0.5)) / float(STEPS);
                vec2 at = floor(centre + direction * (side * (1.0 + reach * fraction * sqrt(fraction))));
                if (any(lessThan(at, vec2(0.0))) || any(greaterThanEqual(at, vec2(view.size)))) break;
                float there = fetch(params.depth, uvec2(at), 0).x;
                vec3 offset = unproject(view, at + 0.5, max(there, 1e-20)) - position;
                // Pixels lie a little beside the plane, so a flat surface is told by its own height.
                float span = length(offset), weight = clamp(5.0 - 5.0 * span / params.radius, 0.0, 1.0);
                if (there > 0.0 && dot(offset, normal) > 0.05 * span) horizon = max(horizon, mix(open, dot(offset, to_eye) / span, weight));
            }
            sums += length(projected) * vec2(arc(side * acos(min(horizon, 1.0)), lean), arc(lean + side * PI / 2.0, lean));
        }
    }
    store(params.sums, site, vec4(sums, 0.0, 0.0));
}
