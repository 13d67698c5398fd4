#version 460
// Adds up the light at probes. Several threads share each.

#include "gi/probe/harmonics.glsl"
#include "gi/path_tracer/lights.glsl"

EXPORT uint PROBE_LANES = 16u;

struct Harmonics {
    vec3 terms[9];
};
BUFFERS(Harmonics);

Harmonics sums;

void receive(vec3 normal, vec3 direction, vec3 light) {
    float basis[9] = harmonics(direction);
    [[unroll]] for (uint term = 0; term < 9; term++) sums.terms[term] += finite(light) * (basis[term] * cosine_lobe(term));
}

void end_sample() {}

#include "gi/path_tracer/sense.glsl"

layout(local_size_x = TRACE_THREADS) in;

OFFLINE
JOINS_USERS_SHADERS

PARAMS {
    World world;
    TraceBatch batch;
    IN(vec4) places;
    uint count;
    INOUT(Harmonics) sums;
} params;

void main() {
    uint index = batch_thread(params.batch), probe = index / PROBE_LANES;
    if (probe >= params.count) return;
    [[unroll]] for (uint term = 0; term < 9; term++) sums.terms[term] = params.batch.first_sample > 0 ? params.sums.at[index].terms[term] : vec3(0.0);
    vec4 place = params.places.at[probe];
    // Each of its threads has a run of the sequence, however batches are cut.
    Random random = Random(index % PROBE_LANES * params.batch.all_samples + params.batch.first_sample, hash(probe + hash(params.batch.seed)));
    if (place.w > 0.0) sense(params.world, Site(place.xyz, vec3(0.0), 0.0, 0.0, ~0u), vec3(0.0), random, params.batch.samples);
    params.sums.at[index] = sums;
}
