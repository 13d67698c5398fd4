#version 460
// Glyphs, straight from their curves. By Green's theorem, the share of a pixel that a glyph covers is a sum over its
// curves: each adds the area of the pixel that lies to its left, with the sign of its direction.

#include "overlay/text/records.glsl"

TARGET(R16G16B16A16_SFLOAT, NONE, 1, Over)

PARAMS {
    IN(TextLabel) labels;
    IN(GlyphQuad) quads;
    IN(GlyphCurve) curves;
    IN(Tint) tints;
    IN(uvec2) order;
    IN(uint) count;
    // It has no jitter and the final size, unlike the depth.
    View view;
    Texture depth;
    uvec2 drawn_size;
} params;

#ifdef VERTEX
layout(location = 0) out vec2 point;
layout(location = 1) flat out vec4 color;
layout(location = 2) flat out uvec2 curves;
layout(location = 3) flat out vec2 outline_hidden;

void main() {
    uint number = gl_VertexIndex / 6, corner = 0x312210 >> 4 * (gl_VertexIndex % 6) & 3;
    gl_Position = NOWHERE;
    if (number >= params.count.at[0]) return;
    GlyphQuad quad = params.quads.at[params.order.at[number].y];
    TextLabel label = params.labels.at[quad.label];
    color = vec4(quad.is_outline != 0 ? label.outline_color : label.color.rgb, label.color.a);
    if (label.tint != NONE) color *= vec4(params.tints.at[label.tint].color, params.tints.at[label.tint].opacity);
    curves = uvec2(quad.first_curve, quad.first_curve + quad.curves);
    outline_hidden = vec2(quad.is_outline != 0 ? label.outline : 0.0, label.hidden);

    // The quad grows by the ems that a pixel spans, so that it takes in each pixel that the glyph touches.
    mat3x4 to_clip = clip_from_label(label, params.view);
    vec4 centre = to_clip * vec3(quad.origin + 0.5 * (quad.bounds.xy + quad.bounds.zw), 1.0);
    vec2 to_pixels = 0.5 * vec2(params.view.size) / max(centre.w * centre.w, 1e-12);
    vec2 across = (to_clip[0].xy * centre.w - centre.xy * to_clip[0].w) * to_pixels;
    vec2 upwards = (to_clip[1].xy * centre.w - centre.xy * to_clip[1].w) * to_pixels;
    vec2 pixel = vec2(length(upwards), length(across)) / max(abs(across.x * upwards.y - across.y * upwards.x), 1e-12);
    vec2 margin = outline_hidden.x + min(0.75 * pixel, 4.0);
    point = mix(quad.bounds.xy - margin, quad.bounds.zw + margin, vec2(corner & 1, corner >> 1));
    gl_Position = to_clip * vec3(quad.origin + point, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) in vec2 point;
layout(location = 1) flat in vec4 color;
layout(location = 2) flat in uvec2 curves;
layout(location = 3) flat in vec2 outline_hidden;
layout(location = 0) out vec4 result;

// Where a coordinate of a curve passes two values, or its nearest end.
vec2 crossings(float from, float control, float to, vec2 values) {
    float bend = from - 2.0 * control + to, slope = control - from;
    vec2 rise = clamp(values, min(from, to), max(from, to)) - from;
    return clamp(abs(rise) / max(abs(slope) + sqrt(max(slope * slope + bend * rise, 0.0)), 1e-20), 0.0, 1.0);
}

vec2 blossom(vec2 from, vec2 control, vec2 to, float s, float t) {
    return mix(mix(from, control, s), mix(control, to, s), t);
}

// Of the pixel, which is the square from 0 to 1.
float area_to_the_left(vec2 from, vec2 control, vec2 to) {
    float height = clamp(to.y, 0.0, 1.0) - clamp(from.y, 0.0, 1.0);
    if (height == 0.0 || max(from.x, to.x) <= 0.0) return 0.0;
    if (min(from.x, to.x) >= 1.0) return height;
    if (from.x == to.x) return height * from.x;
    vec2 rows = crossings(from.y, control.y, to.y, from.y < to.y ? vec2(0.0, 1.0) : vec2(1.0, 0.0));
    vec2 inside = clamp(crossings(from.x, control.x, to.x, from.x < to.x ? vec2(0.0, 1.0) : vec2(1.0, 0.0)), rows.x, rows.y);
    vec2 a = blossom(from, control, to, inside.x, inside.x), c = blossom(from, control, to, inside.y, inside.y);
    vec2 b = blossom(from, control, to, inside.x, inside.y) - a, chord = c - a;
    float beyond = from.x < to.x ? clamp(to.y, 0.0, 1.0) - c.y : a.y - clamp(from.y, 0.0, 1.0);
    return beyond + chord.y * clamp(0.5 * (a.x + c.x), 0.0, 1.0) + (b.x * chord.y - b.y * chord.x) / 3.0;
}

// From the origin, by the Gauss-Newton method from the nearest point of the chord.
float distance_to(vec2 from, vec2 control, vec2 to) {
    float t = clamp(dot(-from, to - from) / max(dot(to - from, to - from), 1e-20), 0.0, 1.0);
    float nearest = min(length(from), length(to));
    for (uint round = 0; round < 4; round++) {
        vec2 at = blossom(from, control, to, t, t), slope = 2.0 * mix(control - from, to - control, t);
        float curving = dot(slope, slope) + max(2.0 * dot(at, from - 2.0 * control + to), 0.0);
        nearest = min(nearest, length(at));
        t = clamp(t - dot(at, slope) / max(curving, 1e-20), 0.0, 1.0);
    }
    return nearest;
}

void main() {
    vec2 across = dFdx(point), down = dFdy(point), pixel = max(sqrt(across * across + down * down), 1e-7);
    float outline = outline_hidden.x, width = sqrt(pixel.x * pixel.y), nearest = outline + width, covered = 0.0;
    for (uint index = curves.x; index < curves.y; index++) {
        GlyphCurve it = params.curves.at[index];
        vec2 from = it.from - point, control = it.control - point, to = it.to - point;
        covered += area_to_the_left(from / pixel + 0.5, control / pixel + 0.5, to / pixel + 0.5);
        if (outline > 0.0 && length(max(max(min(from, to), -max(from, to)), 0.0)) < nearest) {
            nearest = min(nearest, distance_to(from, control, to));
        }
    }
    covered = min(abs(covered), 1.0);

    // The farthest depth around the pixel lets text that lies on a surface show.
    vec2 centre = gl_FragCoord.xy * vec2(params.drawn_size) / vec2(params.view.size);
    float depth = 1.0;
    for (uint corner = 0; corner < 4; corner++) {
        depth = min(depth, fetch(params.depth, min(uvec2(max(centre + 2.0 * vec2(corner & 1, corner >> 1) - 1.0, 0.0)), params.drawn_size - 1), 0).x);
    }
    float opacity = clamp(color.a, 0.0, 1.0) * (gl_FragCoord.z * 1.00001 >= depth ? 1.0 : outline_hidden.y);
    // An outline takes the share that leaves just the rim once its glyph has been drawn over it.
    float band = max(min(nearest + 0.5 * width, outline) - max(nearest - 0.5 * width, -outline), 0.0) / width;
    float rim = max(band - covered, 0.0) / max(1.0 - opacity * covered, 1e-4);
    result = vec4(color.rgb, 1.0) * opacity * (outline > 0.0 ? min(rim, 1.0) : covered);
}
#endif
