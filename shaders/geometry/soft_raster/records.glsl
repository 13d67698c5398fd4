// Specks: instances so small on screen that a compute pass draws their triangles sooner than the rasteriser sets them
// up. After Karis and others, "A Deep Dive into Nanite Virtualized Geometry", 2021.
//
// A pixel is 64 bits, of which the greatest wins: a depth, then a slot, then a triangle of that instance's level. The small
// triangles of meshlets are drawn into the same pixels, with their phase's bits and their item in place of the slot.

#include "common/bindings.glsl"

EXPORT uint EARLY_MESHLET_BITS = 0x80000000u;
EXPORT uint LATE_MESHLET_BITS = 0xc0000000u;

// The most pixels across one, which keeps its edge functions within 32 bits.
const float SOFT_RASTER_SPAN = 120.0;
// The most pixels of its box for each triangle.
const float SOFT_RASTER_DENSITY = 8.0;
