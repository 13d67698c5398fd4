#version 460
// Lists the vertices that culling has asked for and that are not yet posed.

#include "common/counters.glsl"
#include "gpu_scene/skinning/records.glsl"

COUNTER(VERTICES_DEFORMED);

layout(local_size_x = 64) in;

PARAMS {
    INOUT(Deformation) deformations;
    OUT(Batch) batches;
    INOUT(uint) batch_count;
    ATOMIC(uint) counters;
    uint count;
} params;

void main() {
    uint index = thread_index();
    if (index >= params.count) return;
    uint done = params.deformations.at[index].done, end = params.deformations.at[index].wanted;
    if (done >= end) return;
    params.deformations.at[index].done = end;
    atomicAdd(params.counters.at[VERTICES_DEFORMED], end - done);
    uint batch = atomicAdd(params.batch_count.at[0], divide_up(end - done, DEFORM_THREADS));
    for (uint first = done; first < end; first += DEFORM_THREADS) params.batches.at[batch++] = Batch(index, first, end);
}
