#version 460
// Morphs and then skins the planned vertices. The groups take turns through the batches.

#include "gpu_scene/skinning/records.glsl"

layout(local_size_x = DEFORM_THREADS) in;

PARAMS {
    IN(Batch) batches;
    IN(uint) batch_count;
    IN(Deformation) deformations;
    IN(Mesh) meshes;
    IN(InstanceTransform) joints;
    IN(Weight) weights;
    INOUT(uint) geometry;
    // The frame for which earlier positions are wanted, or NONE.
    uint motion_frame;
} params;

#define WORD(index) params.geometry.at[index]

vec3 load_vector(uint word) {
    return uintBitsToFloat(uvec3(WORD(word), WORD(word + 1), WORD(word + 2)));
}

void store_vector(uint word, vec3 value) {
    for (uint axis = 0; axis < 3; axis++) WORD(word + axis) = floatBitsToUint(value[axis]);
}

// The offsets of position, normal and tangent, by the targets from `first` on.
mat3 morph(Deformation own, Stance stance, uint first, uint vertex_count, uint vertex) {
    mat3 sum = mat3(0.0);
    if (stance.weight_count == 0) return sum;
    uint index = 0, bit = 1u << vertex % 32;
    do {
        Weight target = params.weights.at[stance.weights + index];
        uint block = own.morphs + 2 * ((first + target.target) * divide_up(vertex_count, 32) + vertex / 32), mask = WORD(block);
        if ((mask & bit) != 0) {
            uint at = own.morphs + WORD(block + 1) + MORPH_WORDS * bitCount(mask & bit - 1);
            vec2 middle = unpackHalf2x16(WORD(at + 4));
            sum += mat3(load_vector(at), vec3(unpackHalf2x16(WORD(at + 3)), middle.x), vec3(middle.y, unpackHalf2x16(WORD(at + 5)))) * target.weight;
        }
    } while (++index < stance.weight_count);
    return sum;
}

mat4x3 skin(Deformation own, Stance stance, uint vertex) {
    if (stance.joints == NONE) return mat4x3(1.0);
    mat4x3 sum = mat4x3(0.0);
    uint at = own.influences + vertex * own.width, left = 0xffff;
    do {
        uint influence = WORD(at++);
        InstanceTransform joint = params.joints.at[stance.joints + (influence & 0xffff)];
        sum += mat4x3(joint.x, joint.y, joint.z, joint.origin) * (float(int(influence >> 16)) * (1.0 / 65535.0));
        left -= influence >> 16;
    } while (left != 0);
    return sum;
}

void paint(Mesh from, Mesh to, uint vertex, mat3 offsets) {
    for (uint set = 0; set < from.uv_sets; set++) {
        uint word = 2 * (set * from.vertex_count + vertex);
        vec2 offset = set == 0 ? offsets[0].xy : set == 1 ? vec2(offsets[0].z, offsets[1].x) : vec2(0.0);
        for (uint axis = 0; axis < 2; axis++) WORD(to.uvs + word + axis) = floatBitsToUint(uintBitsToFloat(WORD(from.uvs + word + axis)) + offset[axis]);
    }
    if (from.colors == NONE) return;
    vec4 color = clamp(unpack_color(WORD(from.colors + 2 * vertex), WORD(from.colors + 2 * vertex + 1)) + vec4(offsets[1].yz, offsets[2].xy), 0.0, 1.0);
    WORD(to.colors + 2 * vertex) = packHalf2x16(color.rg);
    WORD(to.colors + 2 * vertex + 1) = packHalf2x16(color.ba);
}

void pose(uint index, uint vertex) {
    Deformation own = params.deformations.at[index];
    Mesh from = params.meshes.at[own.source], to = params.meshes.at[2 * index + 1];
    vec3 position = load_vector(from.positions + 3 * vertex);
    mat3 offsets = morph(own, own.now, 0, from.vertex_count, vertex);
    mat4x3 matrix = skin(own, own.now, vertex);
    store_vector(to.positions + 3 * vertex, matrix * vec4(position + offsets[0], 1.0));
    if (from.normals != NONE) {
        mat3 turn = cofactors(mat3(matrix));
        vec3 normal = turn * (unpack_direction(WORD(from.normals + vertex)) + offsets[1]);
        WORD(to.normals + vertex) = pack_direction(dot(turn[0], matrix[0]) < 0.0 ? -normal : normal);
    }
    if (from.tangents != NONE) {
        uint word = WORD(from.tangents + vertex);
        WORD(to.tangents + vertex) = pack_direction(mat3(matrix) * (unpack_direction(word) + offsets[2])) & ~1u | word & 1;
    }
    if (own.first_paint != NONE) paint(from, to, vertex, morph(own, own.now, own.first_paint, from.vertex_count, vertex));
    if (own.frame == params.motion_frame) {
        position += morph(own, own.earlier, 0, from.vertex_count, vertex)[0];
        store_vector(own.earlier_positions + 3 * vertex, skin(own, own.earlier, vertex) * vec4(position, 1.0));
    }
}

void main() {
    uint index = row_group(), count = params.batch_count.at[0];
    if (index >= count) return;
    do {
        Batch batch = params.batches.at[index];
        uint vertex = batch.first + local_index();
        if (vertex < batch.end) pose(batch.deformation, vertex);
    } while ((index += gl_NumWorkGroups.x) < count);
}
