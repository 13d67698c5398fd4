#version 460
// Adds up what comes straight from punctual lights, over each texel's square as far as any wall.

#include "gi/lightmap/sensor.glsl"

layout(local_size_x = TRACE_THREADS) in;

OFFLINE
JOINS_USERS_SHADERS

PARAMS {
    World world;
    TraceBatch batch;
    IN(TexelSample) sensors;
    uint count;
    INOUT(TexelSums) sums;
} params;

void main() {
    uint index = batch_thread(params.batch);
    if (index >= params.count) return;
    TexelSample it = params.sensors.at[index];
    sums = params.batch.first_sample > 0 ? params.sums.at[index] : TexelSums(vec3(0.0), 0.0, vec3(0.0), 0.0);
    Random random = Random(params.batch.first_sample, hash(index + hash(params.batch.seed)));
    do {
        Site site = site_of(it);
        vec2 within = draw(random, SOURCE_SKY) - 0.5;
        vec3 aside = it.steps[0] * within.x + it.steps[1] * within.y;
        if (cast_ray(params.world.scene, params.world.bvh, site.position + site.face * site.margin, aside, AT_START, 1.02, true).slot == NONE) site.position += aside;
        FOR_EACH_BIT(params.world.sources & (1u << SOURCE_SUNS | 1u << SOURCE_LAMPS), source,
            LightSample light_sample = sample_light(params.world, source, site, it.normal, random, source);
            if (max_component(light_sample.light) * dot(light_sample.direction, it.normal) > 0.0) receive(it.normal, light_sample.direction, light_sample.light * unshadowed(params.world, light_sample, site, false));
        )
        end_sample();
    } while (++random.index < params.batch.first_sample + params.batch.samples);
    params.sums.at[index] = sums;
}
