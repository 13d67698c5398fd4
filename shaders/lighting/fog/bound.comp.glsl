#version 460
// The spheres by which a view bins the volumes.

#include "lighting/fog/volume.glsl"

layout(local_size_x = 64) in;

PARAMS {
    IN(FogVolume) volumes;
    OUT(vec4) spheres;
    vec3 eye;
    uint slots;
    uint layers;
} params;

void main() {
    uint slot = thread_index();
    if (slot >= params.slots) return;
    FogVolume it = params.volumes.at[slot];
    params.spheres.at[slot] = vec4(it.origin - params.eye, (it.layers & params.layers) != 0 ? it.radius : -1e18);
}
