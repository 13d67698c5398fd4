// What the frame counts for the statistics.

#include "common/bindings.glsl"

struct Counters {
    uint instances;
    uint triangles_low;
    uint triangles_high;
    uint lights;
    uint decals;
    uint vertices_deformed;
    uint shadows_redrawn;
    uint particles;
    uint particles_lost;
};
BUFFERS(Counters);
