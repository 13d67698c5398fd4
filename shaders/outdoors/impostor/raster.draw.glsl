#version 460
// Draws impostors into the visibility buffer, at the depth of what they show.

#include "outdoors/impostor/card.glsl"

TARGET(R32G32_UINT, D32_SFLOAT, 1, Nearest)
TARGET(R32G32_UINT, D32_SFLOAT, 4, Nearest)

PARAMS {
    GpuSceneBuffers scene;
    View view;
    IN(uvec2) sorted;
} params;

layout(location = 12) flat PASSED uint slot;
layout(location = 13) flat PASSED float fraction;
layout(location = 14) flat PASSED float share;

#ifdef VERTEX
void main() {
    slot = params.sorted.at[gl_InstanceIndex].y;
    fraction = stand_in_share(params.scene, params.scene.instances.at[slot], params.view.eye, params.view.tolerance);
    share = opacity_of(params.scene, params.scene.instances.at[slot]);
    gl_Position = params.view.clip_from_relative * vec4(place_card(params.scene, params.view, slot, gl_VertexIndex, view_grain(params.view)), 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) out uvec2 visible;

void main() {
    if (!is_stood_in(params.view, gl_FragCoord.xy, fraction) || is_dithered_out(gl_FragCoord.xy, params.view.jitter.y, share)) discard;
    draw_card();
    visible = uvec2(slot + 1, 0);
}
#endif
