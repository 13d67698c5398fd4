// What the two phases of culling share: an instance's box in clip space, and its sort key.

#include "deform/records.glsl"
#include "impostor/fade.glsl"
#include "terrain/shape.glsl"

// An instance's history. The early phase reads the first three, and leaves OUTSIDE or one of the last two.
const uint OUTSIDE = 0, HIDDEN = 1, SEEN = 2, PUT_OFF = 3, DRAWN = 4;

// How triangles are rasterised. Each state is one indirect draw.
EXPORT uint STATE_FRONTS = 0u;
EXPORT uint STATE_MIRRORED = 1u;
EXPORT uint STATE_BOTH_SIDES = 2u;
// Added for what needs the shader that masks, displaces and widens.
EXPORT uint STATE_SPECIAL = 3u;
EXPORT uint STATE_IMPOSTOR = 6u;

// Projection is linear before the divide, so the corners are exactly centre ± x ± y ± z.
struct ClipBox {
    vec4 centre;
    vec4 x;
    vec4 y;
    vec4 z;
    // How far past its sides it may draw, in clip space.
    vec2 margin;
};

ClipBox clip_box(Tables scene, View view, uint slot, Instance instance) {
    Placement placement = scene.placements.at[slot];
    vec3 half_size = scene.meshes.at[instance.mesh].half_size;
    if (SCENE_USES(DISPLACED)) half_size += scene.materials.at[instance.material].displacement;
    vec3 centre = to_relative(placement, view.eye, scene.meshes.at[instance.mesh].centre);
    mat3x4 spans = mat3x4(view.clip_from_relative) * axes(placement);
    vec2 margin = LOADS_AND_USES(scene.meshes.at[instance.mesh].flags, THIN) ? 1.0 / vec2(view.size) : vec2(0.0);
    return ClipBox(view.clip_from_relative * vec4(centre, 1.0), spans[0] * half_size.x, spans[1] * half_size.y, spans[2] * half_size.z, margin);
}

// How far the box reaches from its centre along a clip-space plane's normal.
float reach(ClipBox box, vec4 plane) {
    return abs(dot(box.x, plane)) + abs(dot(box.y, plane)) + abs(dot(box.z, plane));
}

const vec4 NEAR_PLANE = vec4(0, 0, -1, 1);

// The coarsest that strays less than `allowed` metres, along the instance's longest axis.
uint choose_level(Tables scene, uint slot, Instance instance, float allowed) {
    uint level = scene.meshes.at[instance.mesh].levels, last = level + scene.meshes.at[instance.mesh].level_count - 1;
    if (level == last) return level;
    allowed /= greatest_scale(scene.placements.at[slot]);
    if (SCENE_USES(DEFORMED)) allowed /= scene.meshes.at[instance.mesh].scale;
    while (level < last && scene.levels.at[level + 1].error < allowed) level++;
    return level;
}

// What is seen through hides nothing, and is listed after both phases.
bool is_translucent(Tables scene, Instance instance) {
    return LOADS_AND_USES(scene.materials.at[instance.material].flags, GLASS | BLENDED);
}

// Instances with equal keys become one command.
uint draw_key(Tables scene, View view, uint slot, Instance instance, uint level, uint level_slots) {
    uint kind = kind_of(scene, instance);
    if (kind == IMPOSTOR) return STATE_IMPOSTOR * level_slots + level;
    uint flags = SCENE_USES(DOUBLE_SIDED | MASKED | DISPLACED) ? scene.materials.at[instance.material].flags : 0;
    if (SCENE_USES(THIN | SHEET)) flags |= scene.meshes.at[instance.mesh].flags;
    uint state = USES(flags, DOUBLE_SIDED | THIN | SHEET) ? STATE_BOTH_SIDES : is_mirrored(scene.placements.at[slot]) ? STATE_MIRRORED : STATE_FRONTS;
    if (USES(flags, MASKED | DISPLACED | THIN) || kind == TERRAIN || stand_in_share(scene, instance, view.eye, view.tolerance) > 0.0) state += STATE_SPECIAL;
    return state * level_slots + level;
}
