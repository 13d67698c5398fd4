// What the draws of the blended list share: where a mesh's vertices go, and which fragments count.

#include "transparency/blend/order.glsl"
#include "geometry/visibility/pixel.glsl"

// Where there is glass, the list is drawn three times: for what lies behind both its layers, between them, and before them.
EXPORT uint BLEND_ALL = 0u;
EXPORT uint BLEND_UNDER_GLASS = 1u;
EXPORT uint BLEND_BETWEEN_GLASS = 2u;
EXPORT uint BLEND_OVER_GLASS = 3u;

struct BlendPart {
    // For each pixel, the nearest surfaces of what fades: see `fade_entry`. A stand-in if nothing does.
    INOUT(uint) fades;
    Texture near_glass;
    Texture far_glass;
    uint part;
    uint width;
};

// Entries for each pixel. Groups share them by their numbers, and one that has lost its entry hides nothing.
EXPORT uint FADE_ENTRIES = 4u;

const uint CLOCKWISE = 1, COUNTER_CLOCKWISE = 2, BOTH = 3;

#ifdef VERTEX
// Each draw must find the same depths.
invariant gl_Position;
// The list's value, the windings that count, and the triangle.
layout(location = 0) flat out uvec3 ids;
// The group that it fades with, or NONE.
layout(location = 1) flat out uint fade_group;

// For a command that does not draw quads.
void place_mesh(Drawn drawn, IN(uvec2) sorted) {
    GpuSceneBuffers scene = drawn.scene;
    uint instance = gl_InstanceIndex, slot = sorted.at[instance >= TWO_SIDES ? (instance - TWO_SIDES) / 2 : instance].y;
    bool fronts = instance < TWO_SIDES || instance % 2 == 1, is_flat = LOADS_AND_USES(scene.meshes.at[scene.instances.at[slot].mesh].flags, THIN | RIBBON);
    ids = uvec3(slot, is_flat ? BOTH : fronts != is_mirrored(scene.transforms.at[slot]) ? COUNTER_CLOCKWISE : CLOCKWISE, gl_VertexIndex);
    fade_group = opacity_of(scene, scene.instances.at[slot]) < 1.0 ? scene.tints.at[scene.instances.at[slot].tint].group : NONE;
    gl_Position = place_vertex(scene, drawn.view, slot, gl_VertexIndex);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec3 ids;
layout(location = 1) flat in uint fade_group;

// Where this fragment's group has its entry, and what that would be: the high bits of its depth, and the group's low ones.
uvec2 fade_entry(BlendPart it, uvec2 pixel) {
    return uvec2((pixel.y * it.width + pixel.x) * FADE_ENTRIES + fade_group % FADE_ENTRIES, floatBitsToUint(gl_FragCoord.z) & ~255u | fade_group / FADE_ENTRIES & 255);
}

bool is_wanted(BlendPart it, uvec2 pixel) {
    if ((ids.y & (gl_FrontFacing ? COUNTER_CLOCKWISE : CLOCKWISE)) == 0) return false;
    if (HAS_FADES && fade_group != NONE) {
        uvec2 own = fade_entry(it, pixel);
        uint nearest = it.fades.at[own.x];
        if (nearest > own.y && (nearest ^ own.y) % 256 == 0) return false;
    }
    if (!SCENE_USES(TRANSMISSION) || it.part == BLEND_ALL) return true;
    float near = fetch(it.near_glass, pixel, 0).x, far = fetch(it.far_glass, pixel, 0).x;
    return it.part == (near > 0.0 && gl_FragCoord.z >= near ? BLEND_OVER_GLASS : far > 0.0 && gl_FragCoord.z >= far ? BLEND_BETWEEN_GLASS : BLEND_UNDER_GLASS);
}
#endif
