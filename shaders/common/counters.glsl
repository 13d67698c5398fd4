// What the frame counts for the statistics. A feature declares its own beside its shaders, with `COUNTER(NAME);`, and adds
// to `counters.at[NAME]` by an atomic.

#include "common/bindings.glsl"

COUNTER(INSTANCES_DRAWN);
COUNTER(TRIANGLES_LOW);
COUNTER(TRIANGLES_HIGH);
