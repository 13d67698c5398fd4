#version 460
// As `raster`, for what is masked, displaced or thin. It is apart, since a shader that may discard tests depth late.

#include "visibility/pixel.glsl"

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
} params;

#ifdef VERTEX
layout(location = 0) flat out uvec2 ids;

void main() {
    uint slot = params.sorted.at[gl_InstanceIndex].y;
    // Zero is the background.
    ids = uvec2(slot + 1, gl_VertexIndex);
    gl_Position = place_vertex(params.drawn.scene, params.drawn.view, slot, gl_VertexIndex);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec2 ids;
layout(location = 0) out uvec2 visible;

void main() {
    if (LOADS_AND_USES(params.drawn.scene.materials.at[params.drawn.scene.instances.at[ids.x - 1].material].flags, MASKED)) {
        if (surface_at(params.drawn, ids.x - 1, ids.y, gl_FragCoord.xy, gl_FragCoord.z, 1u << BASE_COLOR_MAP).alpha == 0.0) discard;
    }
    visible = ids;
}
#endif
