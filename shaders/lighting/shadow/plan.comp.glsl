#version 460
// Lists the pages to reset. A thread has one row of one map.

#include "geometry/cull/command.glsl"
#include "lighting/shadow/caster.glsl"

layout(local_size_x = 64) in;

PARAMS {
    IN(ShadowMap) maps;
    INOUT(Damage) damage;
    OUT(Page) pages;
    // It starts as zeros, and draws a quad for each page.
    INOUT(DrawCommand) command;
    INOUT(uint) damaged_pages;
    ATOMIC(uint) counters;
    uint map_count;
    uint resets_all;
} params;

void main() {
    uint index = thread_index() / SHADOW_PAGES, row = thread_index() % SHADOW_PAGES;
    if (thread_index() == 0) params.command.at[0].index_count = 6;
    if (index >= params.map_count) return;
    ShadowMap map = params.maps.at[index];
    uint across = map.size / page_size(map.size), all_pages = ~0u >> 32 - across;
    if (row >= across) return;
    uint still = (params.damage.at[index].still[row] | map.lacking.x | ((map.lacking.y >> row & 1) != 0 ? all_pages : 0)) & all_pages;
    uint reset = (map.shifted | params.resets_all) != 0 ? all_pages : still | params.damage.at[index].trodden[row];
    if (reset == 0) return;

    count_redrawn(params.damage, index, params.counters);
    params.damage.at[index].still[row] = still;
    params.damage.at[index].trodden[row] = reset;
    atomicOr(params.damage.at[index].is_reset, 1);
    if (still != 0) {
        atomicOr(params.damage.at[index].extent.x, still);
        atomicOr(params.damage.at[index].extent.y, 1u << row);
        atomicAdd(params.damaged_pages.at[0], bitCount(still));
    }
    uint next = atomicAdd(params.command.at[0].instance_count, bitCount(reset));
    FOR_EACH_BIT(reset, column, params.pages.at[next++] = Page(index, uvec2(column, row), still >> column & 1);)
}
