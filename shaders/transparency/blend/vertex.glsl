// What the draws of the blended list share: where a mesh's vertices go, and which fragments count.

#include "transparency/blend/order.glsl"
#include "geometry/visibility/pixel.glsl"

// Where there is glass, the list is drawn twice: for what the glass shows, and for what lies over it.
EXPORT uint BLEND_ALL = 0u;
EXPORT uint BLEND_UNDER_GLASS = 1u;
EXPORT uint BLEND_OVER_GLASS = 2u;

struct BlendPart {
    Texture glass_depth;
    uint part;
};

const uint CLOCKWISE = 1, COUNTER_CLOCKWISE = 2, BOTH = 3;

#ifdef VERTEX
// Each draw must find the same depths.
invariant gl_Position;
// The list's value, the windings that count, and the triangle.
layout(location = 0) flat out uvec3 ids;

// For a command that does not draw quads.
void place_mesh(Drawn drawn, IN(uvec2) sorted) {
    GpuSceneBuffers scene = drawn.scene;
    uint instance = gl_InstanceIndex, slot = sorted.at[instance >= TWO_SIDES ? (instance - TWO_SIDES) / 2 : instance].y;
    bool fronts = instance < TWO_SIDES || instance % 2 == 1, is_flat = LOADS_AND_USES(scene.meshes.at[scene.instances.at[slot].mesh].flags, THIN | RIBBON);
    ids = uvec3(slot, is_flat ? BOTH : fronts != is_mirrored(scene.transforms.at[slot]) ? COUNTER_CLOCKWISE : CLOCKWISE, gl_VertexIndex);
    gl_Position = place_vertex(scene, drawn.view, slot, gl_VertexIndex);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec3 ids;

bool is_wanted(BlendPart it, uvec2 pixel) {
    if ((ids.y & (gl_FrontFacing ? COUNTER_CLOCKWISE : CLOCKWISE)) == 0) return false;
    if (!SCENE_USES(TRANSMISSION) || it.part == BLEND_ALL) return true;
    float glass = fetch(it.glass_depth, pixel, 0).x;
    return (glass > 0.0 && gl_FragCoord.z >= glass) == (it.part == BLEND_OVER_GLASS);
}
#endif
