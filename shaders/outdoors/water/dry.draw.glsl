#version 460
// Starts the water's targets as the picture without any.

#include "common/bindings.glsl"
#include "common/fullscreen.glsl"

TARGET(R16G16B16A16_SFLOAT + R16G16B16A16_SFLOAT + R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Replace)

PARAMS {
    Texture color;
    Texture depth;
} params;

#ifdef FRAGMENT
layout(location = 0) out vec4 result;
layout(location = 1) out vec4 surface;
layout(location = 2) out vec4 body;

void main() {
    uvec2 pixel = whole(gl_FragCoord.xy);
    result = fetch(params.color, pixel, 0);
    surface = body = vec4(0.0);
    gl_FragDepth = fetch(params.depth, pixel, 0).x;
}
#endif
