#version 460
// Lists, for each tile, those of its block's lights that reach the surfaces in it. A group lies within one block.

#include "common/view.glsl"
#include "lighting/light/bins.glsl"

// A group is 1 << this many tiles wide.
EXPORT uint LEAST_BLOCK_SHIFT = 3u;

layout(local_size_x = 1 << LEAST_BLOCK_SHIFT, local_size_y = 1 << LEAST_BLOCK_SHIFT) in;

PARAMS {
    IN(vec4) spheres;
    IN(uint) count;
    IN(uint) blocks;
    OUT(uvec2) tiles;
    OUT(uvec2) pool;
    INOUT(uint) pool_used;
    View view;
    LightGrid grid;
    Texture depth;
    // The pool starts with so many for each tile. Longer lists share the rest.
    uint own_words;
    uint pool_size;
} params;

// The points within `radius` of the segment from `start` to `start + axis`.
struct Capsule {
    vec3 start;
    vec3 axis;
    float inverse_length_squared;
    float radius;
};

// Around every pixel centre of the tile, between the depths found in it. The radius is negative if it is empty.
Capsule bound_tile(uvec2 tile) {
    uvec2 first = tile * TILE_SIZE, last = min(first + TILE_SIZE, params.view.size) - 1;
    float nearest = 0.0, farthest = 1.0;
    for (uint y = 0; y < TILE_SIZE; y++) {
        for (uint x = 0; x < TILE_SIZE; x++) {
            float depth = fetch(params.depth, min(first + uvec2(x, y), last), 0).x;
            nearest = max(nearest, depth);
            farthest = min(farthest, depth > 0.0 ? depth : 1.0);
        }
    }
    if (nearest == 0.0) return Capsule(vec3(0.0), vec3(0.0), 0.0, -1.0);
    vec2 centre = vec2(first + last + 1) * 0.5;
    vec3 start = unproject(params.view, centre, nearest), end = unproject(params.view, centre, farthest);
    float radius = 0.0;
    for (uint corner = 0; corner < 4; corner++) {
        vec2 pixel = vec2(mix(first, last, bvec2(corner & 1, corner >> 1))) + 0.5;
        radius = max(radius, max(distance(unproject(params.view, pixel, nearest), start), distance(unproject(params.view, pixel, farthest), end)));
    }
    radius += 1e-5 * length(end);
    return Capsule(start, end - start, 1.0 / max(dot(end - start, end - start), 1e-20), radius);
}

// Those of one word's lights that touch the capsule.
uint narrow(IN(vec4) spheres, Capsule capsule, uint word, uint candidates) {
    uint kept = 0;
    FOR_EACH_BIT(candidates, bit,
        vec4 sphere = spheres.at[word * 32 + bit];
        vec3 offset = sphere.xyz - capsule.start;
        offset = fma(capsule.axis, -vec3(clamp(dot_fma(offset, capsule.axis) * capsule.inverse_length_squared, 0.0, 1.0)), offset);
        float reach = sphere.w + capsule.radius;
        kept |= dot_fma(offset, offset) > reach * reach ? 0 : 1u << bit;
    )
    return kept;
}

// Writes the words that are not empty, as far as there is room, and counts them all.
uint list_words(Capsule capsule, uint start, uint room) {
    uint block = block_start(params.grid, grid_group() >> params.grid.block_shift - LEAST_BLOCK_SHIFT);
    uint words = divide_up(params.count.at[0], 32), count = 0;
    IN(uint) blocks = params.blocks;
    IN(vec4) spheres = params.spheres;
    for (uint word = 0; word < words; word++) {
        uint candidates = blocks.at[block + word];
        if (candidates == 0) continue;
        uint mask = narrow(spheres, capsule, word, candidates);
        if (mask != 0 && count < room) params.pool.at[start + count] = uvec2(word, mask);
        count += uint(mask != 0);
    }
    return count;
}

void main() {
    uvec2 tile = thread_pixel();
    if (any(greaterThanEqual(tile, params.grid.tiles))) return;
    Capsule capsule = bound_tile(tile);
    uint index = tile.y * params.grid.tiles.x + tile.x, shared_start = params.grid.tiles.x * params.grid.tiles.y * params.own_words;
    uvec2 list = uvec2(index * params.own_words, 0);
    if (capsule.radius >= 0.0) list.y = list_words(capsule, list.x, params.own_words);
    if (list.y > params.own_words) {
        list.x = shared_start + atomicAdd(params.pool_used.at[0], list.y);
        if (list.x + list.y > params.pool_size) {
            // Pulled back, so that the counter cannot wrap round.
            atomicMin(params.pool_used.at[0], params.pool_size);
            list.x = NONE;
        } else {
            list_words(capsule, list.x, list.y);
        }
    }
    params.tiles.at[index] = list;
}
