#version 460
// Glass that lies behind both layers, as thin and smooth. One draw multiplies the picture by what it lets through, and a
// second adds its own light.

#include "shading/shade.glsl"
#include "geometry/visibility/pixel.glsl"
#include "transparency/medium.glsl"
#include "transparency/transmission/peel.glsl"

TARGET(R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Multiply)
TARGET(R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Add)

// This is the second draw.
SWITCH(IS_ADDING_TAIL);

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    Lighting lighting;
    Medium medium;
    // The depths of the second layer.
    Texture peeled;
} params;

#ifdef VERTEX
invariant gl_Position;
// The slot, the triangle and the faces.
layout(location = 0) flat out uvec3 ids;

void main() {
    GpuSceneBuffers scene = params.drawn.scene;
    uint slot = params.sorted.at[gl_InstanceIndex].y;
    ids = uvec3(slot, gl_VertexIndex, peeled_faces(scene, slot));
    // Without its shader, it would not lie where the layers have it.
    bool is_displaced = LOADS_AND_USES(scene.materials.at[scene.instances.at[slot].material].flags, DISPLACED);
    gl_Position = is_displaced ? NOWHERE : place_vertex(scene, params.drawn.view, slot, gl_VertexIndex);
}
#endif

#ifdef FRAGMENT
layout(early_fragment_tests) in;
layout(location = 0) flat in uvec3 ids;
layout(location = 0) out vec4 result;

void main() {
    if (!lies_behind(params.peeled, ids.z)) discard;
    uvec2 pixel = whole(gl_FragCoord.xy);
    Surface surface = mesh_surface_at(params.drawn, ids.x, ids.y, gl_FragCoord.xy, gl_FragCoord.z, ALL_MAPS);
    vec3 passed = transmittance_of(surface, 1.0);
    // Blending gives the picture times this colour plus one less this alpha. So clear glass leaves a clear background clear.
    float alpha = 1.0 - min(min(passed.r, passed.g), min(passed.b, 1.0));
    result = vec4(passed - (1.0 - alpha), alpha);
    if (IS_ADDING_TAIL) {
        Haze haze = haze_at(params.medium, params.lighting.fog, params.drawn.view, pixel, gl_FragCoord.z);
        result = vec4(haze.added * max(1.0 - passed, 0.0) + haze.kept * surface.alpha * shade_unfogged(surface, params.lighting, Tile(pixel / TILE_SIZE, true), vec3(0.0)), 0.0);
    }
}
#endif
