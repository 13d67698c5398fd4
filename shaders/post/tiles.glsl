// Reads what `tile_max.comp.glsl` has found.

#include "common/bindings.glsl"

struct TileMaxima {
    Texture longest;
    uint side;
    uvec2 count;
};

// In a pixel's tile and the eight around that.
vec2 longest_around(TileMaxima tiles, uvec2 pixel) {
    vec2 longest = vec2(0.0);
    [[unroll]] for (int index = 0; index < 9; index++) {
        ivec2 tile = clamp(ivec2(pixel / tiles.side) + ivec2(index % 3, index / 3) - 1, ivec2(0), ivec2(tiles.count) - 1);
        vec2 it = fetch(tiles.longest, uvec2(tile), 0).xy;
        if (dot(it, it) > dot(longest, longest)) longest = it;
    }
    return longest;
}
