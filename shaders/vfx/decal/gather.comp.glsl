#version 460
// Packs the spheres of the decals in view, for binning. The threads take turns through them.

#include "common/counters.glsl"

COUNTER(DECALS_VISIBLE);

layout(local_size_x = 64) in;

PARAMS {
    IN(vec4) spheres;
    IN(uvec2) visible;
    IN(uint) count;
    OUT(vec4) packed_spheres;
    ATOMIC(uint) counters;
    vec3 eye;
} params;

void main() {
    uint index = gl_GlobalInvocationID.x, count = params.count.at[0];
    if (index >= count) return;
    if (index == 0) atomicAdd(params.counters.at[DECALS_VISIBLE], count);
    do {
        params.packed_spheres.at[index] = params.spheres.at[params.visible.at[index].y] - vec4(params.eye, 0.0);
    } while ((index += gl_NumWorkGroups.x * gl_WorkGroupSize.x) < count);
}
