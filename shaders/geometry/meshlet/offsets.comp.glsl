#version 460
// Gives each item the place of its indices. One more item, after the last, has their end.

#include "geometry/meshlet/records.glsl"
#include "geometry/meshlet/scan.glsl"

PARAMS {
    IN(uint) totals;
    INOUT(MeshletItem) items;
    ATOMIC(uint) requests;
    uint peaks;
} params;

void main() {
    uint count = params.totals.at[ITEM_COUNT], own = 0;
    uvec2 run = own_run(count);
    for (uint item = run.x; item < run.y; item++) {
        params.items.at[item].offset = own;
        own += kept_count(params.items.at[item]);
    }
    uvec2 sum = scan(own);
    for (uint item = run.x; item < run.y; item++) params.items.at[item].offset += sum.x;
    if (local_index() == 0) {
        params.items.at[count].offset = sum.y;
        atomicMax(params.requests.at[params.peaks + PEAK_TRIANGLES], sum.y);
    }
}
