// Terrains. All their grids lie in the geometry buffer, row by row, and a terrain's own space is (column, height, row).

#include "gpu_scene/transform.glsl"

EXPORT uint CHUNK_CELLS = 32u;
// Enough for 16,385 points.
const uint MOST_TIERS = 10;
EXPORT uint MOST_SPLAT_LEVELS = 10u;

// Offsets are in words, or NONE.
struct Terrain {
    uvec2 size;
    uint heights;
    // A bit for each cell, at the index of its first point.
    uint holes;
    // Each chunk has four words: its least and greatest heights, its error and a stamp. The finest tier is first.
    uint chunks;
    uint tiers;
    uint first_chunks[MOST_TIERS];
    // The middle of its heights, and half their range.
    vec2 span;
    // Each mip level of its splat map: see `splat.glsl`.
    uvec2 splat_size;
    uint splat_levels;
    uint splats[MOST_SPLAT_LEVELS];
    // Each has its material's slot, and its repeats to the metre.
    uint layers;
    uint layer_count;
    // The power to which a layer's height is raised for blending.
    float contrast;
    uvec2 occlusion_size;
    uint occlusion;
};
BUFFERS(Terrain);

uvec2 tier_size(uvec2 points, uint level) {
    return (points - 2) / (CHUNK_CELLS << level) + 1;
}

// A float at a point of a grid, and between its points.
float load_point(IN(uint) geometry, uint grid, uvec2 size, uvec2 point) {
    point = min(point, size - 1);
    return uintBitsToFloat(geometry.at[grid + point.y * size.x + point.x]);
}

float load_between(IN(uint) geometry, uint grid, uvec2 size, vec2 at) {
    uvec2 cell = min(uvec2(max(at, 0.0)), size - 2);
    uint first = grid + cell.y * size.x + cell.x;
    vec4 corners = uintBitsToFloat(uvec4(geometry.at[first], geometry.at[first + 1], geometry.at[first + size.x], geometry.at[first + size.x + 1]));
    vec2 within = at - vec2(cell), sides = mix(corners.xy, corners.zw, within.y);
    return mix(sides.x, sides.y, within.x);
}
