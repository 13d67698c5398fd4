#version 460
// Gives each pixel the light of the sites around it, and averages that over frames. The average is long while frames differ from
// it only by their noise, and short once they differ in one direction.

#include "gi/live/history.glsl"
#include "gi/random.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    View view;
    // Their `near` has all the light.
    Sites sites;
    LiveHistory history;
    Texture depth;
    Texture normals;
    Storage light;
    Storage notes;
    uvec2 site_count;
    uint spacing;
    uint frame;
    float most_frames;
} params;

void main() {
    View view = params.view;
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, view.size))) return;
    float depth = fetch(params.depth, pixel, 0).x;
    if (depth == 0.0) {
        store(params.light, pixel, vec4(0.0));
        store(params.notes, pixel, vec4(-1.0));
        return;
    }
    vec3 position = unproject(view, vec2(pixel) + 0.5, depth), normal = fetch_normal(params.normals, pixel);
    vec4 sum = interpolate(params.sites, params.site_count, params.spacing, view, pixel, position, normal);
    Remembered old = remembered(params.history, view, pixel, position, normal);
    // A pixel that no site stands for, as on a wire, mostly keeps what it has.
    float trust = min(5.0 * sum.a, 1.0), frames = old.light.a, before = luminance(old.light.rgb);
    vec3 light = sum.a > 0.0 ? sum.rgb / sum.a : old.light.rgb;
    vec2 drift = vec2(0.0, 0.2);
    if (frames > 0.5) {
        // Of its luminance; or along its own colour, which shows a change of hue too.
        vec3 gain = light - old.light.rgb;
        vec2 scales = vec2(before, length(old.light.rgb)) + 0.002;
        vec2 changes = vec2(luminance(gain), dot(gain, old.light.rgb) / scales.y) / scales;
        float change = clamp(abs(changes.x) > abs(changes.y) ? changes.x : changes.y, -1.0, 1.5);
        drift.x = mix(old.drift.x, change, 0.2 * trust);
        drift.y = mix(old.drift.y, abs(change - drift.x), 0.05 * trust);
        float excess = abs(drift.x) - 1.1 * old.drift.y - 0.01;
        if (excess > 0.0) frames = min(frames, 2.0 + 0.3 / excess);
    }
    // Later frames count for more, as the cache had fewer bounces before.
    frames = min(frames + (frames < 3.0 ? 1.0 : 0.4) * trust, params.most_frames);
    light = mix(old.light.rgb, light, min(trust / max(frames, 1e-6), 1.0));
    store(params.light, pixel, vec4(rounded(storable(light), hash(pixel.x + (pixel.y << 16) + hash(params.frame))), frames));
    store(params.notes, pixel, without_nan(vec4(normal_code(normal), log2(length(position)), drift)));
}
