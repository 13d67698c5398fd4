#version 460
// Averages occlusion over one period of its pattern, among the sites that lie in the same plane. That also upsamples it.

#include "common/normals.glsl"
#include "lighting/ssao/sites.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    View view;
    Texture depth;
    Texture normals;
    Texture sums;
    Storage occlusion;
    uint shift;
} params;

void main() {
    uvec2 pixel = thread_pixel();
    View view = params.view;
    if (any(greaterThanEqual(pixel, view.size))) return;
    float depth = fetch(params.depth, pixel, 0).x;
    vec2 sums = vec2(1e-6);
    if (depth > 0.0) {
        vec3 position = unproject(view, vec2(pixel) + 0.5, depth), normal = fetch_normal(params.normals, pixel);
        float tolerance = 3.0 * (view.clip_from_relative * vec4(position, 1.0)).w / view.focal_length;
        for (int tap = 0; tap < 16; tap++) {
            ivec2 wanted = (ivec2(pixel) - int(params.shift) >> params.shift) + ivec2(tap % 4, tap / 4) - 1;
            uvec2 site = uvec2(clamp(wanted, ivec2(0), ivec2(site_count(view, params.shift)) - 1)), at = site_pixel(view, site, params.shift);
            vec3 offset = unproject(view, vec2(at) + 0.5, max(fetch(params.depth, at, 0).x, 1e-20)) - position;
            float weight = clamp(1.0 - abs(dot(offset, normal)) / tolerance, 0.0, 1.0) * clamp(4.0 * dot(fetch_normal(params.normals, at), normal) - 2.5, 0.0, 1.0);
            if (weight > 0.0) sums += fetch(params.sums, site, 0).xy * weight;
        }
    }
    store(params.occlusion, pixel, vec4(clamp(sums.x / sums.y, 0.0, 1.0)));
}
