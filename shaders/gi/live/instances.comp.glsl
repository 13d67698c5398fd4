#version 460
// Writes the objects of an upper tree as the instances of a TLAS.

#include "gi/bvh.glsl"

layout(local_size_x = 64) in;

// VkAccelerationStructureInstanceKHR.
struct TlasInstance {
    vec4 rows[3];
    uint index_and_mask;
    uint flags;
    uvec2 blas;
};
BUFFERS(TlasInstance);

PARAMS {
    IN(Object) objects;
    IN(WideNode) nodes;
    OUT(TlasInstance) instances;
    uint first;
    uint count;
} params;

void main() {
    uint index = thread_index();
    if (index >= params.count) return;
    Object it = params.objects.at[params.first + index];
    // One that has been struck has no address, which makes it inactive.
    uvec2 blas = params.nodes.at[it.root].kinds;
    mat3 placed = blas == uvec2(0) ? mat3(1.0) : inverse(axes(it.inverse));
    mat3x4 rows = transpose(mat4x3(placed[0], placed[1], placed[2], -(placed * it.inverse.origin)));
    params.instances.at[index] = TlasInstance(vec4[](rows[0], rows[1], rows[2]), params.first + index | 0xff000000u, 0, blas);
}
