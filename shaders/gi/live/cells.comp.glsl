#version 460
// Casts the rays of the radiance cache's cells, which share a budget.

#include "gi/live/radiance.glsl"

layout(local_size_x = 64) in;

CASTS_RAYS

PARAMS {
    LiveScene live;
    RadianceCache cache;
    IN(uint) listed;
    IN(uint) count;
    uint budget;
} params;

const uint MOST_RAYS = 8;

void main() {
    uint count = params.count.at[0];
    if (row_thread() >= count) return;
    uint index = params.listed.at[row_thread()], key = params.cache.keys.at[index], frame = params.cache.frame;
    // Past the budget they take turns, but a new one never waits.
    if ((hash(key) + frame) % divide_up(count, params.budget) != 0 && params.cache.cells.at[index].frames > 0) return;
    uint rays = clamp(params.budget / count, 1, MOST_RAYS), number = 0;
    mat2x3 point = unpack_point(params.cache, key, params.cache.cells.at[index].point);
    vec3 sum = vec3(0.0), own = params.cache.cells.at[index].light;
    do {
        Random random = Random(frame * rays + number, key);
        vec3 direction = orthonormal_basis(point[1]) * cosine_direction(draw(random, 0));
        sum += radiance_along(params.live, params.cache, LiveRay(point[0], direction, own, 0.0, hash(key + hash(random.index)), random.index, false)).rgb;
    } while (++number < rays);
    params.cache.cells.at[index].found = sum / float(rays);
}
