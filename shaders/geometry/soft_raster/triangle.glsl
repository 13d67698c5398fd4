// Draws a triangle by the rasteriser's rules: corners snap to 1/256 of a pixel, and an edge belongs to the triangle right of it
// or below. The program defines `is_covered`.

#include "geometry/soft_raster/list.glsl"

// Of a pixel within the triangle. The weights are those of its second and third corner, on screen.
bool is_covered(int at, float depth, vec2 weights);

// Corners are in 256ths of a pixel from the middle of the first. `hidden` is the sign of the area of those that face away, or
// zero. `span` grows to hold its pixels, from the first to the last.
void draw_triangle(ivec3 x, ivec3 y, vec3 depths, int hidden, uint id, Pixels pixels, ivec2 size, inout ivec4 span) {
    ivec2 first = max(ivec2(min(x.x, min(x.y, x.z)), min(y.x, min(y.y, y.z))) + 255 >> 8, 0);
    ivec2 last = min(ivec2(max(x.x, max(x.y, x.z)), max(y.x, max(y.y, y.z))) >> 8, size - 1);

    // Each edge's function is positive inside, and weighs the corner opposite.
    ivec3 across = y.yzx - y.zxy, down = x.zxy - x.yzx;
    int area = across.y * down.z - across.z * down.y, side = sign(area);
    if (any(bvec4(area == 0, side == hidden, greaterThan(first, last)))) return;
    span = ivec4(min(span.xy, first), max(span.zw, last));
    across *= side;
    down *= side;
    ivec3 edges = across * (256 * first.x - x.yzx) + down * (256 * first.y - y.yzx);
    float inverse_area = 1.0 / float(area * side);
    ivec3 least = ivec3(lessThanEqual(2 * across + sign(down), ivec3(0)));
    ivec3 next_row = 256 * (down - (last.x - first.x) * across);

    int at = first.y * size.x + first.x, end = last.y * size.x + last.x, left = last.x - first.x;
    do {
        // Each thread first finds its next pixel, so that they write together.
        int found;
        float depth;
        vec2 weights;
        do {
            ivec3 margins = edges - least;
            weights = vec2(edges.yz) * inverse_area;
            depth = depths.x + dot(weights, depths.yz - depths.x);
            found = (margins.x | margins.y | margins.z | floatBitsToInt(depth)) >= 0 ? at : -1;
            bool wraps = left == 0;
            edges += wraps ? next_row : 256 * across;
            at += wraps ? size.x - (last.x - first.x) : 1;
            left = wraps ? last.x - first.x : left - 1;
        } while (all(bvec2(found < 0, at <= end)));
        if (found >= 0 && is_covered(found, depth, weights)) plot(pixels, found, id, depth);
    } while (at <= end);
}
