// Stands in for a user's shader, which `src/render/gpu_scene/custom` writes in its place at run time. If it moves
// vertices, that has `custom_displace` too, and USERS_DISPLACE is defined.

#include "shading/custom/interface.glsl"

void custom_surface(GpuSceneBuffers scene, uint material, inout Surface it, Point at) {}
