#version 460
// Keys the glyph quads that reach into the frustum by their labels' depth.

#include "transparency/blend/order.glsl"
#include "overlay/text/records.glsl"

layout(local_size_x = 64) in;

PARAMS {
    IN(TextLabel) labels;
    IN(GlyphQuad) quads;
    View view;
    OUT(uvec2) keys;
    uint label_count;
    uint count;
} params;

void main() {
    uint number = thread_index();
    if (number >= params.count) return;
    GlyphQuad quad = params.quads.at[number];
    TextLabel label = params.labels.at[min(quad.label, params.label_count - 1)];
    mat3x4 to_clip = clip_from_label(label, params.view);
    vec2 half_size = 0.5 * (quad.bounds.zw - quad.bounds.xy) + label.outline;
    vec4 centre = to_clip * vec3(quad.origin + 0.5 * (quad.bounds.xy + quad.bounds.zw), 1.0);
    vec4 reach = abs(to_clip[0]) * half_size.x + abs(to_clip[1]) * half_size.y;
    // A record in a gap between runs is left from a label that has gone. NaN fails too.
    bool shows = quad.label < params.label_count && number - label.first_quad < label.quads && (label.layers & params.view.layers) != 0;
    shows = shows && all(lessThanEqual(abs(centre.xyz) - reach.xyz, vec3(centre.w + reach.w) * 1.01));
    params.keys.at[number] = uvec2(shows ? depth_key(to_clip[2]) : NONE, number);
}
