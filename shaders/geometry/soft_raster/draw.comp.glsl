#version 460
// Draws the specks' triangles. Neighbouring threads have the same triangles of different instances.

#include "geometry/soft_raster/triangle.glsl"

// So many threads, of different groups, share each instance's triangles.
EXPORT uint SOFT_RASTER_THREADS = 8u;
const uint LEAST_SHARE = 16;

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    SoftRasterList list;
    IN(uint) count;
    INOUT(uvec2) pixels;
    INOUT(uint) covered;
    View view;
    uint lod_slots;
} params;

struct Speck {
    // To pixels, before the divide.
    mat4 projection;
    // The sign of the area of the triangles that it hides, or zero.
    int hidden;
    uint id;
};

// In 256ths of a pixel from the middle of the first. Adding this much rounds to a whole number in the low bits.
ivec3 snap(vec3 places) {
    precise vec3 shifted = places * 256.0 + 12582912.0;
    return floatBitsToInt(shifted) - (0x4b400000 + 128);
}

void draw(Speck speck, mat3 corners, Pixels pixels, ivec2 size, inout ivec4 span) {
    mat4x3 rows = transpose(mat3x4(speck.projection * vec4(corners[0], 1.0), speck.projection * vec4(corners[1], 1.0), speck.projection * vec4(corners[2], 1.0)));
    vec3 inverse_w = 1.0 / rows[3], depths = rows[2] * inverse_w;
    ivec3 x = snap(rows[0] * inverse_w), y = snap(rows[1] * inverse_w);
    draw_triangle(x, y, depths, speck.hidden, speck.id, pixels, size, span);
}

bool is_covered(int at, float depth, vec2 weights) {
    return true;
}

// Their words in the geometry buffer.
uvec3 corners_of(IN(uint) geometry, MeshLod level, uint triangle) {
    uvec2 others = level.vertices + uvec2(geometry.at[level.indices + 3 * triangle + 1], geometry.at[level.indices + 3 * triangle + 2]);
    return 3 * uvec3(geometry.at[level.vertices + triangle], geometry.at[others.x], geometry.at[others.y]);
}

mat3 positions_at(IN(uint) geometry, uvec3 words) {
    return mat3(load_position(geometry, words.x), load_position(geometry, words.y), load_position(geometry, words.z));
}

void draw_share(GpuSceneBuffers scene, uint level, uint slot, uint share, inout ivec4 span) {
    uint count = scene.lods.at[level].index_count / 3, fraction = max(divide_up(count, SOFT_RASTER_THREADS), LEAST_SHARE);
    uint triangle = share * fraction, end = min(triangle + fraction, count);
    if (triangle >= end) return;

    Instance instance = scene.instances.at[slot];
    InstanceTransform transform = scene.transforms.at[slot];
    ivec2 size = ivec2(params.view.size);
    vec2 middle = 0.5 * vec2(size);
    mat4 to_pixels = mat4(middle.x, 0.0, 0.0, 0.0, 0.0, middle.y, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, middle, 0.0, 1.0) * params.view.clip_from_relative;
    Speck speck = Speck(to_pixels * mat4(mat4x3(transform.x, transform.y, transform.z, transform.origin - params.view.eye)),
        LOADS_AND_USES(scene.materials.at[instance.material].flags, DOUBLE_SIDED) ? 0 : is_mirrored(transform) ? -1 : 1, 0);
    uint shift = HAS_DEFORMED ? pose_shift(scene, instance) : 0, id = slot + 1 << params.list.triangle_bits;
    Pixels pixels = Pixels(uint64_t(params.pixels));
    do {
        uvec2 key = uvec2(level, triangle);
        uvec3 words;
        mat3 corners;
        SCALARIZE_LOADS(uvec2, key, same,
            words = corners_of(scene.geometry, scene.lods.at[same.x], same.y);
            if (!HAS_DEFORMED) corners = positions_at(scene.geometry, words);
        )
        speck.id = id | triangle;
        draw(speck, HAS_DEFORMED ? positions_at(scene.geometry, words + shift) : corners, pixels, size, span);
    } while (++triangle < end);
}

// They come first in the list, where a key is a level. So this pass need not wait for the commands.
bool is_speck(uint index) {
    return index < params.count.at[0] && params.list.sorted.at[index].x < params.lod_slots;
}

void main() {
    uint index = row_group() % gl_NumWorkGroups.x * 64 + local_index();
    if (!is_speck(index)) return;
    ivec4 span = ivec4(params.view.size, 0, 0);
    do {
        uvec2 item = params.list.sorted.at[index];
        draw_share(params.scene, item.x, item.y, row_group() / gl_NumWorkGroups.x, span);
    } while (is_speck(index += gl_NumWorkGroups.x * 64));
    cover(params.covered, span.xy, span.zw);
}
