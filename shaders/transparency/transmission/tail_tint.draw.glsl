#version 460
// Multiplies the picture by what the tail lets through.

#include "shading/brdf.glsl"
#include "geometry/visibility/pixel.glsl"
#include "transparency/transmission/peel.glsl"

TARGET(R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Multiply)
FOR_EACH_USERS_SHADER(ROLE_GLASS)

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    Texture peeled;
} params;

#include "transparency/transmission/tail.glsl"

#ifdef FRAGMENT
void main() {
    vec3 passed = transmittance_of(tail_surface(), 1.0);
    // Blending gives the picture times this colour plus one less this alpha. So clear glass leaves a clear background clear.
    float alpha = 1.0 - min(min(passed.r, passed.g), min(passed.b, 1.0));
    result = vec4(passed - (1.0 - alpha), alpha);
}
#endif
