#version 460
// Gives each cell of the radiance cache what the last frame found and asked for, frees the idle ones, and lists the rest.

#include "gi/live/cache.glsl"

layout(local_size_x = 64) in;

PARAMS {
    RadianceCache cache;
    OUT(uint) listed;
    INOUT(uint) count;
    // Over that of the frame before.
    float exposure_ratio;
    uint most_frames;
} params;

// A cell goes after so many frames in which nothing asked for it, and casts no rays after the second many.
const uint LIFE = 64, ACTIVE_LIFE = 16;

void main() {
    uint index = thread_index();
    if (params.cache.keys.at[index] == 0) return;
    CacheCell cell = params.cache.cells.at[index];
    cell.light *= params.exposure_ratio;
    if (cell.found.r >= 0.0 && cell.point != 0) {
        cell.frames = min(cell.frames + 1, params.most_frames);
        // Later frames count for more, as they hold more bounces.
        cell.light = mix(cell.light, cell.found * params.exposure_ratio, 4.0 / float(cell.frames + 3));
    }
    cell.found = vec3(-1.0);
    uint request = params.cache.requests.at[index];
    params.cache.requests.at[index] = 0;
    cell.idle_frames = request == 0 ? cell.idle_frames + 1 : 0;
    if (request != 0) cell.point = unshuffle_point(request, params.cache.frame - 1);
    // What it has may be out of date by the time that it is asked again.
    if (cell.idle_frames > ACTIVE_LIFE) cell.frames = min(cell.frames, 4);
    else if (cell.point != 0) params.listed.at[atomicAdd(params.count.at[0], 1)] = index;
    if (cell.idle_frames > LIFE) {
        params.cache.keys.at[index] = 0;
        cell = CacheCell(vec3(0.0), 0, vec3(0.0), 0, 0);
    }
    params.cache.cells.at[index] = cell;
}
