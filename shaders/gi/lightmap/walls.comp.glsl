#version 460
// Finds the two nearest walls that stand on the surface beside each texel. See `lookup.glsl`.

#include "gi/lightmap/sensor.glsl"

layout(local_size_x = TRACE_THREADS) in;

OFFLINE
JOINS_USERS_SHADERS

PARAMS {
    World world;
    TraceBatch batch;
    IN(TexelSample) sensors;
    uint count;
    OUT(uvec2) walls;
} params;

void main() {
    uint index = batch_thread(params.batch);
    if (index >= params.count) return;
    TexelSample it = params.sensors.at[index];
    Site site = site_of(it);
    vec3 start = site.position + site.face * site.margin;
    // Each has its normal and its distance from the sensor, in texels.
    const vec3 NO_WALL = vec3(1.0, 0.0, 1e3);
    vec3 first = NO_WALL, second = NO_WALL;
    for (uint ray = 0; ray < 12; ray++) {
        vec2 flat_way = on_circle((float(ray) + 0.3) / 12.0);
        vec3 direction = it.steps[0] * flat_way.x + it.steps[1] * flat_way.y;
        Solid ray_hit = first_solid(params.world, start, direction, 2.2);
        // A gentle slope is the surface itself, bending.
        if (ray_hit.distance == FAR || abs(dot(ray_hit.away, it.face)) > 0.7 && !ray_hit.is_back) continue;
        vec2 normal = normalize(vec2(dot(ray_hit.away, it.steps[0]), dot(ray_hit.away, it.steps[1])));
        vec3 wall = vec3(normal, dot(normal, flat_way) * ray_hit.distance);
        bool is_first = dot(wall.xy, first.xy) > 0.9;
        if (wall.z < first.z) {
            if (!is_first) second = first;
            first = wall;
        } else if (!is_first && wall.z < second.z) {
            second = wall;
        }
    }
#define PACK(wall) packHalf2x16(vec2(atan(wall.y, wall.x), wall.z + dot(wall.xy, it.offset) - 0.004))
    params.walls.at[index] = uvec2(PACK(first), PACK(second));
}
