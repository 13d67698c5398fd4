#version 460
// The first phase of culling: of what is in the frustum, draw what is likely to be visible.
// It also chooses the level of detail of all that is in the frustum.

#include "cull/instance.glsl"

layout(local_size_x = 64) in;

PARAMS {
    Tables scene;
    INOUT(Deformation) deformations;
    INOUT(uint) history;
    OUT(uvec2) keys;
    OUT(Detail) details;
    View view;
    uint slots;
    uint level_slots;
    // In pixels.
    float lod_error;
    uint test_frustum;
    // If not, there is no late phase.
    uint test_occlusion;
} params;

// The margin covers rounding, which differs between here and the vertex shader.
bool is_behind(ClipBox box, vec4 plane) {
    return dot(box.centre, plane) + reach(box, plane) * 1.0001 < -1e-5 * abs(box.centre.w) * abs(plane.w);
}

bool is_outside(ClipBox box) {
    vec2 side = 1.0 + box.margin;
    bvec3 low = bvec3(is_behind(box, vec4(1, 0, 0, side.x)), is_behind(box, vec4(0, 1, 0, side.y)), is_behind(box, vec4(0, 0, 1, 0)));
    bvec3 high = bvec3(is_behind(box, vec4(-1, 0, 0, side.x)), is_behind(box, vec4(0, -1, 0, side.y)), is_behind(box, NEAR_PLANE));
    return any(low) || any(high);
}

// What has only just come into view is taken for an occluder if it spans a tenth of the picture both ways.
bool is_large(ClipBox box) {
    return min(reach(box, vec4(1, 0, 0, 0)), reach(box, vec4(0, 1, 0, 0))) > 0.1 * box.centre.w;
}

bool is_wanted(uint slot, Instance instance) {
    if (instance.mesh == NONE || (instance.layers & params.view.layers) == 0) return false;
    uint kind = kind_of(params.scene, instance);
    if (USES(kind, TERRAIN)) return is_chunk_drawn(params.scene, slot, instance, params.view.eye, params.view.tolerance);
    if (stand_in_share(params.scene, instance, params.view.eye, params.view.tolerance) == (kind == IMPOSTOR ? 0.0 : 1.0)) return false;
    vec3 centre = to_relative(params.scene.placements.at[slot], params.view.eye, params.scene.meshes.at[instance.mesh].centre);
    return !(length(centre) > instance.draw_distance);
}

void main() {
    uint slot = thread_index();
    if (slot >= params.slots) return;
    Instance instance = params.scene.instances.at[slot];
    uint verdict = OUTSIDE, key = NONE;
    if (is_wanted(slot, instance)) {
        ClipBox box = clip_box(params.scene, params.view, slot, instance);
        if (params.test_frustum == 0 || !is_outside(box)) {
            float allowed = params.lod_error * (box.centre.w - reach(box, vec4(0, 0, 0, 1))) / params.view.focal_length;
            uint level = choose_level(params.scene, slot, instance, allowed), last = params.history.at[slot];
            uint shift = SCENE_USES(DEFORMED) ? pose_shift(params.scene, instance) : 0;
            params.details.at[slot] = Detail(level, params.scene.levels.at[level].indices, params.scene.levels.at[level].vertices, shift);
            bool likely = last == SEEN || (last != HIDDEN && is_large(box)) || params.test_occlusion == 0;
            verdict = likely && !is_translucent(params.scene, instance) ? DRAWN : PUT_OFF;
            if (likely) want_posed(params.scene, params.deformations, instance, level);
            if (verdict == DRAWN) key = draw_key(params.scene, params.view, slot, instance, level, params.level_slots);
        }
    }
    params.history.at[slot] = verdict;
    params.keys.at[slot] = uvec2(key, slot);
}
