// From what a ray met to the surface there, through the rasteriser's own material code.

#include "shading/material.glsl"
#include "outdoors/terrain/surface.glsl"
#include "gi/path_tracer/records.glsl"
#include "gpu_scene/bulb.glsl"

// Where rays leave a surface.
struct Site {
    vec3 position;
    // The triangle's own normal, on the side that is lit.
    vec3 face;
    // Rounding may have put it this far off the surface.
    float margin;
    // See `Surface`.
    float bulge;
    uint layers;
};

// Rays that graze start from where the surface would be if it were smooth, or its facets would shadow it.
vec3 leave(Site site, vec3 direction, bool goes_through) {
    if (goes_through) return site.position - site.face * site.margin;
    return site.position + site.face * (site.margin + site.bulge * (1.0 - smoothstep(0.0, 0.3, dot(site.face, direction))));
}

mat2x3 round_footprint(vec3 face, float width) {
    return mat2x3(orthonormal_basis(face)) * width;
}

Hit hit_met(World world, uint slot, uint triangle, vec3 position, vec3 to_eye) {
    uint level = world.scene.meshes.at[world.scene.instances.at[slot].mesh].lods;
    Hit hit = find_hit(world.scene, world.view, slot, level, world.scene.lods.at[level].vertices + triangle, position);
    hit.to_eye = to_eye;
    return hit;
}

// Of a mesh, with only the maps that decide what it gives off and lets through.
Surface skin_met(World world, uint slot, uint triangle, vec3 position, vec3 direction) {
    const uint WANTED = 1u << BASE_COLOR_MAP | 1u << METALLIC_ROUGHNESS_MAP | 1u << EMISSIVE_MAP | 1u << TRANSMISSION_MAP;
    return material_surface(world.scene, world.view, hit_met(world, slot, triangle, position, -direction), mat2x3(0.0), WANTED);
}

// The front of the triangle, and where on it the ray arrives.
Site site_met(World world, RayHit ray_hit, vec3 position, vec3 direction, out Hit hit) {
    uint slot = ray_hit.slot & ~SEE_THROUGH;
    Instance instance = world.scene.instances.at[slot];
    InstanceTransform transform = world.scene.transforms.at[slot];
    vec3 local, face;
    float size;
    if (USES(kind_of(world.scene, instance), TERRAIN)) {
        uint terrain = chunk_of(world.scene, instance).terrain, heights = world.scene.terrains.at[terrain].heights;
        uvec2 points = world.scene.terrains.at[terrain].size, cell = uvec2(ray_hit.triangle / 2 % points.x, ray_hit.triangle / 2 / points.x);
        bool is_below = ray_hit.triangle % 2 == 1;
        float first = load_point(world.scene.geometry, heights, points, cell), last = load_point(world.scene.geometry, heights, points, cell + 1);
        float beside = load_point(world.scene.geometry, heights, points, cell + uvec2(!is_below, is_below));
        vec2 slope = is_below ? vec2(last - beside, beside - first) : vec2(beside - first, last - beside);
        local = to_local(transform, world.view.eye, position);
        local.y = first + dot(slope, local.xz - vec2(cell));
        face = safe_normalize(cofactors(axes(transform)) * vec3(-slope.x, 1.0, -slope.y)) * (is_mirrored(transform) ? -1.0 : 1.0);
        size = 200.0 * length(transform.x);
    } else {
        hit = hit_met(world, slot, ray_hit.triangle, position, -direction);
        local = hit.local_position;
        face = hit.face;
        size = length(hit.axes * (abs(hit.to_corners[0]) + abs(hit.to_corners[1]) + abs(hit.to_corners[2])));
    }
    position = to_relative(transform, world.view.eye, local);
    return Site(position, face, 2e-6 * (size + length(position) + length(axes(transform) * local)), 0.0, instance.layers);
}

// `width` is the ray's there. Glass that has a volume has a thickness, and other glass has none.
Surface surface_met(World world, RayHit ray_hit, vec3 position, vec3 direction, float width, out Site site) {
    uint slot = ray_hit.slot & ~SEE_THROUGH;
    Instance instance = world.scene.instances.at[slot];
    Hit hit;
    site = site_met(world, ray_hit, position, direction, hit);
    Surface it;
    if (USES(kind_of(world.scene, instance), TERRAIN)) {
        it = plain_surface(site.position, -direction, instance.layers, TERRAIN | SPECULAR);
        it.footprint = round_footprint(direction, width);
        terrain_surface(world.scene, world.view, slot, instance, ALL_MAPS, it);
        apply_tint(world.scene, instance, it);
    } else {
        it = material_surface(world.scene, world.view, hit, round_footprint(hit.face, width), ALL_MAPS & ~(1u << OCCLUSION_MAP | 1u << THICKNESS_MAP));
    }
    site.bulge = it.bulge;
    return it;
}

// Of a surface that is not drawn from behind.
bool is_back(uint flags, vec3 face, vec3 direction) {
    return dot(face, direction) > 0.0 && !USES(flags, DOUBLE_SIDED | RIBBON);
}

// The nearest surface that lets no light through.
struct Solid {
    // FAR if there is none.
    float distance;
    // Its normal, on the far side.
    vec3 away;
    bool is_back;
};

Solid first_solid(World world, vec3 start, vec3 direction, float reach) {
    RayHit ray_hit = AT_START;
    do ray_hit = cast_ray(world.scene, world.bvh, start, direction, ray_hit, reach, false);
    while (ray_hit.slot != NONE && ray_hit.slot >= SEE_THROUGH);
    if (ray_hit.slot == NONE) return Solid(FAR, direction, false);
    Hit hit;
    vec3 face = site_met(world, ray_hit, start + direction * ray_hit.distance, direction, hit).face;
    uint flags = world.scene.materials.at[world.scene.instances.at[ray_hit.slot].material].flags;
    return Solid(ray_hit.distance, dot(face, direction) > 0.0 ? face : -face, is_back(flags, face, direction));
}

// Of a ray that ends at a lamp, `reach` from its start.
bool meets_bulb(World world, RayHit ray_hit, vec3 start, vec3 direction, float reach) {
    uint slot = ray_hit.slot & ~SEE_THROUGH;
    uint kind = bulb_kind(world.scene, slot, world.scene.instances.at[slot], world.view.eye, start + direction * reach);
    if (kind == NO_BULB || kind_of(world.scene, world.scene.instances.at[slot]) != 0) return false;
    Hit hit = hit_met(world, slot, ray_hit.triangle, start + direction * ray_hit.distance, -direction);
    if (kind == BULB_MAPPED && !is_transparent(world.scene, hit.instance) && is_dark_at(world.scene, hit)) return false;
    return is_bulb(kind, reach - ray_hit.distance, dot(hit.face, direction) < 0.0);
}

// The share of light that gets along a ray. Glass stops that of the sky and of emitters, which paths find through it
// instead. No path can find a punctual light, so there it only tints.
vec3 transmittance(World world, vec3 start, vec3 direction, float reach, bool is_punctual) {
    vec3 fraction = vec3(1.0);
    RayHit ray_hit = AT_START;
    bool takes_any = true;
    do {
        RayHit next = cast_ray(world.scene, world.bvh, start, direction, ray_hit, reach, takes_any);
        if (next.slot == NONE) break;
        uint slot = next.slot & ~SEE_THROUGH;
        bool is_passed = is_punctual && reach < FAR && meets_bulb(world, next, start, direction, reach);
        if (is_passed && takes_any && next.slot < SEE_THROUGH) {
            // Something may lie before it, so hits are taken in order from now on.
            takes_any = false;
            continue;
        }
        ray_hit = next;
        if (is_passed) continue;
        if (ray_hit.slot < SEE_THROUGH) return vec3(0.0);
        Instance instance = world.scene.instances.at[slot];
        if (is_punctual && (instance.flags & SHADOWLESS) != 0 || is_outline(world.scene, instance)) continue;
        if (!SCENE_USES(MASKED | BLENDED | TRANSMISSION)) return vec3(0.0);
        Surface it = skin_met(world, slot, ray_hit.triangle, start + direction * ray_hit.distance, direction);
        vec3 tint = it.thickness > 0.0 ? sqrt(it.base_color) : it.base_color;
        if (!USES(it.flags, ADDITIVE)) fraction *= mix(vec3(1.0), tint * (is_punctual ? clamp(it.transmission * (1.0 - it.metallic), 0.0, 1.0) : 0.0), it.alpha);
    } while (max_component(fraction) > 1e-5);
    return fraction;
}
