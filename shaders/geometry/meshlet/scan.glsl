// A prefix sum by one work group, each of whose threads has a run of the items.

#include "common/bindings.glsl"

EXPORT uint SCAN_THREADS = 128u;

layout(local_size_x = SCAN_THREADS) in;

shared uint sums[SCAN_THREADS];

uvec2 own_run(uint count) {
    return min((local_index() + uvec2(0, 1)) * divide_up(count, SCAN_THREADS), count);
}

// The sum of the threads before this one, and that of all. All call it together.
uvec2 scan(uint own) {
    sums[local_index()] = own;
    barrier();
    uvec2 sum = uvec2(0);
    for (uint thread = 0; thread < SCAN_THREADS; thread++) sum += uvec2(thread < local_index(), 1) * sums[thread];
    return sum;
}
