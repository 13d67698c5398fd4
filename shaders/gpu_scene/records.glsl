// The GPU scene: tables that last from frame to frame.

#include "common/view.glsl"
#include "outdoors/impostor/records.glsl"
#include "gpu_scene/material.glsl"
#include "gpu_scene/transform.glsl"
#include "outdoors/terrain/records.glsl"

// `mesh` is NONE in a slot that shows nothing.
struct Instance {
    uint mesh;
    uint material;
    uint layers;
    float draw_distance;
    // Any of SHADOWLESS and UNSHADOWED.
    uint flags;
    // The slot of the impostor that takes over from it, counted from `first_impostor`; or NONE. An impostor has its own.
    uint stand_in;
    // Where its texels start in the geometry buffer, or zero.
    uint lightmap;
    // The nearest at or above its entity, or NONE.
    uint tint;
};
BUFFERS(Instance);

// The product of a tint and all above it.
struct Tint {
    vec3 color;
    float opacity;
    // The outermost of them that fades. All under that fade as one piece.
    uint group;
};
BUFFERS(Tint);

// Streams are offsets in words into the geometry buffer, or NONE. Assets have the even slots. A deformed instance has
// an odd one to itself, with the bounds and the streams of its pose. An impostor has its number in `colors`; for a chunk
// of terrain, see `Chunk`.
//
// The vertices of a paged mesh are interleaved, and each lies at three times its number. Its streams are offsets from there.
struct Mesh {
    vec3 centre;
    vec3 half_size;
    uint flags;
    // Differs each time that the record is written.
    uint stamp;
    // Its levels of detail, finest first.
    uint lods;
    uint lod_count;
    // What a pose multiplies their errors by.
    float scale;
    uint vertex_count;
    // The asset's `positions` over three.
    uint first_vertex;
    // Three floats each, at a multiple of three.
    uint positions;
    // Octahedral, in two 16-bit halves.
    uint normals;
    // As normals; the lowest bit is set where the bitangent is negated.
    uint tangents;
    // Two floats each, one whole set after another.
    uint uvs;
    uint uv_sets;
    // Four half floats each.
    uint colors;
    // From the number of a meshlet's vertex to the next's, if it is paged; and its groups of meshlets, by falling error.
    uint vertex_step;
    uint groups;
    uint group_count;
    // Differs each time that a page arrives which a shadow map has lacked.
    uint detail_stamp;
};
BUFFERS(Mesh);

// One level of detail of a mesh. Its indices lead to a table of vertices, in which triangle n's first corner is entry n.
// So a flat output names the triangle, where `gl_PrimitiveID` is slow or missing.
struct MeshLod {
    // NONE while its page is not there.
    uint indices;
    uint index_count;
    // The table. Its entries count from the start of the geometry buffer.
    uint vertices;
    // It uses none of its mesh's vertices past these.
    uint vertex_count;
    // How far it strays from the finest, in the mesh's units.
    float error;
    // NONE unless it is streamed.
    uint page;
    // The most that may be drawn in its place; or zero, if it is drawn whole.
    uint meshlets;
};
BUFFERS(MeshLod);

// Marks a triangle, by the place of its entry, as a meshlet's.
const uint IN_MESHLET = 1u << 31;

// This draw is of meshlets. Its list has a table and a value for each item.
SWITCH(IS_MESHLET_DRAW);

// The level that culling chose for an instance in this frame.
struct SelectedLod {
    uint level;
    // Its `pose_shift`.
    uint shift;
};
BUFFERS(SelectedLod);

struct GpuSceneBuffers {
    IN(Instance) instances;
    IN(InstanceTransform) transforms;
    IN(Mesh) meshes;
    IN(MeshLod) lods;
    IN(Material) materials;
    IN(Map) maps;
    IN(uint) parameters;
    IN(Tint) tints;
    IN(uint) geometry;
    IN(Terrain) terrains;
    uint first_impostor;
    IN(Impostor) impostors;
};

// From its asset's positions to its own, in words.
uint pose_shift(GpuSceneBuffers scene, Instance instance) {
    return scene.meshes.at[instance.mesh].positions - 3 * scene.meshes.at[instance.mesh].first_vertex;
}

mat3 axes(InstanceTransform transform) {
    return mat3(transform.x, transform.y, transform.z);
}

// Takes a box's half size to that of the box around it in the world.
mat3 absolute_axes(InstanceTransform transform) {
    return mat3(abs(transform.x), abs(transform.y), abs(transform.z));
}

// The eye is subtracted first, while the large numbers can still cancel.
vec3 to_relative(InstanceTransform transform, vec3 eye, vec3 position) {
    return axes(transform) * position + (transform.origin - eye);
}

// The inverse.
vec3 to_local(InstanceTransform transform, vec3 eye, vec3 position) {
    return inverse(axes(transform)) * (position - (transform.origin - eye));
}

// What the longest axis is scaled by.
float greatest_scale(InstanceTransform transform) {
    return sqrt(max_component(vec3(dot(transform.x, transform.x), dot(transform.y, transform.y), dot(transform.z, transform.z))));
}

// TERRAIN, IMPOSTOR or zero.
uint kind_of(GpuSceneBuffers scene, Instance instance) {
    return SCENE_USES(TERRAIN | IMPOSTOR) ? scene.meshes.at[instance.mesh].flags & flags_in_use(TERRAIN | IMPOSTOR) : 0;
}

bool is_mirrored(InstanceTransform transform) {
    return determinant(axes(transform)) < 0.0;
}

vec3 load_position(IN(uint) geometry, uint word) {
    return uintBitsToFloat(uvec3(geometry.at[word], geometry.at[word + 1], geometry.at[word + 2]));
}

// That of a mesh's vertex, which starts at `word`. See `engine/src/graphics/mesh/meshlet/quantisation.rs`.
vec3 load_position(IN(uint) geometry, Mesh mesh, uint word, bool in_meshlet) {
    if (in_meshlet && USES(mesh.flags, QUANTISED)) {
        uvec2 bits = uvec2(geometry.at[word + 1], geometry.at[word + 2]);
        ivec3 steps = ivec3(bits << 11, bits.y << 1 & 0xffc00000u | bits.x >> 21 << 11) >> 11;
        precise vec3 position = fma(vec3(steps), mesh.half_size * (1.0 / 1048575.0), mesh.centre);
        if (int(bits.y) >= 0) return position;
        word += bits.x;
    }
    return load_position(geometry, word);
}

vec3 unpack_direction(uint word) {
    return from_octahedron(vec2(ivec2(word << 16, word) >> 16) * (1.0 / 32767.0));
}

uint pack_direction(vec3 direction) {
    uvec2 halves = whole(clamp(to_octahedron(direction), -1.0, 1.0) * 32767.0 + 65536.5) & 0xffffu;
    return halves.x | halves.y << 16;
}

// The inverse transpose times the determinant. It exists even where the matrix flattens.
mat3 cofactors(mat3 m) {
    return mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1]));
}

// Where a vertex's attribute of so many words lies.
uint attribute_word(Mesh mesh, uint stream, uint words, uint vertex) {
    return stream + vertex * (USES(mesh.flags, PAGED) ? 3 : words);
}

vec2 load_uv(IN(uint) geometry, Mesh mesh, uint set, uint vertex) {
    if (USES(mesh.flags, SHORT_UVS)) return unpackUnorm2x16(geometry.at[mesh.uvs + set + 3 * vertex]);
    uint word = attribute_word(mesh, mesh.uvs + 2 * set * (USES(mesh.flags, PAGED) ? 1 : mesh.vertex_count), 2, vertex);
    return uintBitsToFloat(uvec2(geometry.at[word], geometry.at[word + 1]));
}

// The numbers of a meshlet's triangle's vertices, by the place of its entry.
uvec3 meshlet_vertices(IN(uint) geometry, Mesh mesh, uint entry) {
    int others = int(geometry.at[entry + 1]);
    if (SCENE_USES(PAGED) && !USES(mesh.flags, DEFORMABLE)) return geometry.at[entry] + uvec3(0, others << 8 >> 24, others >> 24) * mesh.vertex_step;
    uvec2 entries = entry + 2 * uvec2(ivec2(others & 255, others >> 8 & 255) - (others >> 16));
    return uvec3(geometry.at[entry], geometry.at[entries.x], geometry.at[entries.y]) - mesh.first_vertex;
}

vec4 unpack_color(uint low, uint high) {
    return vec4(unpackHalf2x16(low), unpackHalf2x16(high));
}

// Whether it is an inverted hull that shows as an outline, and so stops no light. One that reflects light is more likely a room.
bool is_outline(GpuSceneBuffers scene, Instance instance) {
    const float BRIGHTEST = 0.1;
    if (!LOADS_AND_USES(scene.meshes.at[instance.mesh].flags, SHADOWLESS)) return false;
    uint flags = scene.materials.at[instance.material].flags;
    return (flags & (DOUBLE_SIDED | TRANSMISSION)) == 0 && ((flags & UNLIT) != 0 || max_component(scene.materials.at[instance.material].base_color) <= BRIGHTEST);
}
