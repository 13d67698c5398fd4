#version 460
// As `plain`, for impostors, which turn to the light.

#include "outdoors/impostor/card.glsl"
#include "lighting/shadow/vertex.glsl"

TARGET(NONE, D32_SFLOAT, 1, Clamped)

PARAMS {
    Pairs pairs;
    GpuSceneBuffers scene;
    View view;
} params;

layout(location = 12) flat PASSED float share;

#ifdef VERTEX
void main() {
    uint pair = params.pairs.sorted.at[gl_InstanceIndex].y, map = params.pairs.first_map + pair / params.pairs.slots;
    View view = view_from(params.pairs, map, params.view);
    if (params.pairs.maps.at[map].faces != 0) view.parallel = vec3(0.0);
    share = opacity_of(params.scene, params.scene.instances.at[pair % params.pairs.slots]);
    emit(params.pairs, map, place_card(params.scene, view, pair % params.pairs.slots, gl_VertexIndex, map_tolerance(params.pairs.maps.at[map], 1.0)));
}
#endif

#ifdef FRAGMENT
void main() {
    if (is_dithered_out(gl_FragCoord.xy, 0.0, share)) discard;
    draw_card();
}
#endif
