#version 460
// Adds up the light at texels, but for what comes straight from punctual lights.

#include "gi/lightmap/sensor.glsl"
#include "gi/path_tracer/sense.glsl"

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
    sense(params.world, site_of(it), it.normal, random, params.batch.samples);
    params.sums.at[index] = sums;
}
