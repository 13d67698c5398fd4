#version 460
// SSR: screen-space reflections.

#include "lighting/ssr/reflect.glsl"

PARAMS {
    Reflections reflections;
} params;

vec4 off_screen(uvec2 pixel, vec3 position, vec3 normal, vec3 direction, float roughness) {
    return vec4(0.0);
}

void main() {
    reflect_pixel(params.reflections, 0.6, vec4(0.0));
}
