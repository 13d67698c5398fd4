// A list that one pass fills, and for each of whose items a later one runs a work group. It holds a
// `VkDispatchIndirectCommand`, the count, and the items in no order.

#include "common/bindings.glsl"

EXPORT uint WORK_LIST_HEADER = 4u;
// Groups in a row of the dispatch.
const uint WORK_LIST_ROW = 4096;

// Where a buffer holds several lists, `starts` has the places of one's header and of its items.
void append_work(INOUT(uint) list, uvec2 starts, uint item) {
    uint place = atomicAdd(list.at[starts.x + 3], 1);
    list.at[starts.y + place] = item;
    if (place < WORK_LIST_ROW) atomicMax(list.at[starts.x], place + 1);
    if (place % WORK_LIST_ROW == 0) atomicMax(list.at[starts.x + 1], place / WORK_LIST_ROW + 1);
    if (place == 0) list.at[starts.x + 2] = 1;
}

void append_work(INOUT(uint) list, uint item) {
    append_work(list, uvec2(0, WORK_LIST_HEADER), item);
}

// That of this group; or NONE, in the rest of the last row.
uint own_work(IN(uint) list, uvec2 starts) {
    return row_group() < list.at[starts.x + 3] ? list.at[starts.y + row_group()] : NONE;
}

uint own_work(IN(uint) list) {
    return own_work(list, uvec2(0, WORK_LIST_HEADER));
}
