#version 460
// Copies the pages whose still casters have just been drawn to the store. The groups take turns through the pages.

#include "geometry/cull/command.glsl"
#include "lighting/shadow/map.glsl"

layout(local_size_x = 64) in;

PARAMS {
    IN(ShadowMap) maps;
    IN(Page) pages;
    IN(DrawCommand) command;
    Texture atlas;
    OUT(uint) store;
} params;

void main() {
    uint index = row_group(), count = params.command.at[0].instance_count;
    if (index >= count) return;
    do {
        Page page = params.pages.at[index];
        ShadowMap map = params.maps.at[page.map];
        if (page.is_damaged == 0 || map.store == NONE) continue;
        uint side = page_size(map.size), shift = findMSB(side);
        for (uint at = local_index(); at < side * side; at += gl_WorkGroupSize.x) {
            uvec2 texel = page.place * side + uvec2(at & side - 1, at >> shift);
            params.store.at[store_index(map, texel)] = floatBitsToUint(fetch(params.atlas, map.corner + texel, 0).x);
        }
    } while ((index += gl_NumWorkGroups.x) < count);
}
