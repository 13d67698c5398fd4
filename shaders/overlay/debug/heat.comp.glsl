#version 460
// Colours each tile by the number of lights that shading visits in it.

#include "lighting/light/bins.glsl"

layout(local_size_x = TILE_SIZE, local_size_y = TILE_SIZE) in;

PARAMS {
    LightBins bins;
    Storage color;
    uvec2 size;
} params;

// For 0, 3, 15, 63, 255, and 1,023 lights or more.
const vec3 RAMP[] = { vec3(0, 0, 0), vec3(0, 0, 1), vec3(0, 1, 0), vec3(1, 1, 0), vec3(1, 0, 0), vec3(1, 1, 1) };

void main() {
    if (any(greaterThanEqual(thread_pixel(), params.size))) return;
    LightWalk walk = walk_lights(params.bins, Tile(grid_group(), false));
    uint lights = 0;
    for (uint step = 0; step < walk.steps; step++) lights += bitCount(light_word(walk, step).y);
    float heat = min(log2(float(lights + 1)) * 0.5, 5.0);
    uint below = min(uint(heat), 4);
    store(params.color, thread_pixel(), vec4(mix(RAMP[below], RAMP[below + 1], heat - float(below)), 1.0));
}
