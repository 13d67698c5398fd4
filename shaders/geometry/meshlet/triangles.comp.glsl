#version 460
// Culls the items' triangles, and leaves all the others to the rasteriser.

#include "geometry/meshlet/triangles.glsl"

PARAMS {
    TriangleCulling triangles;
} params;

bool draw_in_compute(uint slot, ScreenTriangle triangle) {
    return false;
}

void main() {
    cull_triangles(params.triangles);
}
