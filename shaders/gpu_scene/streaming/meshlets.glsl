// The DAG of a paged mesh. See `engine/src/graphics/mesh/meshlet`.

#include "common/bindings.glsl"

EXPORT uint MESHLET_TRIANGLES = 128u;

struct Meshlet {
    vec3 centre;
    vec3 half_size;
    // Signed bytes: the axis of its normal cone, and the sine of its half angle.
    uint cone;
    // The group that it was made from, or NONE.
    uint refined;
    // In the geometry buffer.
    uint table;
    // If its mesh is deformable, so far past that lie how far morph targets can move it, the count of its joints, and those.
    uint movers;
};
BUFFERS(Meshlet);

// Up to 32 meshlets that were simplified together. Every group of a mesh has its record, whether or not its page is there.
struct MeshletGroup {
    vec3 centre;
    float radius;
    // Of what it was simplified to, in the mesh's units.
    float error;
    uint page;
    // NONE while its page is not there.
    uint meshlets;
    uint count;
};
BUFFERS(MeshletGroup);

// Those have no sphere.
bool is_of_whole_level(MeshletGroup group) {
    return group.radius > 1e29;
}
