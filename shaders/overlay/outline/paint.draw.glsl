#version 460
// Lays the lines and the fills over the picture. A line runs over another outline's meshes only if it is nearer.

#include "common/fullscreen.glsl"
#include "overlay/outline/records.glsl"

TARGET(R16G16B16A16_SFLOAT, NONE, 1, Over)

PARAMS {
    IN(Outline) outlines;
    Texture mask;
    Texture mask_depth;
    Texture nearest;
    uint height;
    uint reach;
} params;

#ifdef FRAGMENT
layout(location = 0) out vec4 result;

void main() {
    uvec2 pixel = whole(gl_FragCoord.xy);
    uint own = fetch_uint(params.mask, pixel).x, winner = 0;
    float own_opacity = opacity_of(params.outlines, own), own_depth = own_opacity > 0.0 ? fetch(params.mask_depth, pixel, 0).x : 0.0;
    float best = 0.0, strength = 0.0;
    for (uint y = max(pixel.y, params.reach) - params.reach; y <= min(pixel.y + params.reach, params.height - 1); y++) {
        vec2 both = fetch(params.nearest, uvec2(pixel.x, y), 0).xy;
        for (uint which = 0; which < 2 && both.x != 0.0; which++, both.x = both.y) {
            uint mark = uint(abs(both.x)) / 64, away = uint(abs(both.x)) % 64;
            if (mark / 2 == own / 2) continue;
            if (own_depth > 0.0 && fetch(params.mask_depth, uvec2(both.x < 0.0 ? pixel.x - away : pixel.x + away, y), 0).x < own_depth) continue;
            float past = outline_of(params.outlines, mark).width + 1.0 - length(vec2(away, float(y) - float(pixel.y)));
            float opacity = clamp(past, 0.0, 1.0) * opacity_of(params.outlines, mark);
            if (opacity > 0.0 && opacity + 1e-3 * past > best) {
                best = opacity + 1e-3 * past;
                strength = opacity;
                winner = mark;
            }
        }
    }
    Outline under = outline_of(params.outlines, own);
    result = mix(vec4(under.color, 1.0) * (under.fill * own_opacity), vec4(outline_of(params.outlines, winner).color, 1.0), strength);
}
#endif
