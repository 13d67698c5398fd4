#version 460
// Sums the froxels along each line of sight.

#include "shading/fog.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Texture scattered;
    Storage froxels;
    uvec2 size;
} params;

void main() {
    uvec2 column = thread_pixel();
    if (any(greaterThanEqual(column, params.size))) return;
    vec3 light = vec3(0.0);
    float depth = 0.0;
    for (uint slice = 0; slice < FOG_SLICES; slice++) {
        vec4 own = slice > 0 ? texelFetch(volume_textures[params.scattered.index], ivec3(column, slice), 0) : vec4(0.0);
        light = storable(light + own.rgb * exp(-depth));
        depth += own.a;
        imageStore(volume_storages[params.froxels.index], ivec3(column, slice), vec4(light, depth * mean_density(0.0, depth)));
    }
}
