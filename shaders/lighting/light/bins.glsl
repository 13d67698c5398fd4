// Light binning: which lights may reach which part of the picture. Decals are binned the same way.
//
// Visible lights are numbered, 32 to a word of bits. Each large block of pixels has a bit for every light, so it can
// never overflow. Each small tile has a list of the words that are not empty after a test against its depth. Long
// lists share a pool; a tile that finds the pool full uses its block's bits, which is slower and gives the same
// picture. All three ways visit lights in the same order.

#include "lighting/light/records.glsl"

// Pixels along a tile's side.
EXPORT uint TILE_SIZE = 8u;

struct LightGrid {
    // Zero if the lights are not binned.
    uvec2 tiles;
    uvec2 blocks;
    // A block is 1 << block_shift tiles wide.
    uint block_shift;
    // The room for each block.
    uint block_words;
};

struct LightBins {
    IN(uint) count;
    IN(uint) blocks;
    // Where each tile's list starts in the pool, or NONE; and its length.
    IN(uvec2) tiles;
    // A word's number and its bits.
    IN(uvec2) pool;
    LightGrid grid;
};

// Where a surface looks for its lights.
struct Tile {
    uvec2 place;
    // Set for one that is not in the depth buffer, for which only blocks hold.
    bool is_loose;
};

struct LightWalk {
    IN(uint) words;
    uint start;
    // Two in a tile's list, one in a block's bits, and zero if all lights are visited.
    uint stride;
    uint steps;
    uint count;
};

uint block_start(LightGrid grid, uvec2 block) {
    return (block.y * grid.blocks.x + block.x) * grid.block_words;
}

// Neither this nor `light_word` branches, as a branch costs a CPU more than a load.
LightWalk walk_lights(LightBins bins, Tile tile) {
    uint count = bins.count.at[0], words = divide_up(count, 32), binned = min(bins.grid.tiles.x, 1);
    uvec2 list = bins.tiles.at[binned * (tile.place.y * bins.grid.tiles.x + tile.place.x)];
    bool is_list = all(bvec3(binned != 0, list.x != NONE, !tile.is_loose));
    uvec3 run = mix(uvec3(binned * block_start(bins.grid, tile.place >> bins.grid.block_shift), binned, words), uvec3(2 * list.x, 2, list.y), bvec3(is_list));
    return LightWalk(uintIn(mix(uvec2(bins.blocks), uvec2(bins.pool), bvec2(is_list))), run.x, run.y, run.z, count);
}

// A word's number, and a bit for each of its lights that the walk visits.
uvec2 light_word(LightWalk walk, uint step) {
    uint at = walk.start + step * walk.stride;
    uvec2 stored = uvec2(walk.words.at[at], walk.words.at[at + walk.stride / 2]);
    return mix(uvec2(step, ~0u >> 32 - min(walk.count - step * 32, 32)), stored, greaterThan(uvec2(walk.stride), uvec2(1, 0)));
}

// Runs `body` with `index` as each light that a walk visits.
#define FOR_EACH_LIGHT(walk, index, body)                                     \
    if (walk.steps != 0) { uint step = 0; do {                                \
        uvec2 word = light_word(walk, step);                                  \
        FOR_EACH_BIT(word.y, bit, uint index = word.x * 32 + bit; body)       \
    } while (++step < walk.steps); }
