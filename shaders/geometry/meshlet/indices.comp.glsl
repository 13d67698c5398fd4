#version 460
// Writes the indices of the triangles that are left, and two commands for each state. The second draws whole, as instances,
// the items for whose indices there is no room.

#include "geometry/cull/command.glsl"
#include "geometry/meshlet/records.glsl"

layout(local_size_x = 64) in;

PARAMS {
    IN(uint) geometry;
    IN(MeshletInstance) instances;
    IN(uint) totals;
    IN(uvec2) listed;
    IN(MeshletItem) items;
    // Those of a whole item come first, and count up.
    OUT(uint) indices;
    OUT(DrawCommand) commands;
    OUT(uint) command_counts;
    uint states;
    // In triangles.
    uint room;
} params;

const uint WHOLE = 3 * MESHLET_TRIANGLES;

// The items before the first of a state, or before the first that does not fit.
uint items_before(uint state, uint room) {
    uint count = params.totals.at[ITEM_COUNT], found = 0;
    for (uint stride = count == 0 ? 0 : 1u << findMSB(count); stride > 0; stride /= 2) {
        uint probe = min(found + stride, count);
        if (params.instances.at[params.items.at[probe - 1].instance].state < state && params.items.at[probe].offset <= room) found = probe;
    }
    return found;
}

void write_commands(uint state) {
    uint first = items_before(state, NONE), end = items_before(state + 1, NONE), fitting = max(items_before(state + 1, params.room), first);
    uint start = params.items.at[first].offset, triangles = params.items.at[fitting].offset - start;
    params.commands.at[2 * state] = DrawCommand(3 * triangles, uint(triangles > 0), WHOLE + 3 * min(start, params.room), 0, 0);
    params.commands.at[2 * state + 1] = DrawCommand(WHOLE, end - fitting, 0, 0, fitting + 1);
    params.command_counts.at[state] = fitting < end ? 2 : uint(triangles > 0);
}

// Of 32 of an item's triangles.
void write_indices(uint item, uint word) {
    uint kept = params.items.at[item].kept[word];
    if (kept == 0 || params.items.at[item + 1].offset > params.room) return;
    uint next = params.items.at[item].offset, table = params.listed.at[item].x;
    [[unroll]] for (uint before = 0; before < 3; before++) next += before < word ? bitCount(params.items.at[item].kept[before]) : 0;
    FOR_EACH_BIT(kept, bit,
        uint others = params.geometry.at[table + 2 * (32 * word + bit) + 1];
        uint at = WHOLE + 3 * next++;
        params.indices.at[at] = item << 8 | 32 * word + bit;
        params.indices.at[at + 1] = item << 8 | others & 255;
        params.indices.at[at + 2] = item << 8 | others >> 8 & 255;
    )
}

void main() {
    uint threads = gl_NumWorkGroups.x * 64;
    if (row_thread() < WHOLE) params.indices.at[row_thread()] = row_thread();
    if (row_thread() < params.states) write_commands(row_thread());
    for (uint index = row_thread(); index < 4 * params.totals.at[ITEM_COUNT]; index += threads) write_indices(index / 4, index % 4);
}
