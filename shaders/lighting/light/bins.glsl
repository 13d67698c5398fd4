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

const uint FROM_TILE = 0, FROM_BLOCK = 1, FROM_ALL = 2;

struct LightWalk {
    uint source;
    uint start;
    uint steps;
};

uint block_start(LightGrid grid, uvec2 block) {
    return (block.y * grid.blocks.x + block.x) * grid.block_words;
}

LightWalk walk_lights(LightBins bins, Tile tile) {
    uint words = divide_up(bins.count.at[0], 32);
    if (bins.grid.tiles.x == 0) return LightWalk(FROM_ALL, 0, words);
    uvec2 list = bins.tiles.at[tile.place.y * bins.grid.tiles.x + tile.place.x];
    if (list.x == NONE || tile.is_loose) return LightWalk(FROM_BLOCK, block_start(bins.grid, tile.place >> bins.grid.block_shift), words);
    return LightWalk(FROM_TILE, list.x, list.y);
}

// A word's number, and a bit for each of its lights that the walk visits.
uvec2 light_word(LightBins bins, LightWalk walk, uint step) {
    if (walk.source == FROM_TILE) return bins.pool.at[walk.start + step];
    if (walk.source == FROM_BLOCK) return uvec2(step, bins.blocks.at[walk.start + step]);
    return uvec2(step, ~0u >> 32 - min(bins.count.at[0] - step * 32, 32));
}
