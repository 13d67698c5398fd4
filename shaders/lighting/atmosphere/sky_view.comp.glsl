#version 460
// Tables the sky for one height of the sun. See `sky_view_place` in `lighting/sky/source.glsl`.

#include "lighting/atmosphere/march.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Air air;
    Texture scattering;
    uint sampler_index;
    Storage table;
    uvec2 size;
    float sun_height;
    vec3 night;
} params;

vec3 scattered_before(float sun_height, float altitude) {
    return multiple_scattering(params.scattering.index, params.sampler_index, sun_height, altitude);
}

void main() {
    Air air = params.air;
    uvec2 texel = thread_pixel();
    vec2 uv = (vec2(texel) + 0.5) / vec2(params.size);
    float elevation = 0.5 * PI * (2.0 * uv.y - 1.0) * abs(2.0 * uv.y - 1.0), turn = 2.0 * asin(uv.x), height = params.sun_height;
    // The ground is a plain, which fades into the horizon as it would from a height.
    float lowest = horizon(air, air.altitude), rise = max(sin(elevation), lowest);
    vec3 direction = vec3(vec2(cos(turn), sin(turn)) * sqrt(1.0 - rise * rise), rise).xzy, sun = vec3(sqrt(max(1.0 - height * height, 0.0)), height, 0.0);
    vec3 sky = march(air, air.altitude, direction, sun, air_phases(dot(direction, sun)), 32)[0] + params.night * (1.5 - max(rise, 0.0));
    vec3 ground = air.ground * (sunlight(air, 0.0, height) * max(height, 0.0) / PI + scattered_before(height, 0.0) + params.night);
    store(params.table, texel, vec4(storable(mix(ground, sky, exp(18.0 * min(sin(elevation) - lowest, 0.0))) * float(TABLE_LUX)), 1.0));
}
