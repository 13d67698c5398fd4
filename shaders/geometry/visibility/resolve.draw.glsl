#version 460
// Keeps the nearest triangle of each pixel's samples, for the passes that take one sample.

#include "common/fullscreen.glsl"
#include "geometry/visibility/samples.glsl"

TARGET(R32G32_UINT, D32_SFLOAT, 1, Replace)

PARAMS {
    Texture visibility;
    Texture depth;
} params;

#ifdef FRAGMENT
layout(location = 0) out uvec2 visible;

void main() {
    uvec2 pixel = whole(gl_FragCoord.xy);
    uint nearest = 0;
    for (uint index = 1; index < 4; index++) {
        if (fetch_depth(params.depth, pixel, index) > fetch_depth(params.depth, pixel, nearest)) nearest = index;
    }
    Coverage it = coverage(params.visibility, params.depth, pixel, nearest);
    visible = it.visible;
    gl_FragDepth = it.depth;
}
#endif
