#version 460

#include "common/sort/runs.glsl"

PARAMS {
    SortInput from;
    // For each group and digit.
    OUT(uint) totals;
} params;

void main() {
    uint count = params.from.count.at[0];
    if (gl_WorkGroupID.x >= busy_groups(count)) return;
    tally_run(params.from, own_run(count));
    uint digit = local_index();
    if (digit < params.from.digits) params.totals.at[gl_WorkGroupID.x * SORT_DIGITS + digit] = total_of(digit);
}
