// A point on a triangle of an instance, and the vertex attributes there.

#include "gpu_scene/vertex.glsl"

// What a triangle's corners have.
struct Corners {
    // They count from the mesh's first.
    uvec3 vertices;
    mat3 positions;
    // Packed.
    uvec3 normals;
    // The first set.
    mat3x2 uvs;
};

struct Hit {
    Instance instance;
    Mesh mesh;
    Corners corners;
    vec3 weights;
    // Relative to the eye.
    vec3 position;
    // In the mesh's space.
    vec3 local_position;
    // From there to each corner.
    mat3 to_corners;
    vec3 to_eye;
    // The unit normal of the triangle's front.
    vec3 face;
    // How the second and the third weight change with position.
    vec3 gradient_1;
    vec3 gradient_2;
    mat3 axes;
    // -1 if the instance is mirrored, else 1.
    float handedness;
    // Its colour, if its mesh has none.
    vec4 tint;
};

uvec3 corner_words(GpuSceneBuffers scene, Mesh mesh, uvec3 vertices, uint stream, uint size) {
    uvec3 words = stream + vertices * attribute_word(mesh, 0, size, 1);
    return uvec3(scene.geometry.at[words.x], scene.geometry.at[words.y], scene.geometry.at[words.z]);
}

mat3x2 corner_uvs(GpuSceneBuffers scene, Mesh mesh, uvec3 vertices, uint set) {
    if (set >= mesh.uv_sets) return mat3x2(0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    return mat3x2(load_uv(scene.geometry, mesh, set, vertices.x), load_uv(scene.geometry, mesh, set, vertices.y), load_uv(scene.geometry, mesh, set, vertices.z));
}

Corners load_corners(GpuSceneBuffers scene, Mesh mesh, uvec3 vertices, bool in_meshlet) {
    mat3 positions;
    [[unroll]] for (uint corner = 0; corner < 3; corner++) positions[corner] = load_position(scene.geometry, mesh, mesh.positions + 3 * vertices[corner], in_meshlet);
    return Corners(vertices, positions, mesh.normals == NONE ? uvec3(0) : corner_words(scene, mesh, vertices, mesh.normals, 1), corner_uvs(scene, mesh, vertices, 0));
}

Corners load_corners(GpuSceneBuffers scene, Mesh mesh, MeshLod level, uint triangle) {
    uvec3 vertices;
    bool in_meshlet = SCENE_USES(PAGED | DEFORMABLE) && triangle >= IN_MESHLET;
    if (in_meshlet) {
        vertices = meshlet_vertices(scene.geometry, mesh, triangle - IN_MESHLET);
    } else {
        uint indices = level.indices + 3 * (triangle - level.vertices);
        uvec2 others = level.vertices + uvec2(scene.geometry.at[indices + 1], scene.geometry.at[indices + 2]);
        vertices = uvec3(scene.geometry.at[triangle], scene.geometry.at[others.x], scene.geometry.at[others.y]) - mesh.first_vertex;
    }
    return load_corners(scene, mesh, USES(mesh.flags, THIN) ? (vertices.y & ~3u) + uvec3(0, 2, 2) : vertices, in_meshlet);
}

struct HitInstance {
    Instance instance;
    Mesh mesh;
    InstanceTransform transform;
    uint level;
};

HitInstance load_hit_instance(GpuSceneBuffers scene, uint slot, uint level) {
    Instance instance = scene.instances.at[slot];
    return HitInstance(instance, scene.meshes.at[instance.mesh], scene.transforms.at[slot], level);
}

// `triangle` is the place of its first corner's entry in the level's table, or in a meshlet's.
Hit find_hit(GpuSceneBuffers scene, View view, uint slot, HitInstance owner, uint triangle, vec3 position) {
    Hit hit;
    hit.instance = owner.instance;
    hit.mesh = owner.mesh;
    InstanceTransform transform = owner.transform;
    uvec3 key = uvec3(hit.instance.mesh, owner.level, triangle);
    SCALARIZE_LOADS(uvec3, key, same, hit.corners = load_corners(scene, scene.meshes.at[same.x], scene.lods.at[same.y], same.z);)
    hit.position = position;
    hit.tint = vec4(1.0);
    hit.to_eye = direction_to_eye(view, position);
    hit.axes = axes(transform);
    hit.handedness = is_mirrored(transform) ? -1.0 : 1.0;

    bool thin = USES(hit.mesh.flags, THIN);
    vec3 origin = displace(scene, view, slot, hit.instance, hit.corners.vertices.x, hit.corners.positions[0]);
    vec3 local_1 = displace(scene, view, slot, hit.instance, hit.corners.vertices.y, hit.corners.positions[1]) - origin;
    vec3 local_2 = displace(scene, view, slot, hit.instance, hit.corners.vertices.z, hit.corners.positions[2]) - origin;
    vec3 edge_1 = hit.axes * local_1, edge_2 = hit.axes * local_2;

    vec3 area = cross(edge_1, edge_2);
    float inverse_area = inversesqrt(max(dot(area, area), 1e-36));
    vec3 normal = area * inverse_area;
    hit.face = normal * hit.handedness;
    hit.gradient_1 = cross(edge_2, normal) * inverse_area;
    hit.gradient_2 = cross(normal, edge_1) * inverse_area;
    if (thin) {
        hit.face = hit.to_eye;
        hit.gradient_1 = edge_1 / max(dot(edge_1, edge_1), 1e-36);
        hit.gradient_2 = vec3(0.0);
    }

    // Rounding can put the point a little outside a thin triangle, where attributes would run wild.
    vec3 offset = position - to_relative(transform, view.eye, origin);
    vec2 weights = vec2(dot(offset, hit.gradient_1), dot(offset, hit.gradient_2));
    hit.weights = clamp(vec3(1.0 - weights.x - weights.y, weights), 0.0, 1.0);
    hit.weights *= 1.0 / (hit.weights.x + hit.weights.y + hit.weights.z);
    hit.local_position = origin + local_1 * hit.weights.y + local_2 * hit.weights.z;
    hit.to_corners = mat3(origin - hit.local_position, origin + local_1 - hit.local_position, origin + local_2 - hit.local_position);
    return hit;
}

Hit find_hit(GpuSceneBuffers scene, View view, uint slot, uint level, uint triangle, vec3 position) {
    HitInstance owner;
    SCALARIZE_LOADS(uint, slot, same, owner = load_hit_instance(scene, same, level);)
    return find_hit(scene, view, slot, owner, triangle, position);
}

vec3 blend_directions(Hit hit, uvec3 words) {
    return mat3(unpack_direction(words.x), unpack_direction(words.y), unpack_direction(words.z)) * hit.weights;
}

// The unit normal of the front: smooth if the mesh has normals.
vec3 hit_normal(Hit hit) {
    if (hit.mesh.normals == NONE) return hit.face;
    return safe_normalize(cofactors(hit.axes) * blend_directions(hit, hit.corners.normals)) * hit.handedness;
}

// Hanika, "Hacking the Shadow Terminator", 2021: the mean height of the corners' tangent planes above the point.
float hit_bulge(Hit hit) {
    if (hit.mesh.normals == NONE) return 0.0;
    vec3 sum = vec3(0.0);
    [[unroll]] for (uint corner = 0; corner < 3; corner++) {
        vec3 normal = unpack_direction(hit.corners.normals[corner]);
        sum += normal * (hit.weights[corner] * max(dot(hit.to_corners[corner], normal), 0.0));
    }
    return length(hit.axes * sum);
}

// The UVs of the three corners.
mat3x2 hit_uvs(GpuSceneBuffers scene, Hit hit, uint set) {
    return set == 0 ? hit.corners.uvs : corner_uvs(scene, hit.mesh, hit.corners.vertices, set);
}

vec4 hit_color(GpuSceneBuffers scene, Hit hit) {
    uint stream = hit.mesh.colors;
    if (stream == NONE) return hit.tint;
    uvec3 low = corner_words(scene, hit.mesh, hit.corners.vertices, stream, 2), high = corner_words(scene, hit.mesh, hit.corners.vertices, stream + 1, 2);
    vec4 color = vec4(0.0);
    for (uint i = 0; i < 3; i++) color += unpack_color(low[i], high[i]) * hit.weights[i];
    return color;
}

// The directions of a normal map's right and up, across `normal`: from the mesh's tangents, or else from `uvs`.
mat2x3 hit_tangents(GpuSceneBuffers scene, Hit hit, vec3 normal, mat3x2 uvs) {
    uint stream = hit.mesh.tangents;
    vec3 right;
    float up_sign;
    if (stream != NONE) {
        uvec3 words = corner_words(scene, hit.mesh, hit.corners.vertices, stream, 1);
        right = hit.axes * blend_directions(hit, words);
        up_sign = (words.x & 1) == 0 ? hit.handedness : -hit.handedness;
    } else {
        vec2 step_1 = uvs[1] - uvs[0], step_2 = uvs[2] - uvs[0];
        vec3 u_gradient = hit.gradient_1 * step_1.x + hit.gradient_2 * step_2.x;
        vec3 v_gradient = hit.gradient_1 * step_1.y + hit.gradient_2 * step_2.y;
        // V runs down the map. Right is where U grows and V does not change.
        up_sign = dot(cross(v_gradient, u_gradient), hit.face) < 0.0 ? -1.0 : 1.0;
        right = cross(hit.face, v_gradient) * up_sign;
    }
    right = safe_normalize(right - normal * dot(normal, right));
    return mat2x3(right, cross(normal, right) * up_sign);
}
