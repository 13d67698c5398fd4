#version 460
// Clears the translucent shadow map where the atlas's pages have been reset.

#include "lighting/shadow/map.glsl"

TARGET(R8G8B8A8_UNORM, NONE, 1, Replace)

PARAMS {
    IN(ShadowMap) maps;
    IN(Page) pages;
    OUT(uvec2) spans;
    vec2 atlas_size;
} params;

#ifdef VERTEX
void main() {
    Page page = params.pages.at[gl_InstanceIndex];
    uvec2 corner = params.maps.at[page.map].corner + (page.place + uvec2(gl_VertexIndex & 1, gl_VertexIndex >> 1)) * page_size(params.maps.at[page.map].size);
    gl_Position = vec4(vec2(corner) * 2.0 / params.atlas_size - 1.0, 0.0, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) out vec4 result;

void main() {
    uvec2 texel = whole(gl_FragCoord.xy);
    params.spans.at[texel.y * (uint(params.atlas_size.x) / 2) + texel.x] = uvec2(0);
    result = vec4(0.0);
}
#endif
