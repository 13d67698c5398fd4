#version 460
// The normal of the opaque surface at each pixel, with its normal map; zero for the background.

#include "common/normals.glsl"
#include "geometry/material_class/tiles.glsl"
#include "geometry/visibility/pixel.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

FOR_EACH_USERS_SHADER(ROLE_OPAQUE)

PARAMS {
    ClassTiles tiles;
    Drawn drawn;
    Texture visibility;
    Texture depth;
    Storage normals;
} params;

void main() {
    uvec2 pixel = 8 * own_tile(params.tiles) + place_in_tile();
    if (any(greaterThanEqual(pixel, params.drawn.view.size))) return;
    uvec2 visible = fetch_uint(params.visibility, pixel).xy;
    if (!is_of_class(params.tiles, params.drawn.scene, visible.x, OWN_ROLES)) return;
    vec3 normal = vec3(0.0);
    if (visible.x != 0) normal = surface_at(params.drawn, visible.x - 1, visible.y, vec2(pixel) + 0.5, fetch(params.depth, pixel, 0).x, 1u << NORMAL_MAP).normal;
    store(params.normals, pixel, encode_normal(normal));
}
