// What the two phases of culling share: an instance's box in clip space, and its sort key.

#include "geometry/cull/box.glsl"
#include "geometry/cull/group.glsl"
#include "geometry/cull/state.glsl"
#include "gpu_scene/skinning/records.glsl"
#include "gpu_scene/streaming/requests.glsl"
#include "outdoors/impostor/fade.glsl"
#include "geometry/soft_raster/records.glsl"
#include "outdoors/terrain/shape.glsl"

// An instance's or an instance group's history. The early phase reads the first three, and leaves OUTSIDE or one of the rest.
// The last two are of an instance that is drawn as meshlets: those that were seen a frame ago, or all.
const uint OUTSIDE = 0, HIDDEN = 1, SEEN = 2, PUT_OFF = 3, DRAWN = 4, DRAWN_SEEN = 5, DRAWN_ALL = 6;

// Such instances are sorted into so many slices of depth.
EXPORT uint MESHLET_SLICES = 128u;

// The value that goes with such a one's key: its slot, and what the early phase made of it.
uint meshlet_value(uint slot, uint early) {
    return slot | (max(early, DRAWN) - DRAWN) << 30;
}

ClipBox clip_box(GpuSceneBuffers scene, View view, uint slot, Instance instance) {
    InstanceTransform transform = scene.transforms.at[slot];
    vec3 half_size = scene.meshes.at[instance.mesh].half_size;
    if (SCENE_USES(DISPLACED)) half_size += scene.materials.at[instance.material].displacement;
    vec3 centre = to_relative(transform, view.eye, scene.meshes.at[instance.mesh].centre);
    mat3x4 spans = mat3x4(view.clip_from_relative) * axes(transform);
    vec2 margin = LOADS_AND_USES(scene.meshes.at[instance.mesh].flags, THIN) ? 1.0 / vec2(view.size) : vec2(0.0);
    return ClipBox(view.clip_from_relative * vec4(centre, 1.0), spans[0] * half_size.x, spans[1] * half_size.y, spans[2] * half_size.z, margin);
}

ClipBox instance_group_box(View view, InstanceGroup it) {
    mat4 to_clip = view.clip_from_relative;
    return ClipBox(to_clip * vec4(it.centre - view.eye, 1.0), to_clip[0] * it.half_size.x, to_clip[1] * it.half_size.y, to_clip[2] * it.half_size.z, vec2(0.0));
}

// So many metres along an instance's longest axis, in the units of its levels' errors.
float in_mesh_units(GpuSceneBuffers scene, uint slot, Instance instance, float metres) {
    metres /= greatest_scale(scene.transforms.at[slot]);
    return HAS_DEFORMED ? metres / scene.meshes.at[instance.mesh].scale : metres;
}

// The coarsest that strays less than `allowed` metres.
uint choose_level(GpuSceneBuffers scene, uint slot, Instance instance, float allowed) {
    uint level = scene.meshes.at[instance.mesh].lods, last = level + scene.meshes.at[instance.mesh].lod_count - 1;
    if (level == last) return level;
    allowed = in_mesh_units(scene, slot, instance, allowed);
    while (level < last && scene.lods.at[level + 1].error < allowed) level++;
    return level;
}

uint draw_state(GpuSceneBuffers scene, View view, uint slot, Instance instance) {
    uint kind = kind_of(scene, instance);
    if (kind == IMPOSTOR) return STATE_IMPOSTOR;
    uint flags = SCENE_USES(DOUBLE_SIDED | MASKED | BLENDED | DISPLACED) ? scene.materials.at[instance.material].flags : 0;
    if (SCENE_USES(THIN | RIBBON)) flags |= scene.meshes.at[instance.mesh].flags;
    uint state = USES(flags, DOUBLE_SIDED | THIN | RIBBON) ? STATE_BOTH_SIDES : is_mirrored(scene.transforms.at[slot]) ? STATE_MIRRORED : STATE_FRONTS;
    uint draw_class = draw_class_of(scene, instance, SHAPING_ROLES | ROLE_GLASS);
    if (draw_class != 0) return STATE_USERS + 3 * (draw_class - 1) + state - STATE_FRONTS;
    if (USES(flags, MASKED | BLENDED | DISPLACED | THIN) || kind == TERRAIN || stand_in_share(scene, instance, view.eye, view.tolerance) > 0.0 || dithered_share(scene, instance) < 1.0) state += STATE_SPECIAL;
    return state;
}

// Instances with equal keys become one command.
uint draw_key(GpuSceneBuffers scene, View view, uint slot, Instance instance, uint level, uint lod_slots) {
    return first_key_of(draw_state(scene, view, slot, instance), lod_slots) + level;
}

// How a view culls.
struct CullParams {
    View view;
    // In pixels.
    float lod_error;
    uint test_frustum;
    // The most that a speck may have; and the most pixels across one that is an impostor.
    uint soft_raster_triangles;
    float soft_raster_card_span;
};

// As `draw_key`, for the phases. The answer does not depend on which asks, so neither does the picture.
uint opaque_key(GpuSceneBuffers scene, CullParams cull_params, uint slot, Instance instance, ClipBox box, uint level, uint lod_slots) {
    uint key = draw_key(scene, cull_params.view, slot, instance, level, lod_slots);
    bool is_card = SCENE_USES(IMPOSTOR) && key >= STATE_IMPOSTOR * lod_slots && key < STATE_SOFT_RASTER_CARD * lod_slots;
    if (cull_params.soft_raster_triangles == 0 || (key >= (STATE_FRONTS + STATE_SPECIAL) * lod_slots && !is_card) || !is_before_eye(box) || opacity_of(scene, instance) < 1.0) return key;
    // Light at vertices is matched to the rasteriser's own pixels.
    if (LOADS_AND_USES(scene.materials.at[instance.material].flags, VERTEX_LIT) || LOADS_AND_USES(scene.meshes.at[instance.mesh].flags, RIBBON)) return key;
    mat2x3 bounds = projected_bounds(box);
    vec2 span = (bounds[1].xy - bounds[0].xy) * 0.5 * vec2(cull_params.view.size);
    uint triangles = scene.lods.at[level].index_count / 3;
    bool is_soft_rasterised = max(span.x, span.y) < (is_card ? cull_params.soft_raster_card_span : SOFT_RASTER_SPAN);
    if (!is_card) is_soft_rasterised = is_soft_rasterised && span.x * span.y < SOFT_RASTER_DENSITY * float(triangles) && triangles <= cull_params.soft_raster_triangles;
    if (!is_soft_rasterised || !all(lessThan(abs(bounds[0].xy * vec2(cull_params.view.size)), vec2(cull_params.view.size) + 4.0 * SOFT_RASTER_SPAN))) return key;
    // Eight keys to each halving of depth.
    uint remoteness = min(floatBitsToUint(1.0) - floatBitsToUint(bounds[1].z) >> 20, SOFT_RASTER_CARD_KEYS - 1);
    return is_card ? STATE_SOFT_RASTER_CARD * lod_slots + remoteness : STATE_SOFT_RASTER * lod_slots + level;
}

bool is_wanted(GpuSceneBuffers scene, View view, uint slot, Instance instance) {
    if ((instance.layers & view.layers) == 0 || !is_shown(scene, instance)) return false;
    uint kind = kind_of(scene, instance);
    if (USES(kind, TERRAIN)) return is_chunk_drawn(scene, slot, instance, view.eye, view.tolerance);
    if (stand_in_share(scene, instance, view.eye, view.tolerance) == (kind == IMPOSTOR ? 0.0 : 1.0)) return false;
    if (instance.draw_distance > 3e38) return true;
    return !(length(to_relative(scene.transforms.at[slot], view.eye, scene.meshes.at[instance.mesh].centre)) > instance.draw_distance);
}

// In metres, at a box's nearest point.
float allowed_error(CullParams cull_params, ClipBox box) {
    return cull_params.lod_error * (box.centre.w - reach(box, vec4(0, 0, 0, 1))) / cull_params.view.focal_length;
}

// Those of each state are drawn from near to far, so that the depth test spares most alpha tests.
uint meshlet_key(GpuSceneBuffers scene, Paging paging, View view, uint slot, Instance instance, ClipBox box) {
    // Eight to each doubling, from a quarter of a metre.
    uint slice = floatBitsToUint(max(box.centre.w, 0.25)) - floatBitsToUint(0.25) >> 20;
    return paging.first_key + draw_state(scene, view, slot, instance) * MESHLET_SLICES + min(slice, MESHLET_SLICES - 1);
}

// As `claim_detail`, for an instance of any kind in a camera's view.
bool claim_view_detail(GpuSceneBuffers scene, Paging paging, CullParams cull_params, uint slot, Instance instance, ClipBox box) {
    if (!LOADS_AND_USES(scene.meshes.at[instance.mesh].flags, PAGED | DEFORMABLE)) return false;
    float allowed = allowed_error(cull_params, box);
    return claim_detail(scene, paging, instance, choose_level(scene, slot, instance, allowed), in_mesh_units(scene, slot, instance, allowed), 0);
}

// The level is NONE if the instance is not in the view.
SelectedLod select_lod(GpuSceneBuffers scene, CullParams cull_params, uint slot, Instance instance, out ClipBox box) {
    if (!is_wanted(scene, cull_params.view, slot, instance)) return SelectedLod(NONE, 0);
    box = clip_box(scene, cull_params.view, slot, instance);
    if (cull_params.test_frustum != 0 && is_outside(box)) return SelectedLod(NONE, 0);
    uint level = resident_level(scene, choose_level(scene, slot, instance, allowed_error(cull_params, box)));
    return SelectedLod(level, HAS_DEFORMED ? pose_shift(scene, instance) : 0);
}

// An instance's history, once the phases are done.
uint verdict_of(IN(uint) visits, IN(uint) history, uint slot) {
    return visits.at[slot / INSTANCE_GROUP_SLOTS] == SKIPPED ? OUTSIDE : history.at[slot];
}
