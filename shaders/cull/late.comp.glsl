#version 460
// The second phase of culling: test all that is in the frustum against the depth of what the first phase drew.
// Draw what shows and was put off, and remember what shows for the next frame.

#include "cull/instance.glsl"

layout(local_size_x = 64) in;

PARAMS {
    Tables scene;
    INOUT(Deformation) deformations;
    INOUT(uint) history;
    OUT(uvec2) keys;
    IN(Detail) details;
    View view;
    Texture pyramid;
    uint slots;
    uint level_slots;
} params;

// The rasteriser snaps vertices to a grid, which Vulkan allows to be as coarse as this many pixels.
// Samples lie up to 3/8 of a pixel from its centre.
#define SNAP (SCENE_USES(MULTISAMPLED) ? 7.0 / 16.0 : 1.0 / 16.0)

bool may_show(ClipBox box) {
    // A box that crosses the near plane has no bounded picture. NaN lands here too.
    if (!(dot(box.centre, NEAR_PLANE) > reach(box, NEAR_PLANE))) return true;

    // In front of the near plane, projection keeps a box convex: its corners bound it in x, y and depth.
    vec3 low = vec3(3e38), high = vec3(-3e38);
    for (uint corner = 0; corner < 8; corner++) {
        vec3 signs = vec3(uvec3(corner) >> uvec3(0, 1, 2) & 1) * 2.0 - 1.0;
        vec4 clip = box.centre + box.x * signs.x + box.y * signs.y + box.z * signs.z;
        vec3 point = clip.xyz / clip.w;
        low = min(low, point);
        high = max(high, point);
    }

    // The pixels whose centres it may cover.
    vec2 size = vec2(params.view.size);
    vec2 first = max(ceil(((low.xy - box.margin) * 0.5 + 0.5) * size - 0.5 - SNAP), 0.0);
    vec2 last = min(floor(((high.xy + box.margin) * 0.5 + 0.5) * size - 0.5 + SNAP), size - 1.0);
    if (any(greaterThan(first, last))) return false;

    // The finest level at which they span two texels or fewer each way. Level n has 2 << n pixels to a texel.
    uvec2 from = uvec2(first), to = uvec2(last), span = to - from;
    uint shift = max(findMSB(span.x | span.y), 1);
    if (any(greaterThan((to >> shift) - (from >> shift), uvec2(1)))) shift++;
    from >>= shift;
    to >>= shift;
    vec4 depths = vec4(
        fetch(params.pyramid, from, shift - 1).x,
        fetch(params.pyramid, uvec2(to.x, from.y), shift - 1).x,
        fetch(params.pyramid, uvec2(from.x, to.y), shift - 1).x,
        fetch(params.pyramid, to, shift - 1).x);
    float farthest = min(min(depths.x, depths.y), min(depths.z, depths.w));
    // The margin covers rounding, so that a face that ties in depth is drawn.
    return high.z * 1.00001 + 1e-9 >= farthest;
}

void main() {
    uint slot = thread_index();
    if (slot >= params.slots) return;
    uint early = params.history.at[slot];
    uint key = NONE;
    if (early != OUTSIDE) {
        Instance instance = params.scene.instances.at[slot];
        bool shows = may_show(clip_box(params.scene, params.view, slot, instance));
        params.history.at[slot] = shows ? SEEN : HIDDEN;
        if (shows && early == PUT_OFF) want_posed(params.scene, params.deformations, instance, params.details.at[slot].level);
        if (shows && early == PUT_OFF && !is_translucent(params.scene, instance)) {
            key = draw_key(params.scene, params.view, slot, instance, params.details.at[slot].level, params.level_slots);
        }
    }
    params.keys.at[slot] = uvec2(key, slot);
}
