#version 460
// Lays the k-buffer's stored layers over the picture.

#include "transparency/blend/layers.glsl"

TARGET(R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Over)

PARAMS {
    IN(uint) keys;
    Texture colors[BLEND_LAYERS];
    View view;
} params;

#ifdef VERTEX
// On the near plane, since the quads that follow in this pass need the depth test.
void main() {
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 1.0, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) out vec4 result;

void main() {
    uvec2 pixel = whole(gl_FragCoord.xy);
    if (params.keys.at[first_layer_key(params.view, pixel)] == 0) discard;
    result = layers_before(layers_at(params.keys, params.view, pixel), params.colors, pixel, 0);
}
#endif
