#version 460
// Finds the two marks in each pixel's row whose lines reach furthest past it. Two, since one may be its own.

#include "overlay/outline/records.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    IN(Outline) outlines;
    Texture mask;
    // For each: the mark times 64 plus the distance, negated if it lies to the left.
    Storage nearest;
    uvec2 size;
    uint reach;
} params;

void main() {
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, params.size))) return;
    // The mark, the column, and the square of the height that the line has here.
    vec3 best = vec3(0.0), second = vec3(0.0);
    for (uint x = max(pixel.x, params.reach) - params.reach; x <= min(pixel.x + params.reach, params.size.x - 1); x++) {
        uint mark = fetch_uint(params.mask, uvec2(x, pixel.y)).x;
        if (opacity_of(params.outlines, mark) == 0.0) continue;
        float away = float(x) - float(pixel.x), width = outline_of(params.outlines, mark).width + 1.0;
        vec3 found = vec3(mark, x, width * width - away * away);
        if (found.z > best.z) {
            if (found.x != best.x) second = best;
            best = found;
        } else if (found.z > second.z && found.x != best.x) {
            second = found;
        }
    }
    vec2 marks = vec2(best.x, second.x), offsets = (vec2(best.y, second.y) - float(pixel.x)) * sign(marks);
    store(params.nearest, pixel, vec4(marks * mix(vec2(64.0), vec2(-64.0), lessThan(offsets, vec2(0.0))) + offsets, 0.0, 0.0));
}
