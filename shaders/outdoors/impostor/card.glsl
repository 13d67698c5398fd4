// The two stages that draw an impostor's card, for a camera or for a light.

#include "gpu_scene/tint.glsl"
#include "outdoors/impostor/sight.glsl"

#ifdef VERTEX
#define PASSED out
#else
#define PASSED in
#endif

// The point of the card and the ray through it, in the impostor's space; and how clip-space z and w change along that.
layout(location = 0) PASSED vec3 card_start;
layout(location = 1) PASSED vec3 card_ray;
layout(location = 2) PASSED vec4 card_depths;
layout(location = 3) flat PASSED Pictures card_pictures;
// The box, and the mip level.
layout(location = 9) flat PASSED vec4 card_box;
// The form, the image and the sampler; and the views and the side.
layout(location = 10) flat PASSED uvec3 card_map;
layout(location = 11) flat PASSED vec2 card_sizes;

#ifdef VERTEX
// Returns the corner, relative to the eye.
vec3 place_card(GpuSceneBuffers scene, View view, uint slot, uint index, vec2 grain) {
    Sight sight = sight_of(scene, view, slot, grain);
    card_start = card_corner(sight, scene.geometry.at[index] - scene.meshes.at[scene.instances.at[slot].mesh].first_vertex);
    vec3 position = sight.centre + sight.outward * card_start, ray = view.parallel == vec3(0.0) ? position : -view.parallel;
    ray /= -dot(sight.inward * ray, sight.toward);
    card_ray = sight.inward * ray;
    card_depths = vec4((view.clip_from_relative * vec4(position, 1.0)).zw, (view.clip_from_relative * vec4(ray, 0.0)).zw);
    card_pictures = nearest_pictures(sight);
    card_box = vec4(sight.half_size, sight.level);
    card_map = uvec3(sight.it.form, sight.it.shape, sight.it.sampler_index);
    card_sizes = vec2(sight.it.views, sight.it.side);
    return position;
}
#endif

#ifdef FRAGMENT
// It only ever goes back from the card, so a device may still test depth early.
layout(depth_less) out float gl_FragDepth;

void draw_card() {
    Impostor it = Impostor(card_map.x, card_sizes.x, card_sizes.y, 0.0, card_map.y, 0, 0, 0, 0.0, card_map.z);
    float along = meet_impostor(it, card_box.w, card_box.xyz, card_pictures, card_start, card_ray);
    vec2 clip = card_depths.xy + card_depths.zw * along;
    if (!(along >= 0.0 && clip.x >= 0.0)) discard;
    gl_FragDepth = min(clip.x / clip.y, gl_FragCoord.z);
}
#endif
