#version 460
// Gives each pixel the rough reflection of the sites around it, and averages that over frames: no longer than its diffuse light,
// and for a short while only if the eye moves.

#include "gi/live/history.glsl"
#include "gi/live/lobes.glsl"
#include "gi/random.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    View view;
    Sites sites;
    // Its `light` is that of the reflections.
    LiveHistory history;
    Texture depth;
    Texture normals;
    Texture mirrored;
    Texture diffuse;
    Storage light;
    uvec2 site_count;
    uint spacing;
    uint frame;
} params;

void main() {
    View view = params.view;
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, view.size))) return;
    vec4 mirrored = fetch(params.mirrored, pixel, 0), light = vec4(0.0);
    if (is_gathered(mirrored)) {
        vec3 position = unproject(view, vec2(pixel) + 0.5, fetch(params.depth, pixel, 0).x), normal = fetch_normal(params.normals, pixel);
        vec4 sum = interpolate(params.sites, params.site_count, params.spacing, view, pixel, position, normal), diffuse = fetch(params.diffuse, pixel, 0);
        vec4 old = remembered(params.history, view, pixel, position, normal).light;
        // The frames in which the line of sight turns by half the lobe's width.
        float steady = 0.5 * mirrored.a * mirrored.a * length(position) / max(length(params.history.eye_shift), 1e-9);
        float trust = min(5.0 * sum.a, 1.0), frames = min(old.a + trust, max(min(diffuse.a, steady), 4.0));
        // One that no site has stood for yet takes its diffuse light.
        light.rgb = mix(old.a > 0.0 ? old.rgb : diffuse.rgb, sum.rgb / max(sum.a, 1e-9), min(trust / max(frames, 0.2), 1.0));
        light = vec4(rounded(storable(light.rgb), hash(pixel.x + (pixel.y << 16) + hash(params.frame))), max(frames, 0.01));
    }
    store(params.light, pixel, light);
}
