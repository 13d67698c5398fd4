#version 460
// Shades blended surfaces as they are drawn, with the functions that shade the visibility buffer.

#include "surface/surface.glsl"
#include "visibility/pixel.glsl"

// Where there is glass, this runs twice: for what the glass shows, and for what lies over it.
EXPORT uint BLEND_ALL = 0u;
EXPORT uint BLEND_UNDER_GLASS = 1u;
EXPORT uint BLEND_OVER_GLASS = 2u;

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    Lighting lighting;
    Texture glass_depth;
    uint part;
} params;

const uint CLOCKWISE = 1, COUNTER_CLOCKWISE = 2;

#ifdef VERTEX
layout(location = 0) flat out uint slot;
layout(location = 1) flat out uint windings;
layout(location = 2) flat out uint triangle;

void main() {
    slot = params.sorted.at[gl_InstanceIndex >> 1].y;
    triangle = gl_VertexIndex;
    bool fronts = (gl_InstanceIndex & 1) != 0;
    windings = fronts != is_mirrored(params.drawn.scene.placements.at[slot]) ? COUNTER_CLOCKWISE : CLOCKWISE;
    if (LOADS_AND_USES(params.drawn.scene.meshes.at[params.drawn.scene.instances.at[slot].mesh].flags, THIN)) windings = CLOCKWISE | COUNTER_CLOCKWISE;
    gl_Position = place_vertex(params.drawn.scene, params.drawn.view, slot, gl_VertexIndex);
}
#endif

#ifdef FRAGMENT
layout(early_fragment_tests) in;
layout(location = 0) flat in uint slot;
layout(location = 1) flat in uint windings;
layout(location = 2) flat in uint triangle;
layout(location = 0) out vec4 result;

void main() {
    uvec2 pixel = uvec2(gl_FragCoord.xy);
    bool wanted = (windings & (gl_FrontFacing ? COUNTER_CLOCKWISE : CLOCKWISE)) != 0;
    if (SCENE_USES(GLASS) && params.part != BLEND_ALL) {
        float glass = fetch(params.glass_depth, pixel, 0).x;
        wanted = wanted && (glass > 0.0 && gl_FragCoord.z >= glass) == (params.part == BLEND_OVER_GLASS);
    }
    result = vec4(0.0);
    if (wanted) {
        Surface surface = surface_at(params.drawn, slot, triangle, gl_FragCoord.xy, gl_FragCoord.z, ALL_MAPS);
        if (surface.alpha > 0.0) result = vec4(shade(surface, params.lighting, pixel / TILE_SIZE, vec3(0.0)), 1.0) * surface.alpha;
    }
}
#endif
