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

layout(buffer_reference, buffer_reference_align = 8, scalar) restrict readonly buffer WordPairs { IN(uint) at[]; };

// Records are read two words at a time, which halves a CPU's gathers. They are loaded as addresses, since a device need
// not have 64-bit integers.
#define LOAD_PAIRS(name, records, index, count) \
    uvec2 name[count]; \
    [[unroll]] for (uint pair = 0; pair < count; pair++) name[pair] = uvec2(WordPairs(records).at[count * (index) + pair])

WideNode load_node(BvhBuffers bvh, uint index) {
    LOAD_PAIRS(it, bvh.nodes, index, 10);
    return WideNode(uintBitsToFloat(uvec3(it[0], it[1].x)), it[1].y, it[2].x, it[2].y, it[3], it[4], it[5], it[6], it[7], it[8], it[9]);
}

Triangle load_triangle(IN(Triangle) triangles, uint index) {
    LOAD_PAIRS(it, triangles, index, 6);
    return Triangle(uintBitsToFloat(uvec3(it[0], it[1].x)), uintBitsToFloat(uvec3(it[1].y, it[2])), uintBitsToFloat(uvec3(it[3], it[4].x)), it[4].y, it[5].x, it[5].y);
}

Object load_object(BvhBuffers bvh, uint index) {
    LOAD_PAIRS(it, bvh.objects, index, 7);
    vec3 x = uintBitsToFloat(uvec3(it[0], it[1].x)), y = uintBitsToFloat(uvec3(it[1].y, it[2]));
    return Object(InstanceTransform(x, y, uintBitsToFloat(uvec3(it[3], it[4].x)), uintBitsToFloat(uvec3(it[4].y, it[5]))), it[6].x, it[6].y);
}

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
    return a.distance < b.distance || a.distance == b.distance && (a.slot < b.slot || a.slot == b.slot && a.triangle < b.triangle);
}

// Möller and Trumbore, 1997, a hair larger so that neighbours leave no gap. Negative for a miss.
float intersect_triangle(vec3 from_corner, vec3 direction, vec3 edge_1, vec3 edge_2) {
    vec3 across = cross(direction, edge_2), turned = cross(from_corner, edge_1);
    vec3 at = vec3(dot(from_corner, across), dot(direction, turned), dot(edge_2, turned)) / dot(edge_1, across);
    return min(at.x, at.y) >= -2e-6 && at.x + at.y <= 1.000002 ? at.z : -1.0;
}

// Four children of a node. Nodes set a bit of the top byte, the nearest highest; leaves set one for each of their items.
uint intersect_boxes(Ray ray, float reach, vec3 scale, vec3 offset, uint kinds, uvec3 low, uvec3 high) {
    bvec3 back = lessThan(ray.inverse, vec3(0.0));
    uvec3 near = mix(low, high, back), far = mix(high, low, back);
    uint places = kinds ^ ((kinds & kinds << 1 & 0x10101010u) >> 4) * ray.octant, mask = 0;
    [[unroll]] for (uint batch = 0; batch < 32; batch += 8) {
        vec3 enters = vec3(ivec3(near >> batch & 255)) * scale + offset, leaves = vec3(ivec3(far >> batch & 255)) * scale + offset;
        bool meets = max(max_component(enters), 0.0) <= 1.000002 * min(min(leaves.x, leaves.y), min(leaves.z, reach));
        mask |= meets ? (kinds >> batch + 5 & 7) << (places >> batch & 31) : 0;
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
            FOR_EACH_BIT(leaves.y, bit,
                Triangle triangle = load_triangle(bvh.triangles, leaves.x + bit);
                float distance = intersect_triangle(ray.start - triangle.corner, ray.direction, triangle.edge_1, triangle.edge_2);
                if (distance >= after.distance && distance <= ray_hit.distance) {
                    RayHit it = RayHit(distance, min(object_slot, triangle.slot), triangle.number);
                    if (is_before(after, it) && is_before(it, ray_hit)) ray_hit = it;
                }
            )
        } else if (leaves.y != 0) {
            Object object = load_object(bvh, leaves.x + findLSB(leaves.y));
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
            open_node(load_node(bvh, index), ray, ray_hit.distance, nodes, leaves);
        }
    } while (true);
    return ray_hit;
}
