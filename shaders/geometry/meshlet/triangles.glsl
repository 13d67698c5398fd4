// Culls the triangles of one item, after Wihlidal, "Optimizing the Graphics Pipeline with Compute", 2016. The program defines
// `draw_in_compute`.

#include "geometry/meshlet/records.glsl"
#include "geometry/meshlet/vertex.glsl"

layout(local_size_x = 64) in;

struct TriangleCulling {
    View view;
    GpuSceneBuffers scene;
    IN(MeshletInstance) instances;
    IN(uint) totals;
    IN(uvec2) listed;
    INOUT(MeshletItem) items;
    // If so, `view` does not count.
    uint is_shadow;
    uint test_triangles;
};

// One that lies before the eye, and may cover a sample.
struct ScreenTriangle {
    uint item;
    uint number;
    // In 256ths of a pixel from the middle of the first.
    vec3 x;
    vec3 y;
    vec3 z;
    vec3 w;
    // The pixels of its box.
    vec2 span;
    // The sign of the area of those that face away, or zero.
    int hidden;
};

// Returns whether it has.
bool draw_in_compute(uint slot, ScreenTriangle triangle);

void cull_triangles(TriangleCulling it) {
    uint item = row_group();
    if (item >= it.totals.at[ITEM_COUNT]) return;
    uint own = it.items.at[item].instance, slot = it.instances.at[own].slot, table = it.listed.at[item].x;
    uint count = it.scene.geometry.at[table - 1], number = local_index();
    if (number >= count) return;

    Instance instance = it.scene.instances.at[slot];
    InstanceTransform transform = it.scene.transforms.at[slot];
    mat4 to_clip = it.view.clip_from_relative;
    vec3 eye = it.view.eye;
    int hidden = LOADS_AND_USES(it.scene.materials.at[instance.material].flags, DOUBLE_SIDED) ? 0 : is_mirrored(transform) ? -1 : 1;
    // How far a sample may lie from its pixel's middle, or a vertex from where it is put here.
    float margin = HAS_MSAA ? 112.0 : 0.0;
    if (it.is_shadow != 0) {
        to_clip = it.instances.at[own].to_clip;
        transform = InstanceTransform(vec3(1, 0, 0), vec3(0, 1, 0), vec3(0, 0, 1), eye);
        hidden = 0;
        margin = 16.0;
    }
    vec2 size = it.instances.at[own].size;
    Mesh mesh = it.scene.meshes.at[instance.mesh];
    // Only its user's shader knows where the corners of a displaced one are.
    bool is_displaced = LOADS_AND_USES(it.scene.materials.at[instance.material].flags, DISPLACED);
    do {
        uvec3 words = mesh.positions + 3 * meshlet_vertices(it.scene.geometry, mesh, table + 2 * number);
        mat3x4 clip;
        mat3x2 places;
        [[unroll]] for (uint corner = 0; corner < 3; corner++) {
            clip[corner] = exact_clip(to_clip, transform, eye, load_position(it.scene.geometry, mesh, words[corner], true));
            places[corner] = snapped(clip[corner], size) + 128.0 * (size - 1.0);
        }
        mat4x3 rows = transpose(clip);
        bool is_kept = is_displaced || any(greaterThan(rows[3], vec3(0.0)));
        if (!is_displaced && all(greaterThan(rows[3], vec3(0.0))) && all(lessThanEqual(rows[2], rows[3]))) {
            vec2 low = min(places[0], min(places[1], places[2])), high = max(places[0], max(places[1], places[2]));
            vec2 first = max(ceil((low - margin) / 256.0), 0.0), last = min(floor((high + margin) / 256.0), size - 1.0);
            vec2 products = (places[1] - places[0]) * (places[2] - places[0]).yx;
            bool faces_away = (products.x - products.y) * float(hidden) > 1e-6 * (abs(products.x) + abs(products.y));
            is_kept = all(lessThanEqual(first, last)) && !faces_away || it.test_triangles == 0;
            mat2x3 axes = transpose(places);
            if (is_kept) is_kept = !draw_in_compute(slot, ScreenTriangle(item, number, axes[0], axes[1], rows[2], rows[3], (high - low) / 256.0, hidden));
        }
        if (is_kept) atomicOr(it.items.at[item].kept[number / 32], 1u << number % 32);
    } while ((number += 64) < count);
}
