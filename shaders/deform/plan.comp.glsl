#version 460
// Lists the vertices that a phase of culling needs and that are not yet posed.

#include "common/counters.glsl"
#include "cull/instance.glsl"
#include "deform/records.glsl"

layout(local_size_x = 64) in;

PARAMS {
    INOUT(Deformation) deformations;
    IN(uint) history;
    IN(Detail) details;
    IN(Level) levels;
    OUT(Batch) batches;
    INOUT(uint) batch_count;
    INOUT(Counters) counters;
    uint count;
    // Whether what was put off is drawn with no further test.
    uint is_last_phase;
} params;

void main() {
    uint index = thread_index();
    if (index >= params.count) return;
    uint slot = params.deformations.at[index].slot;
    if (slot == NONE) return;
    uint verdict = params.history.at[slot];
    if (verdict != DRAWN && verdict != SEEN && (verdict != PUT_OFF || params.is_last_phase == 0)) return;

    uint done = params.deformations.at[index].done, end = params.levels.at[params.details.at[slot].level].vertex_count;
    if (done >= end) return;
    params.deformations.at[index].done = end;
    atomicAdd(params.counters.at[0].vertices_deformed, end - done);
    uint batch = atomicAdd(params.batch_count.at[0], divide_up(end - done, DEFORM_THREADS));
    for (uint first = done; first < end; first += DEFORM_THREADS) params.batches.at[batch++] = Batch(index, first, end);
}
