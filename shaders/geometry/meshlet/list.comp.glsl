#version 460
// Makes an item of each meshlet that is to be drawn.

#include "common/work_list.glsl"
#include "geometry/cull/command.glsl"
#include "geometry/meshlet/records.glsl"
#include "geometry/meshlet/scan.glsl"

PARAMS {
    IN(uint) geometry;
    IN(MeshletGroup) groups;
    IN(Meshlet) meshlets;
    IN(MeshletInstance) instances;
    IN(uvec2) found;
    INOUT(uint) totals;
    // For each item, its table and its instance's value.
    OUT(uvec2) listed;
    OUT(MeshletItem) items;
    ATOMIC(uint) counters;
    uint capacity;
} params;

void main() {
    uvec2 run = own_run(params.totals.at[CANDIDATE_COUNT]);
    uint own = 0, triangles = 0;
    for (uint candidate = run.x; candidate < run.y; candidate++) own += bitCount(params.found.at[candidate].y);
    uvec2 sum = scan(own);
    for (uint candidate = run.x, item = sum.x; candidate < run.y; candidate++) {
        uvec2 found = params.found.at[candidate];
        if (found.y == 0) continue;
        uint group = params.instances.at[found.x].groups + candidate - params.instances.at[found.x].first_candidate;
        uint first = params.groups.at[group].meshlets, value = params.instances.at[found.x].value;
        FOR_EACH_BIT(found.y, place,
            if (item < params.capacity) {
                uint table = params.meshlets.at[first + place].table;
                triangles += params.geometry.at[table - 1];
                params.listed.at[item] = uvec2(table, value);
                params.items.at[item++] = MeshletItem(uint[](0, 0, 0, 0), found.x, 0);
            }
        )
    }
    if (triangles > 0) count_triangles(params.counters, MeshLod(0, 3, 0, 0, 0.0, NONE, 0), triangles);
    if (local_index() == 0) {
        uint count = min(sum.y, params.capacity);
        params.totals.at[0] = min(count, WORK_LIST_ROW);
        params.totals.at[1] = divide_up(count, WORK_LIST_ROW);
        params.totals.at[2] = 1;
        params.totals.at[ITEM_COUNT] = count;
    }
}
