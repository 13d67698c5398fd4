#version 460
// Clears the pages that are damaged, and brings the still casters back to the others.

#include "lighting/shadow/map.glsl"

TARGET(NONE, D32_SFLOAT, 1, Replace)

PARAMS {
    IN(ShadowMap) maps;
    IN(Page) pages;
    IN(uint) store;
    vec2 atlas_size;
} params;

#ifdef VERTEX
// Where the page lies in the store, less where it lies in the atlas; and the length of a row, or zero to clear it.
layout(location = 0) flat out uvec2 source;

void main() {
    Page page = params.pages.at[gl_InstanceIndex];
    ShadowMap map = params.maps.at[page.map];
    uvec2 first = page.place * page_size(map.size), corner = map.corner + first;
    source = page.is_damaged != 0 ? uvec2(0) : uvec2(store_index(map, first) - corner.y * map.size - corner.x, map.size);
    gl_Position = vec4(vec2(corner + uvec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * page_size(map.size)) * 2.0 / params.atlas_size - 1.0, 0.0, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec2 source;

void main() {
    uvec2 texel = whole(gl_FragCoord.xy);
    bool is_cleared = source.y == 0 || gl_HelperInvocation;
    uint kept = params.store.at[is_cleared ? 0 : source.x + texel.y * source.y + texel.x];
    gl_FragDepth = is_cleared ? 0.0 : uintBitsToFloat(kept);
}
#endif
