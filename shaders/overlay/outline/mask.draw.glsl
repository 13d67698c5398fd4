#version 460
// Marks the pixels of outlined instances. The view has no jitter and the final size, unlike the buffers.

#include "geometry/visibility/pixel.glsl"

TARGET(R32_UINT, D32_SFLOAT, 1, Nearest)
FOR_EACH_USERS_SHADER(SHAPING_ROLES)

PARAMS {
    Drawn drawn;
    IN(uvec2) members;
    Texture visibility;
    Texture depth;
    uvec2 drawn_size;
    vec2 jitter;
    uint draw_class;
} params;

#ifdef VERTEX
// The slot, the outline and the triangle.
layout(location = 0) flat out uvec3 ids;

void main() {
    ids = uvec3(params.members.at[gl_InstanceIndex], gl_VertexIndex);
    bool is_own = draw_class_of(params.drawn.scene, params.drawn.scene.instances.at[ids.x], OWN_ROLES) == params.draw_class;
    gl_Position = is_own ? place_vertex(params.drawn.scene, params.drawn.view, ids.x, gl_VertexIndex) : NOWHERE;
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec3 ids;
layout(location = 0) out uint mark;

void main() {
    if (LOADS_AND_USES(params.drawn.scene.materials.at[params.drawn.scene.instances.at[ids.x].material].flags, MASKED | BLENDED)) {
        if (mesh_surface_at(params.drawn, ids.x, ids.z, gl_FragCoord.xy, gl_FragCoord.z, 1u << BASE_COLOR_MAP).alpha < 0.02) discard;
    }
    vec2 centre = gl_FragCoord.xy * vec2(params.drawn_size) / vec2(params.drawn.view.size) + params.jitter;
    bool shows = false;
    for (uint corner = 0; corner < 4; corner++) {
        uvec2 pixel = min(uvec2(max(centre + 0.98 * (vec2(corner & 1, corner >> 1) - 0.5), 0.0)), params.drawn_size - 1);
        shows = shows || fetch_uint(params.visibility, pixel).x == ids.x + 1 || gl_FragCoord.z >= fetch(params.depth, pixel, 0).x;
    }
    mark = 2 * ids.y + 2 + uint(shows);
}
#endif
