#version 460
// Adds the tail's own light to the picture that it has tinted.

#include "shading/shade.glsl"
#include "geometry/visibility/pixel.glsl"
#include "transparency/medium.glsl"
#include "transparency/transmission/peel.glsl"

TARGET(R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Add)
FOR_EACH_USERS_SHADER(ROLE_GLASS)

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    Lighting lighting;
    Medium medium;
    Texture peeled;
} params;

#include "transparency/transmission/tail.glsl"

#ifdef FRAGMENT
void main() {
    uvec2 pixel = whole(gl_FragCoord.xy);
    Surface surface = tail_surface();
    take_live_light(params.lighting.live, pixel, false, surface);
    vec3 stopped = max(1.0 - transmittance_of(surface, 1.0), 0.0);
    vec3 radiance = shade_unfogged(surface, params.lighting, Tile(pixel / TILE_SIZE, true), vec3(0.0));
    Haze haze = haze_at(params.medium, params.lighting.fog, params.drawn.view, pixel, gl_FragCoord.z);
    result = vec4(haze.added * stopped + haze.kept * surface.alpha * radiance, 0.0);
}
#endif
