// Puts a caster's vertex into its map's square of the atlas.

#include "geometry/meshlet/vertex.glsl"
#include "gpu_scene/bulb.glsl"
#include "lighting/shadow/map.glsl"

struct Pairs {
    IN(uvec2) sorted;
    IN(ShadowMap) maps;
    IN(Damage) damage;
    vec2 atlas_size;
    uint first_map;
    uint slots;
    // If so, only the rectangle around the damaged pages is drawn to. The others in it get what they have already.
    uint still;
    // In texels.
    float lod_error;
};

// As if the light were the eye. Only the clock of `view` counts.
View view_from(Pairs pairs, uint index, View view) {
    ShadowMap map = pairs.maps.at[index];
    view.clip_from_relative = map.to_clip;
    view.eye = map.origin;
    view.parallel = safe_normalize(vec3(map.to_clip[0].z, map.to_clip[1].z, map.to_clip[2].z));
    view.right = safe_normalize(vec3(map.to_clip[0].x, map.to_clip[1].x, map.to_clip[2].x));
    view.up = safe_normalize(vec3(map.to_clip[0].y, map.to_clip[1].y, map.to_clip[2].y));
    view.tolerance = map_tolerance(map, pairs.lod_error);
    return view;
}

#ifdef VERTEX
out float gl_ClipDistance[4];

// The caster's `bulb_kind`, times two, plus one if it is mirrored.
uint bulb_of(Pairs pairs, GpuSceneBuffers scene, uint index, uint slot, Instance instance) {
    if (!SCENE_USES(GLOWING) || pairs.maps.at[index].faces == 0) return NO_BULB;
    return 2 * bulb_kind(scene, slot, instance, pairs.maps.at[index].origin, vec3(0.0)) + uint(is_mirrored(scene.transforms.at[slot]));
}

// `position` is relative to the map's origin.
void emit(Pairs pairs, uint index, vec3 position) {
    vec4 clip = pairs.maps.at[index].to_clip * vec4(position, 1.0);
    uint size = pairs.maps.at[index].size;
    vec2 texel = (clip.xy + clip.w) * (0.5 * float(size));
    vec4 area = drawn_area(pairs.damage, index, size, pairs.still != 0), inside = vec4(texel - area.xy * clip.w, area.zw * clip.w - texel);
    gl_ClipDistance = float[](inside.x, inside.y, inside.z, inside.w);
    gl_Position = vec4((texel + vec2(pairs.maps.at[index].corner) * clip.w) * 2.0 / pairs.atlas_size - clip.w, clip.zw);
}
#endif

#ifdef FRAGMENT
// `bulb` is from `bulb_of`.
bool is_bulb_fragment(uint bulb, vec3 position) {
    return SCENE_USES(GLOWING) && is_bulb(bulb / 2, length(position), gl_FrontFacing != (bulb % 2 == 1));
}
#endif
