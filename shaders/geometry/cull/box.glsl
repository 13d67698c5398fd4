// A box in clip space, with its frustum test and its HiZ test.

#include "common/flags.glsl"

// Projection is linear before the divide, so the corners are exactly centre ± x ± y ± z.
struct ClipBox {
    vec4 centre;
    vec4 x;
    vec4 y;
    vec4 z;
    // How far past its sides it may draw, in clip space.
    vec2 margin;
};

// How far the box reaches from its centre along a clip-space plane's normal.
float reach(ClipBox box, vec4 plane) {
    return abs(dot(box.x, plane)) + abs(dot(box.y, plane)) + abs(dot(box.z, plane));
}

const vec4 NEAR_PLANE = vec4(0, 0, -1, 1);

// The margin covers rounding, which differs between here and the vertex shader.
bool is_behind(ClipBox box, vec4 plane) {
    return dot(box.centre, plane) + reach(box, plane) * 1.0001 < -1e-5 * abs(box.centre.w) * abs(plane.w);
}

bool is_outside(ClipBox box) {
    vec2 side = 1.0 + box.margin;
    bvec3 low = bvec3(is_behind(box, vec4(1, 0, 0, side.x)), is_behind(box, vec4(0, 1, 0, side.y)), is_behind(box, vec4(0, 0, 1, 0)));
    bvec3 high = bvec3(is_behind(box, vec4(-1, 0, 0, side.x)), is_behind(box, vec4(0, -1, 0, side.y)), is_behind(box, NEAR_PLANE));
    return any(low) || any(high);
}

// The rasteriser snaps vertices to a grid, which Vulkan allows to be as coarse as this many pixels.
// Samples lie up to 3/8 of a pixel from its centre.
#define SNAP (HAS_MSAA ? 7.0 / 16.0 : 1.0 / 16.0)

// A box that crosses the near plane has no bounded picture. Nor has NaN.
bool is_before_eye(ClipBox box) {
    return dot(box.centre, NEAR_PLANE) > reach(box, NEAR_PLANE);
}

// In front of the near plane, projection keeps a box convex: its corners bound it in x, y and depth.
mat2x3 projected_bounds(ClipBox box) {
    vec3 low = vec3(3e38), high = vec3(-3e38);
    [[unroll]] for (uint corner = 0; corner < 8; corner++) {
        vec3 signs = vec3(uvec3(corner) >> uvec3(0, 1, 2) & 1) * 2.0 - 1.0;
        vec4 clip = box.centre + box.x * signs.x + box.y * signs.y + box.z * signs.z;
        vec3 point = clip.xyz * (1.0 / clip.w);
        low = min(low, point);
        high = max(high, point);
    }
    return mat2x3(low, high);
}

bool may_show(ClipBox box, Texture hiz, uvec2 picture) {
    if (!is_before_eye(box)) return true;
    mat2x3 bounds = projected_bounds(box);
    vec3 low = bounds[0], high = bounds[1];

    // The pixels whose centres it may cover.
    vec2 size = vec2(picture);
    vec2 first = max(ceil(((low.xy - box.margin) * 0.5 + 0.5) * size - 0.5 - SNAP), 0.0);
    vec2 last = min(floor(((high.xy + box.margin) * 0.5 + 0.5) * size - 0.5 + SNAP), size - 1.0);
    if (any(greaterThan(first, last))) return false;

    // The finest level at which they span two texels or fewer each way. Level n has 2 << n pixels to a texel.
    uvec2 from = whole(first), to = whole(last), span = to - from;
    uint shift = max(findMSB(span.x | span.y), 1);
    if (any(greaterThan((to >> shift) - (from >> shift), uvec2(1)))) shift++;
    from >>= shift;
    to >>= shift;
    vec4 depths = vec4(
        fetch(hiz, from, shift - 1).x,
        fetch(hiz, uvec2(to.x, from.y), shift - 1).x,
        fetch(hiz, uvec2(from.x, to.y), shift - 1).x,
        fetch(hiz, to, shift - 1).x);
    float farthest = min(min(depths.x, depths.y), min(depths.z, depths.w));
    // The margin covers rounding, so that a face that ties in depth is drawn.
    return high.z * 1.00001 + 1e-9 >= farthest;
}
