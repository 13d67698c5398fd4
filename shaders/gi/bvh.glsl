// BVH traversal: the nearest hit of a ray, by a walk down the TLAS and the BLASes with one stack.

#include "outdoors/terrain/shape.glsl"

// Of eight children. Ylitie, Karras and Laine, "Efficient Incoherent Ray Traversal on GPUs Through Compressed Wide BVHs",
// 2017, as obvhs lays it out.
struct WideNode {
    vec3 corner;
    // An exponent for each axis, and a mask of the children that are nodes.
    uint scales;
    uint first_child;
    uint first_leaf;
    // Each pair of words has a byte for each child.
    uvec2 kinds;
    uvec2 low_x;
    uvec2 high_x;
    uvec2 low_y;
    uvec2 high_y;
    uvec2 low_z;
    uvec2 high_z;
};
BUFFERS(WideNode);

// Added to the slot of an instance that a shadow may pass.
EXPORT uint SEE_THROUGH = 0x80000000u;

struct Triangle {
    vec3 corner;
    vec3 edge_1;
    vec3 edge_2;
    // NONE if its object has the slot.
    uint slot;
    // Within its mesh.
    uint number;
    uint spare;
};
BUFFERS(Triangle);

// A leaf of the upper tree: an instance of a shared mesh, a chunk of terrain, or all the other triangles together.
struct Object {
    InstanceTransform inverse;
    // NONE for a chunk.
    uint root;
    uint slot;
};
BUFFERS(Object);

// The most entries that a ray's stack may need.
EXPORT uint BVH_MAX_DEPTH = 48u;

struct BvhBuffers {
    // The first is the root of the upper tree, or without objects that of the triangles.
    IN(WideNode) nodes;
    IN(Triangle) triangles;
    IN(Object) objects;
    uint object_count;
    // Of further upper trees, or NONE.
    uvec2 further_roots;
    uint unused;
};

// A buffer of records, with the alignment that lets a GPU load several words at a time.
#define ALIGNED(T, bytes) layout(buffer_reference, buffer_reference_align = bytes, scalar) restrict readonly buffer T##Aligned { T at[]; }
ALIGNED(WideNode, 16);
ALIGNED(Triangle, 16);
ALIGNED(Object, 8);

const float FAR = 1e30;

struct RayHit {
    float distance;
    // NONE if there is nothing. It may have SEE_THROUGH.
    uint slot;
    // For a terrain, twice its cell's first point, plus one for the half below the diagonal.
    uint triangle;
};

const RayHit AT_START = RayHit(0.0, NONE, 0);

struct Ray {
    vec3 start;
    vec3 direction;
    vec3 inverse;
    uint octant;
};

Ray make_ray(vec3 start, vec3 direction) {
    bvec3 back = lessThan(direction, vec3(0.0));
    return Ray(start, direction, mix(vec3(1.0), vec3(-1.0), back) / max(abs(direction), 1e-15), (back.x ? 0 : 4) | (back.y ? 0 : 2) | (back.z ? 0 : 1));
}

// Surfaces at one distance have an order too, so that a ray that goes on meets each of them once.
bool is_before(RayHit a, RayHit b) {
    return mix(a.distance < b.distance, mix(a.slot < b.slot, a.triangle < b.triangle, a.slot == b.slot), a.distance == b.distance);
}

// Möller and Trumbore, 1997, a hair larger so that neighbours leave no gap. Negative for a miss.
float intersect_triangle(vec3 from_corner, vec3 direction, vec3 edge_1, vec3 edge_2) {
    vec3 across = cross(direction, edge_2), turned = cross(from_corner, edge_1);
    vec3 at = vec3(dot_fma(from_corner, across), dot_fma(direction, turned), dot_fma(edge_2, turned)) * (1.0 / dot_fma(edge_1, across));
    return mix(-1.0, at.z, min(min(at.x, at.y), 1.0 - at.x - at.y) >= -2e-6);
}

// Tests the first of `leaves`, and takes it from them. On a CPU, all threads test two of the first thread's, as in `SCALARIZE`.
void meet_next_triangles(BvhBuffers bvh, Ray ray, uint object_slot, RayHit after, inout uvec2 leaves, inout RayHit ray_hit) {
    uint count = IS_SOFTWARE ? 2 : 1, first = leaves.x + findLSB(leaves.y);
    if (IS_SOFTWARE) first = subgroupBroadcastFirst(first);
    uint place = min(first - leaves.x, 30), own = leaves.y >> place & (1u << count) - 1;
    leaves.y ^= own << place;
    RayHit met[2] = { AT_START, AT_START };
    bool is_near = false;
    [[unroll]] for (uint next = 0; next < 2; next++) if (next < count) {
        Triangle it = TriangleAligned(bvh.triangles).at[first + next];
        float distance = intersect_triangle(ray.start - it.corner, ray.direction, it.edge_1, it.edge_2);
        // By sign bits, since lavapipe repacks each truth value.
        distance = mix(2.0 * FAR, distance, int(floatBitsToUint(distance - after.distance) | ~own << 31 - next) >= 0);
        met[next] = RayHit(distance, min(object_slot, it.slot), it.number);
        is_near = any(bvec2(is_near, distance <= ray_hit.distance));
    }
    if (is_near) [[unroll]] for (uint next = 0; next < 2; next++) if (next < count) {
        bool takes = all(bvec2(is_before(after, met[next]), is_before(met[next], ray_hit)));
        ray_hit = RayHit(mix(ray_hit.distance, met[next].distance, takes), mix(ray_hit.slot, met[next].slot, takes), mix(ray_hit.triangle, met[next].triangle, takes));
    }
}

// Four children of a node. Nodes set a bit of the top byte, the nearest highest; leaves set one for each of their items.
uint intersect_boxes(Ray ray, float reach, vec3 scale, vec3 offset, uint kinds, uvec3 low, uvec3 high) {
    bvec3 back = lessThan(ray.inverse, vec3(0.0));
    uvec3 near = mix(low, high, back), far = mix(high, low, back);
    uint places = kinds ^ ((kinds & kinds << 1 & 0x10101010u) >> 4) * ray.octant, mask = 0;
    [[unroll]] for (uint batch = 0; batch < 32; batch += 8) {
        vec3 enters = fma(vec3(ivec3(near >> batch & 255)), scale, offset), leaves = fma(vec3(ivec3(far >> batch & 255)), scale, offset);
        bool meets = max(max_component(enters), 0.0) <= 1.000002 * min(min(leaves.x, leaves.y), min(leaves.z, reach));
        mask |= mix(0, (kinds >> batch + 5 & 7) << (places >> batch & 31), meets);
    }
    return mask;
}

const uint NODES = 0xff000000u;

// Those of its children that a ray meets: for each kind the first one's index, and their bits.
void open_node(WideNode node, Ray ray, float reach, out uvec2 nodes, out uvec2 leaves) {
    vec3 scale = uintBitsToFloat((uvec3(node.scales) >> uvec3(0, 8, 16) & 255) << 23) * ray.inverse, offset = (node.corner - ray.start) * ray.inverse;
    uint mask = intersect_boxes(ray, reach, scale, offset, node.kinds.x, uvec3(node.low_x.x, node.low_y.x, node.low_z.x), uvec3(node.high_x.x, node.high_y.x, node.high_z.x))
              | intersect_boxes(ray, reach, scale, offset, node.kinds.y, uvec3(node.low_x.y, node.low_y.y, node.low_z.y), uvec3(node.high_x.y, node.high_y.y, node.high_z.y));
    nodes = uvec2(node.first_child, mask & NODES | node.scales >> 24);
    leaves = uvec2(node.first_leaf, mask & ~NODES);
}

// Steps through the cells of a chunk: Amanatides and Woo, 1987. The ray is in the terrain's space.
void meet_chunk(GpuSceneBuffers scene, Ray ray, uint slot, RayHit after, inout RayHit ray_hit) {
    Instance instance = scene.instances.at[slot];
    Chunk chunk = chunk_of(scene, instance);
    uint terrain = chunk.terrain, heights = scene.terrains.at[terrain].heights, holes = scene.terrains.at[terrain].holes;
    uvec2 size = scene.terrains.at[terrain].size;
    vec3 middle = (scene.meshes.at[instance.mesh].centre - ray.start) * ray.inverse;
    vec3 spread = (scene.meshes.at[instance.mesh].half_size + 1e-4) * abs(ray.inverse);
    float at = max(max_component(middle - spread), 0.0), end = -max_component(-middle - spread);
    ivec2 first = ivec2(chunk.place * CHUNK_CELLS), last = min(first + int(CHUNK_CELLS), ivec2(size) - 1) - 1;
    ivec2 cell = clamp(ivec2(floor(ray.start.xz + ray.direction.xz * at)), first, last), steps = ivec2(sign(ray.inverse.xz));
    while (at <= min(end, ray_hit.distance) && cell == clamp(cell, first, last)) {
        uint point = cell.y * size.x + cell.x;
        uvec4 words = heights + point + uvec4(0, 1, size.x, size.x + 1);
        vec4 corners = uintBitsToFloat(uvec4(scene.geometry.at[words.x], scene.geometry.at[words.y], scene.geometry.at[words.z], scene.geometry.at[words.w]));
        // From near the cell, where the numbers are small.
        vec3 from = ray.start - vec3(cell.x, corners.x, cell.y) + ray.direction * at - ray.direction / length(ray.direction), diagonal = vec3(1.0, corners.w - corners.x, 1.0);
        bool is_solid = holes == NONE || (scene.geometry.at[holes + point / 32] >> point % 32 & 1) == 0;
        [[unroll]] for (uint side = 0; side < 2; side++) {
            float distance = intersect_triangle(from * 0.9998 + vec3(1e-4, 1e-4 * diagonal.y, 1e-4), ray.direction * 0.9998, diagonal, vec3(1 - side, corners[1 + side] - corners.x, side));
            RayHit it = RayHit(distance + at - 1.0 / length(ray.direction), slot, 2 * point + side);
            if (is_solid && distance >= 0.0 && is_before(after, it) && is_before(it, ray_hit)) ray_hit = it;
        }
        vec2 exits = (vec2(cell + max(steps, 0)) - ray.start.xz) * ray.inverse.xz;
        at = min(exits.x, exits.y);
        cell += exits.x < exits.y ? ivec2(steps.x, 0) : ivec2(0, steps.y);
    }
}

// The first surface past `after` and within `reach`, from either side. A shadow stops at any that is opaque.
RayHit cast_ray(GpuSceneBuffers scene, BvhBuffers bvh, vec3 start, vec3 direction, RayHit after, float reach, bool is_shadow) {
    RayHit ray_hit = RayHit(reach, NONE, 0);
    Ray ray = make_ray(start, direction);
    // Siblings that are yet to be visited.
    uvec2 stack[BVH_MAX_DEPTH], nodes = uvec2(0, 0x80000000u), leaves = uvec2(0);
    // Outside the loop, all threads share the load of the root. A GPU has too few scalar registers for that.
    if (IS_SOFTWARE) open_node(bvh.nodes.at[0], ray, reach, nodes, leaves);
    // The stack's size on entering the object that the ray is in.
    uint size = 0, entered = bvh.object_count == 0 ? 0 : NONE, object_slot = NONE;
    [[unroll]] for (uint tree = 0; tree < 2; tree++) if (bvh.further_roots[tree] != NONE) stack[size++] = uvec2(bvh.further_roots[tree], 0x80000000u);
    do {
        if (entered != NONE) {
            if (leaves.y != 0) do meet_next_triangles(bvh, ray, object_slot, after, leaves, ray_hit);
            while (leaves.y != 0);
        } else if (leaves.y != 0) {
            Object object;
            uint index = leaves.x + findLSB(leaves.y);
            SCALARIZE_LOADS(uint, index, same, object = ObjectAligned(bvh.objects).at[same];)
            if ((nodes.y & NODES) != 0) stack[size++] = nodes;
            leaves.y &= leaves.y - 1;
            if (leaves.y != 0) stack[size++] = leaves;
            Ray own = make_ray(to_relative(object.inverse, vec3(0.0), start), axes(object.inverse) * direction);
            nodes = uvec2(object.root, object.root == NONE ? 0 : 0x80000000u);
            if (object.root != NONE) {
                ray = own;
                entered = size;
                object_slot = object.slot;
            } else if (SCENE_USES(TERRAIN)) {
                meet_chunk(scene, own, object.slot, after, ray_hit);
            }
        }

        if (is_shadow && ray_hit.slot < SEE_THROUGH) break;
        if ((nodes.y & NODES) == 0) {
            if (size == 0) break;
            if (size == entered) {
                ray = make_ray(start, direction);
                entered = NONE;
            }
            leaves = nodes = stack[--size];
        }
        if ((nodes.y & NODES) != 0) {
            uint bit = findMSB(nodes.y), index = nodes.x + bitCount(nodes.y & ~(~0u << (bit - 24 ^ ray.octant)));
            nodes.y ^= 1u << bit;
            if ((nodes.y & NODES) != 0) stack[size++] = nodes;
            WideNode node;
            SCALARIZE_LOADS(uint, index, same, node = WideNodeAligned(bvh.nodes).at[same];)
            open_node(node, ray, ray_hit.distance, nodes, leaves);
        }
    } while (true);
    return ray_hit;
}
