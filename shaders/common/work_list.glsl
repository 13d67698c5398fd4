// A list that one pass fills, and for each of whose items a later one runs a work group. It holds a
// `VkDispatchIndirectCommand`, the count, and the items in no order.

#include "common/bindings.glsl"

EXPORT uint WORK_LIST_HEADER = 4u;
// Groups in a row of the dispatch.
const uint WORK_LIST_ROW = 4096;

void append_work(INOUT(uint) list, uint item) {
    uint place = atomicAdd(list.at[3], 1);
    list.at[WORK_LIST_HEADER + place] = item;
    if (place < WORK_LIST_ROW) atomicMax(list.at[0], place + 1);
    if (place % WORK_LIST_ROW == 0) atomicMax(list.at[1], place / WORK_LIST_ROW + 1);
    if (place == 0) list.at[2] = 1;
}

// That of this group; or NONE, in the rest of the last row.
uint own_work(IN(uint) list) {
    return row_group() < list.at[3] ? list.at[WORK_LIST_HEADER + row_group()] : NONE;
}
