// A point on a triangle of an instance, and the vertex attributes there.

#include "scene/vertex.glsl"

struct Hit {
    uint mesh;
    uint material;
    uint layers;
    uint flags;
    uint lightmap;
    uvec3 corners;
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

// `triangle` is the place of its first corner's entry in the level's table.
Hit find_hit(Tables scene, View view, uint slot, Detail detail, uint triangle, vec3 position) {
    Instance instance = scene.instances.at[slot];
    Placement placement = load_placement(scene.placements, slot);
    Hit hit;
    hit.mesh = instance.mesh;
    hit.material = instance.material;
    hit.layers = instance.layers;
    hit.flags = SCENE_USES(SHADOWS) ? instance.flags : 0;
    hit.lightmap = SCENE_USES(LIGHTMAPPED) ? instance.lightmap : 0;
    hit.position = position;
    hit.tint = vec4(1.0);
    hit.to_eye = direction_to_eye(view, position);
    hit.axes = axes(placement);
    hit.handedness = is_mirrored(placement) ? -1.0 : 1.0;

    uint indices = detail.indices + 3 * (triangle - detail.vertices);
    uvec2 others = detail.vertices + uvec2(scene.geometry.at[indices + 1], scene.geometry.at[indices + 2]);
    hit.corners = uvec3(scene.geometry.at[triangle], scene.geometry.at[others.x], scene.geometry.at[others.y]) - scene.meshes.at[hit.mesh].first_vertex;
    bool thin = LOADS_AND_USES(scene.meshes.at[hit.mesh].flags, THIN);
    if (thin) hit.corners = (hit.corners.y & ~3u) + uvec3(0, 2, 2);
    vec3 origin = vertex_position(scene, view, slot, instance, hit.corners.x);
    vec3 local_1 = vertex_position(scene, view, slot, instance, hit.corners.y) - origin;
    vec3 local_2 = vertex_position(scene, view, slot, instance, hit.corners.z) - origin;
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
    vec3 offset = position - to_relative(placement, view.eye, origin);
    vec2 weights = vec2(dot(offset, hit.gradient_1), dot(offset, hit.gradient_2));
    hit.weights = clamp(vec3(1.0 - weights.x - weights.y, weights), 0.0, 1.0);
    hit.weights /= hit.weights.x + hit.weights.y + hit.weights.z;
    hit.local_position = origin + local_1 * hit.weights.y + local_2 * hit.weights.z;
    hit.to_corners = mat3(origin - hit.local_position, origin + local_1 - hit.local_position, origin + local_2 - hit.local_position);
    return hit;
}

uvec3 corner_words(Tables scene, Hit hit, uint stream, uint stride) {
    uvec3 words = stream + hit.corners * stride;
    return uvec3(scene.geometry.at[words.x], scene.geometry.at[words.y], scene.geometry.at[words.z]);
}

vec3 blend_directions(Hit hit, uvec3 words) {
    return mat3(unpack_direction(words.x), unpack_direction(words.y), unpack_direction(words.z)) * hit.weights;
}

// The unit normal of the front: smooth if the mesh has normals.
vec3 hit_normal(Tables scene, Hit hit) {
    uint stream = scene.meshes.at[hit.mesh].normals;
    if (stream == NONE) return hit.face;
    return unit(cofactors(hit.axes) * blend_directions(hit, corner_words(scene, hit, stream, 1))) * hit.handedness;
}

// Hanika, "Hacking the Shadow Terminator", 2021: the mean height of the corners' tangent planes above the point.
float hit_bulge(Tables scene, Hit hit) {
    uint stream = scene.meshes.at[hit.mesh].normals;
    if (stream == NONE) return 0.0;
    uvec3 words = corner_words(scene, hit, stream, 1);
    vec3 sum = vec3(0.0);
    for (uint corner = 0; corner < 3; corner++) {
        vec3 normal = unpack_direction(words[corner]);
        sum += normal * (hit.weights[corner] * max(dot(hit.to_corners[corner], normal), 0.0));
    }
    return length(hit.axes * sum);
}

// The UVs of the three corners.
mat3x2 hit_uvs(Tables scene, Hit hit, uint set) {
    if (set >= scene.meshes.at[hit.mesh].uv_sets) return mat3x2(0.0, 0.0, 0.0, 0.0, 0.0, 0.0);
    uint stream = scene.meshes.at[hit.mesh].uvs + set * scene.meshes.at[hit.mesh].vertex_count * 2;
    vec3 u = uintBitsToFloat(corner_words(scene, hit, stream, 2));
    vec3 v = uintBitsToFloat(corner_words(scene, hit, stream + 1, 2));
    return transpose(mat2x3(u, v));
}

vec4 hit_color(Tables scene, Hit hit) {
    uint stream = scene.meshes.at[hit.mesh].colors;
    if (stream == NONE) return hit.tint;
    uvec3 low = corner_words(scene, hit, stream, 2), high = corner_words(scene, hit, stream + 1, 2);
    vec4 color = vec4(0.0);
    for (uint i = 0; i < 3; i++) color += unpack_color(low[i], high[i]) * hit.weights[i];
    return color;
}

// The directions of a normal map's right and up, across `normal`: from the mesh's tangents, or else from `uvs`.
mat2x3 hit_tangents(Tables scene, Hit hit, vec3 normal, mat3x2 uvs) {
    uint stream = scene.meshes.at[hit.mesh].tangents;
    vec3 right;
    float up_sign;
    if (stream != NONE) {
        uvec3 words = corner_words(scene, hit, stream, 1);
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
    right = unit(right - normal * dot(normal, right));
    return mat2x3(right, cross(normal, right) * up_sign);
}
