#version 460
// Lines with round ends. Each is a quad on screen, in which a pixel's distance from the line gives its coverage.

#include "common/view.glsl"

struct Line {
    vec3 from;
    vec3 to;
    vec3 color;
    float width;
    float hidden;
    uint layers;
};
BUFFERS(Line);

TARGET(R16G16B16A16_SFLOAT, NONE, 1, Over)

PARAMS {
    IN(Line) lines;
    // It has no jitter and the final size, unlike the depth.
    View view;
    Texture depth;
    uvec2 drawn_size;
} params;

#ifdef VERTEX
// In pixels, with depths.
layout(location = 0) flat out mat2x3 ends;
layout(location = 2) flat out vec3 color;
layout(location = 3) flat out vec2 width_hidden;

// Cuts a line off well outside the picture, which keeps its numbers small.
vec4 cut_end(vec4 end, vec4 other) {
    for (uint side = 0; side < 4; side++) {
        vec2 inside = 2.0 * vec2(end.w, other.w) + (side < 2 ? 1.0 : -1.0) * vec2(end[side % 2], other[side % 2]);
        if (inside.x < 0.0 && inside.y > 0.0) end = mix(end, other, inside.x / (inside.x - inside.y));
    }
    return end;
}

void main() {
    Line line = params.lines.at[gl_VertexIndex / 6];
    View view = params.view;
    vec4 first = view.clip_from_relative * vec4(line.from - view.eye, 1.0), second = view.clip_from_relative * vec4(line.to - view.eye, 1.0);
    vec4 from = clip_end(first, second), to = clip_end(second, first);
    from = cut_end(from, to);
    to = cut_end(to, from);
    vec3 half_size = vec3(0.5 * vec2(view.size), 1.0), shift = vec3(1.0, 1.0, 0.0);
    ends = mat2x3((from.xyz / from.w + shift) * half_size, (to.xyz / to.w + shift) * half_size);
    color = line.color;
    width_hidden = vec2(line.width, line.hidden);

    uint corner = 0x312210 >> 4 * (gl_VertexIndex % 6) & 3;
    vec2 direction = ends[1].xy - ends[0].xy;
    direction = (dot(direction, direction) > 1e-12 ? normalize(direction) : vec2(1.0, 0.0)) * (0.5 * line.width + 1.0);
    vec2 point = (corner < 2 ? ends[0].xy - direction : ends[1].xy + direction) + vec2(-direction.y, direction.x) * (corner % 2 == 0 ? -1.0 : 1.0);
    bool shows = (line.layers & view.layers) != 0 && min(first.z - first.w, second.z - second.w) < 0.0 && length(ends[0]) + length(ends[1]) + line.width < 1e9;
    gl_Position = vec4(shows ? point / half_size.xy - 1.0 : vec2(0.0), 0.0, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in mat2x3 ends;
layout(location = 2) flat in vec3 color;
layout(location = 3) flat in vec2 width_hidden;
layout(location = 0) out vec4 result;

void main() {
    vec3 span = ends[1] - ends[0];
    vec3 nearest = ends[0] + span * clamp(dot(gl_FragCoord.xy - ends[0].xy, span.xy) / max(dot(span.xy, span.xy), 1e-12), 0.0, 1.0);
    float away = distance(nearest.xy, gl_FragCoord.xy), radius = 0.5 * width_hidden.x;
    float opacity = max(min(away + 0.5, radius) - max(away - 0.5, -radius), 0.0);
    // The farthest depth around the line's middle lets one that lies on a surface show.
    vec2 centre = nearest.xy * vec2(params.drawn_size) / vec2(params.view.size);
    float depth = 1.0;
    for (uint corner = 0; corner < 4; corner++) {
        depth = min(depth, fetch(params.depth, min(uvec2(max(centre + 2.0 * vec2(corner & 1, corner >> 1) - 1.0, 0.0)), params.drawn_size - 1), 0).x);
    }
    result = vec4(color, 1.0) * opacity * (nearest.z * 1.00001 >= depth ? 1.0 : width_hidden.y);
}
#endif
