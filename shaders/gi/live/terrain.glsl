// Terrains are in no BVH. A ray is marched over their heights, in steps that grow.

#include "gi/live/skin.glsl"
#include "shading/minified.glsl"
#include "shading/surface.glsl"
#include "outdoors/terrain/surface.glsl"

// The slot is that of a terrain's first chunk, or NONE.
RayHit march_terrains(LiveScene live, vec3 start, vec3 direction, float reach, bool is_shadow) {
    const float GROWTH = 1.35;
    GpuSceneBuffers scene = live.scene;
    RayHit ray_hit = RayHit(reach, NONE, 0);
    uint index = 0;
    if (SCENE_USES(TERRAIN) && live.terrain_count > 0) do {
        uint slot = live.terrain_slots.at[index];
        Instance instance = scene.instances.at[slot];
        if ((instance.layers & live.layers) == 0 || is_shadow && (instance.flags & SHADOWLESS) != 0) continue;
        uint terrain = chunk_of(scene, instance).terrain, heights = scene.terrains.at[terrain].heights;
        uvec2 size = scene.terrains.at[terrain].size;
        vec2 span = scene.terrains.at[terrain].span;
        InstanceTransform transform = scene.transforms.at[slot];
        Ray ray = make_ray(to_local(transform, live.origin, start), inverse(axes(transform)) * direction);
        vec3 half_size = vec3(0.5 * vec2(size - 1), span.y + 1e-3).xzy, middle = (vec3(half_size.x, span.x, half_size.z) - ray.start) * ray.inverse;
        float along = max(max_component(middle - half_size * abs(ray.inverse)), 0.0), end = min(-max_component(-middle - half_size * abs(ray.inverse)), ray_hit.distance);
        // One that starts under the ground, as it may where that is drawn coarsely, first has to come out.
        float stride = 0.25 * length(transform.x), last = along, above = -1.0;
        if (along < end) do {
            vec3 point = ray.start + ray.direction * along;
            float height = point.y - load_between(scene.geometry, heights, size, point.xz), met = mix(last, along, above / (above - height));
            if (above > 0.0 && height <= 0.0 && !(has_holes(scene, instance) && is_hole(scene, live.origin, slot, start + direction * met))) {
                ray_hit = RayHit(end = met, slot, 0);
            }
            last = along;
            above = height;
            along = min(along + (stride *= GROWTH), end);
        } while (last < along);
    } while (++index < live.terrain_count);
    return ray_hit;
}

// `position` is moved onto the ground, since the march finds that only roughly.
Skin terrain_skin(LiveScene live, uint slot, inout vec3 position, vec3 direction, float width) {
    Instance instance = live.scene.instances.at[slot];
    InstanceTransform transform = live.scene.transforms.at[slot];
    uint terrain = chunk_of(live.scene, instance).terrain;
    vec3 local = to_local(transform, live.origin, position);
    position += transform.y * (load_between(live.scene.geometry, live.scene.terrains.at[terrain].heights, live.scene.terrains.at[terrain].size, local.xz) - local.y);
    View view;
    view.eye = live.origin;
    view.tolerance = vec2(0.0);
    Surface it = plain_surface(position, -direction, instance.layers, TERRAIN | SPECULAR);
    it.footprint = mat2x3(orthonormal_basis(direction)) * width;
    terrain_surface(live.scene, view, slot, instance, 1u << BASE_COLOR_MAP, it);
    vec3 tint = tint_at(live.scene.tints, instance.tint).rgb;
    return Skin(faceforward(it.face, direction, it.face), it.base_color * tint, it.emissive * tint * live.exposure, vec3(0.0), instance.layers, true, false);
}
