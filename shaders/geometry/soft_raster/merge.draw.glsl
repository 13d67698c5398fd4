#version 460
// Lays the specks' pixels into the visibility buffer, under its depth test.

#include "geometry/soft_raster/records.glsl"
#include "gpu_scene/records.glsl"
#include "gpu_scene/streaming/meshlets.glsl"

TARGET(R32G32_UINT, D32_SFLOAT, 1, Nearest)

PARAMS {
    IN(uvec2) pixels;
    // See `cover`.
    IN(uint) covered;
    IN(SelectedLod) selected_lods;
    IN(MeshLod) lods;
    // This phase's items, or a stand-in.
    IN(uvec2) listed;
    uvec2 size;
    uint triangle_bits;
    uint phase_bits;
} params;

#ifdef VERTEX
void main() {
    uvec2 first = min(~uvec2(params.covered.at[2], params.covered.at[3]), params.size), end = uvec2(params.covered.at[0], params.covered.at[1]) + 1;
    gl_Position = vec4(vec2(mix(first, max(first, end), bvec2(gl_VertexIndex & 1, gl_VertexIndex >> 1))) * 2.0 / vec2(params.size) - 1.0, 0.0, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) out uvec2 visible;

void main() {
    uvec2 pixel = min(whole(gl_FragCoord.xy), params.size - 1), speck = params.pixels.at[pixel.y * params.size.x + pixel.x];
    if (speck.x == 0) discard;
    if (SCENE_USES(PAGED | DEFORMABLE) && params.phase_bits != 0 && speck.x >= EARLY_MESHLET_BITS) {
        // Those of the early phase have been merged.
        if (speck.x < params.phase_bits) discard;
        uvec2 item = params.listed.at[speck.x < params.phase_bits ? 0 : (speck.x - params.phase_bits) / MESHLET_TRIANGLES];
        visible = uvec2(item.y + 1, item.x + 2 * (speck.x % MESHLET_TRIANGLES) + IN_MESHLET);
    } else {
        visible = uvec2(speck.x >> params.triangle_bits, speck.x & (1u << params.triangle_bits) - 1);
        if (speck.x != 0) visible.y += params.lods.at[params.selected_lods.at[visible.x - 1].level].vertices;
    }
    gl_FragDepth = uintBitsToFloat(speck.y);
}
#endif
