#version 460
// How many pixels the opaque surface at each pixel has moved since the frame before, by its pose, its displacement, its
// instance's transform, the scrolling of its maps and the camera together.

#include "gpu_scene/skinning/records.glsl"
#include "geometry/material_class/tiles.glsl"
#include "geometry/visibility/pixel.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

FOR_EACH_USERS_SHADER(ROLE_DISPLACED)

// Slots that have moved as one piece, such as a terrain's chunks.
struct RigidMotion {
    uint first_slot;
    uint end_slot;
    // From the world now to the world a frame ago.
    InstanceTransform back;
};
BUFFERS(RigidMotion);

PARAMS {
    ClassTiles tiles;
    Drawn drawn;
    IN(Deformation) deformations;
    IN(InstanceTransform) previous_transforms;
    View earlier_view;
    uint frame;
    // The slots from here on have no earlier transforms. Those that have moved are listed, in order.
    uint first_still;
    IN(RigidMotion) rigid_motions;
    uint rigid_motion_count;
    // The first and the count of the stamps of materials that may have scrolled.
    uvec2 scrolled_stamps;
    Texture visibility;
    Texture depth;
    // The same before water was drawn, which is taken to stand still.
    Texture mesh_depth;
    Storage motion;
} params;

bool may_scroll(GpuSceneBuffers scene, uint slot) {
    return params.scrolled_stamps.y != 0 && scene.materials.at[scene.instances.at[slot].material].stamp - params.scrolled_stamps.x < params.scrolled_stamps.y;
}

// To where its texel was, in the mesh's space.
vec3 scroll_of(GpuSceneBuffers scene, Hit hit) {
    Material material = scene.materials.at[hit.instance.material];
    if (material.map_mask == 0) return vec3(0.0);
    mat3x2 uvs = hit_uvs(scene, hit, scene.maps.at[material.maps].uv_set);
    vec2 shift = mat2(material.scroll_u, material.scroll_v) * blend_uvs(hit, uvs) + material.scroll_offset;
    mat2 edges = mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    if (abs(determinant(edges)) < 1e-20) return vec3(0.0);
    return mat2x3(hit.to_corners[1] - hit.to_corners[0], hit.to_corners[2] - hit.to_corners[0]) * (inverse(edges) * shift);
}

InstanceTransform earlier_transform(uint slot, InstanceTransform now) {
    if (slot < params.first_still) return params.previous_transforms.at[slot];
    for (uvec2 range = uvec2(0, params.rigid_motion_count); range.x < range.y;) {
        uint middle = (range.x + range.y) / 2;
        RigidMotion it = params.rigid_motions.at[IN_RANGE(middle, params.rigid_motion_count)];
        if (slot >= it.first_slot && slot < it.end_slot) {
            mat3 spans = axes(it.back) * axes(now);
            return InstanceTransform(spans[0], spans[1], spans[2], to_relative(it.back, vec3(0.0), now.origin));
        }
        range = slot < it.first_slot ? uvec2(range.x, middle) : uvec2(middle + 1, range.y);
    }
    return now;
}

// Relative to the earlier eye.
vec3 earlier_position(uint slot, uint triangle, vec3 position) {
    GpuSceneBuffers scene = params.drawn.scene;
    vec3 if_still = position + (params.drawn.view.eye - params.earlier_view.eye);
    InstanceTransform transform = scene.transforms.at[slot], earlier = earlier_transform(slot, transform);
    // Most pixels need no triangle.
    bool is_posed = HAS_DEFORMED && scene.instances.at[slot].mesh % 2 == 1;
    bool scrolls = SCENE_USES(MAPPED) && may_scroll(scene, slot);
#ifndef USERS_DISPLACE
    if (!is_posed && !scrolls && transform == earlier) return if_still;
#endif
    if (kind_of(scene, scene.instances.at[slot]) != 0) {
        return transform == earlier ? if_still : to_relative(earlier, params.earlier_view.eye, to_local(transform, params.drawn.view.eye, position));
    }
    Hit hit = find_hit(params.drawn, slot, triangle, position);
    vec3 local = hit.local_position;
    if (scrolls) local += scroll_of(scene, hit);
    uint mesh = hit.instance.mesh;
    if (HAS_DEFORMED && mesh % 2 == 1 && params.deformations.at[mesh / 2].frame == params.frame) {
        uvec3 words = params.deformations.at[mesh / 2].earlier_positions + 3 * hit.corners.vertices;
        [[unroll]] for (uint corner = 0; corner < 3; corner++) {
            local += (load_position(scene.geometry, words[corner]) - hit.corners.positions[corner]) * hit.weights[corner];
        }
    }
#ifdef USERS_DISPLACE
    local -= hit.local_position;
    for (uint corner = 0; corner < 3; corner++) {
        local += displace(scene, params.earlier_view, slot, hit.instance, hit.corners.vertices[corner], hit.corners.positions[corner]) * hit.weights[corner];
    }
#endif
    // Only the difference is taken from the triangle, since the hit is clamped to it.
    vec3 from = to_relative(earlier, params.earlier_view.eye, local);
    return position + (from - to_relative(transform, params.drawn.view.eye, hit.local_position));
}

void main() {
    uvec2 pixel = 8 * own_tile(params.tiles) + place_in_tile();
    View view = params.drawn.view;
    if (any(greaterThanEqual(pixel, view.size))) return;
    uvec2 visible = fetch_uint(params.visibility, pixel).xy;
    if (!is_of_class(params.tiles, params.drawn.scene, visible.x, OWN_ROLES)) return;
    vec2 centre = vec2(pixel) + 0.5;
    // The sky lies infinitely far, where there is perspective.
    vec4 point = vec4(line_of_sight(view, centre), 0.0);
    float depth = fetch(params.depth, pixel, 0).x;
    if (depth > 0.0 || visible.x != 0 || view.parallel != vec3(0.0)) point = vec4(unproject(view, centre, depth), 1.0);
    if (visible.x != 0 && depth == fetch(params.mesh_depth, pixel, 0).x) point.xyz = earlier_position(visible.x - 1, visible.y, point.xyz);
    else point.xyz += (view.eye - params.earlier_view.eye) * point.w;
    vec4 clip = params.earlier_view.clip_from_relative * point;
    vec2 motion = centre - (clip.xy / max(clip.w, 1e-20) * 0.5 + 0.5) * vec2(view.size) - view.jitter + params.earlier_view.jitter;
    store(params.motion, pixel, vec4(clamp(motion, -65504.0, 65504.0), 0.0, 0.0));
}
