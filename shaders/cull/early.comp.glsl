#version 460
// The first phase of culling: of what is in the frustum, draw what is likely to be visible.

#include "cull/instance.glsl"

layout(local_size_x = 64) in;

PARAMS {
    Tables scene;
    INOUT(uint) history;
    OUT(uvec2) keys;
    View view;
    uint slots;
    uint mesh_slots;
    uint test_frustum;
    // If not, there is no late phase.
    uint test_occlusion;
} params;

// The margin covers rounding, which differs between here and the vertex shader.
bool is_behind(ClipBox box, vec4 plane) {
    return dot(box.centre, plane) + reach(box, plane) * 1.0001 < -1e-5 * abs(box.centre.w) * abs(plane.w);
}

bool is_outside(ClipBox box) {
    bvec3 low = bvec3(is_behind(box, vec4(1, 0, 0, 1)), is_behind(box, vec4(0, 1, 0, 1)), is_behind(box, vec4(0, 0, 1, 0)));
    bvec3 high = bvec3(is_behind(box, vec4(-1, 0, 0, 1)), is_behind(box, vec4(0, -1, 0, 1)), is_behind(box, NEAR_PLANE));
    return any(low) || any(high);
}

// What has only just come into view is taken for an occluder if it spans a tenth of the picture both ways.
bool is_large(ClipBox box) {
    return min(reach(box, vec4(1, 0, 0, 0)), reach(box, vec4(0, 1, 0, 0))) > 0.1 * box.centre.w;
}

void main() {
    uint slot = thread_index();
    if (slot >= params.slots) return;
    uint mesh = params.scene.instances.at[slot].mesh;
    uint verdict = OUTSIDE;
    if (mesh != NONE) {
        ClipBox box = clip_box(params.scene, params.view, slot, mesh);
        if (params.test_frustum == 0 || !is_outside(box)) {
            uint last = params.history.at[slot];
            bool likely = last == SEEN || (last != HIDDEN && is_large(box));
            verdict = likely || params.test_occlusion == 0 ? DRAWN : PUT_OFF;
        }
    }
    params.history.at[slot] = verdict;
    params.keys.at[slot] = uvec2(verdict == DRAWN ? draw_key(params.scene, slot, params.mesh_slots) : NONE, slot);
}
