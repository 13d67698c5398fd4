#version 460
// Tables the light that has scattered any number of times. It is taken to be even, so its orders make a geometric series.

#include "lighting/atmosphere/march.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Air air;
    Storage table;
} params;

const uint RAYS = 64;

vec3 scattered_before(float sun_height, float altitude) {
    return vec3(0.0);
}

void main() {
    uvec2 texel = thread_pixel();
    vec2 uv = (vec2(texel) + 0.5) / float(SCATTERING_SIZE);
    float height = (2.0 * uv.x - 1.0) * abs(2.0 * uv.x - 1.0);
    mat2x3 mean = mat2x3(0.0);
    for (uint ray = 0; ray < RAYS; ray++) {
        float rise = 2.0 * (float(ray) + 0.5) / float(RAYS) - 1.0, turn = 2.0 * PI * fract(0.618034 * float(ray));
        vec3 direction = vec3(vec2(cos(turn), sin(turn)) * sqrt(1.0 - rise * rise), rise).xzy;
        mean += march(params.air, AIR_DEPTH * uv.y * uv.y, direction, vec3(sqrt(1.0 - height * height), height, 0.0), vec2(0.25 / PI), 16) / float(RAYS);
    }
    store(params.table, texel, vec4(storable(mean[0] / (1.0 - mean[1]) * float(TABLE_LUX)), 1.0));
}
