// The scene as the rays of live GI see it: simplified meshes, with as much of their materials as diffuse light needs.

#include "gi/bvh.glsl"
#include "gpu_scene/bulb.glsl"
#include "gpu_scene/tint.glsl"
#include "lighting/light/sampling.glsl"
#include "lighting/sky/ibl.glsl"
#include "shading/map.glsl"

// The first set, as half floats.
struct TriangleUvs {
    uvec3 corners;
};
BUFFERS(TriangleUvs);

// &StructureHandle.
struct AccelerationStructure { uvec2 address; };

struct LiveScene {
    GpuSceneBuffers scene;
    // An object's `slot` and a triangle's `number` are their own indices. A triangle's `spare` is its vertices' mean colour.
    BvhBuffers bvh;
    // With ray queries, these are the upper trees, with no address if they are empty. A BLAS is then one node, with its address in `kinds`.
    AccelerationStructure still;
    AccelerationStructure recent;
    AccelerationStructure foliage;
    IN(TriangleUvs) uvs;
    // The slot of each object's instance, and that of each terrain's first chunk.
    IN(uint) owners;
    IN(uint) terrain_slots;
    IN(Light) lights;
    Ibl ibl;
    // The slot of the brightest, or NONE.
    uint sun;
    uint light_slots;
    uint terrain_count;
    vec3 origin;
    float exposure;
    float unlit_exposure;
    uint layers;
};

struct Skin {
    // The normal of its front.
    vec3 face;
    vec3 albedo;
    // Exposed.
    vec3 glow;
    // The share of light that goes straight on.
    vec3 passed;
    uint layers;
    bool has_back;
    bool is_blended;
};

// As that of `gi/bvh.glsl`.
RayHit cast_ray(LiveScene live, vec3 start, vec3 direction, RayHit after, float reach, bool is_shadow) {
#ifdef RAY_QUERIES
    RayHit ray_hit = RayHit(reach, NONE, 0);
    float least = after.slot == NONE ? 0.0 : after.distance * 1.00001 + 1e-6;
    uint tree = 0;
    // A ray that is not finite may hang a device.
    if (least < reach && dot(abs(start) + abs(direction), vec3(1.0)) < FAR) [[dont_unroll]] do {
        uvec2 address = tree == 0 ? live.still.address : tree == 1 ? live.recent.address : live.foliage.address;
        if (address == uvec2(0)) continue;
        rayQueryEXT query;
        rayQueryInitializeEXT(query, accelerationStructureEXT(address),
                              gl_RayFlagsOpaqueEXT | (is_shadow ? gl_RayFlagsTerminateOnFirstHitEXT : 0), 255, start, least, direction, ray_hit.distance);
        rayQueryProceedEXT(query);
        if (rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT) {
            ray_hit = RayHit(rayQueryGetIntersectionTEXT(query, true), rayQueryGetIntersectionInstanceCustomIndexEXT(query, true), rayQueryGetIntersectionPrimitiveIndexEXT(query, true));
        }
    } while (++tree < 3 && !(is_shadow && ray_hit.slot != NONE));
    if (ray_hit.slot != NONE) ray_hit.triangle += live.bvh.nodes.at[live.bvh.objects.at[ray_hit.slot].root].first_leaf;
    return ray_hit;
#else
    return cast_ray(live.scene, live.bvh, start, direction, after, reach, is_shadow);
#endif
}

// Whether it stops all light, whatever its maps hold.
bool is_solid(LiveScene live, Instance instance) {
    if (instance.mesh == NONE || (instance.layers & live.layers) == 0 || opacity_of(live.scene, instance) < 1.0) return false;
    return !LOADS_AND_USES(live.scene.materials.at[instance.material].flags, MASKED | BLENDED | TRANSMISSION) && !is_outline(live.scene, instance);
}

// `width` is the ray's there, and only the `wanted` maps are read.
Skin skin_at(LiveScene live, RayHit ray_hit, vec3 position, float width, uint wanted) {
    GpuSceneBuffers scene = live.scene;
    Instance instance = scene.instances.at[live.owners.at[ray_hit.slot]];
    if (instance.mesh == NONE || (instance.layers & live.layers) == 0 || is_outline(scene, instance)) {
        return Skin(vec3(0.0), vec3(0.0), vec3(0.0), vec3(1.0), 0, false, false);
    }
    InstanceTransform inward = ObjectAligned(live.bvh.objects).at[ray_hit.slot].inverse;
    Triangle triangle = TriangleAligned(live.bvh.triangles).at[ray_hit.triangle];
    // These three are in its mesh's space.
    vec3 edge_1 = triangle.edge_1, edge_2 = triangle.edge_2, area = cross(edge_1, edge_2);
    float inverse_area = inversesqrt(max(dot(area, area), 1e-36));
    vec3 face = area * inverse_area;
    width *= length(inward.x);
#define FACTOR(name) scene.materials.at[instance.material].name
    uint flags = FACTOR(flags), mask = SCENE_USES(MAPPED) ? FACTOR(map_mask) : 0;
    vec4 color = vec4(FACTOR(base_color), FACTOR(alpha)) * unpackUnorm4x8(triangle.spare), tint = tint_at(scene.tints, instance.tint);
    vec3 glow = USES(flags, GLOWING) ? FACTOR(emissive) : vec3(0.0);
    if ((mask & wanted) != 0) {
        uvec3 words = live.uvs.at[ray_hit.triangle].corners;
        vec2 first = unpackHalf2x16(words.x);
        mat2 steps = mat2(unpackHalf2x16(words.y) - first, unpackHalf2x16(words.z) - first);
        vec3 offset = to_relative(inward, vec3(0.0), position) - triangle.corner;
        vec2 uv = first + steps * (vec2(dot(offset, cross(edge_2, face)), dot(offset, cross(face, edge_1))) * inverse_area);
        FOR_EACH_BIT(mask & wanted, kind,
            Map map = scene.maps.at[FACTOR(maps) + bitCount(mask & (1u << kind) - 1)];
            float texels = abs(determinant(steps) * determinant(mat2(map.u, map.v))) * map.size.x * map.size.y * inverse_area * width * width;
            // A mask keeps its shape only in its larger levels.
            float level = 0.5 * log2(max(texels, 1.0)) - (USES(flags, MASKED) ? 3.0 : 0.0);
            vec4 texel = SAMPLE_MAP(sampler2D, textures, map, mat2(map.u, map.v) * uv + map.offset, max(level, 0.0)) * vec4(vec3(map.scale), 1.0);
            if (kind == BASE_COLOR_MAP) color *= texel;
            else glow *= texel.rgb;
        )
    }
    color.rgb *= tint.rgb;
    float alpha = effective_alpha(flags, color.a, FACTOR(cutoff)) * tint.a, metallic = clamp(FACTOR(metallic), 0.0, 1.0);
    // What a dielectric keeps from entering and what it mirrors, as means over all angles. The second is taken to scatter evenly.
    vec2 kept_mirrored = mix(vec2(0.06, 0.075), vec2(0.045, 0.02), clamp(FACTOR(roughness), 0.0, 1.0)) * ((USES(flags, SPECULAR) ? FACTOR(specular) : 1.0) * (1.0 - metallic));
    float entering = 1.0 - kept_mirrored.x;
    vec3 through = USES(flags, TRANSMISSION) ? color.rgb * (clamp(FACTOR(transmission), 0.0, 1.0) * (1.0 - metallic)) : vec3(0.0);
    vec3 albedo = (color.rgb - through) * entering + kept_mirrored.y;
    if (USES(flags, TRANSMISSION) && FACTOR(thickness) > 0.0) through = sqrt(through);
#undef FACTOR
    glow *= tint.rgb * live.exposure;
    if (USES(flags, UNLIT)) {
        glow += color.rgb * live.unlit_exposure;
        albedo = vec3(0.0);
    }
    vec3 passed = USES(flags, ADDITIVE) ? vec3(1.0) : mix(vec3(1.0), through * entering, alpha);
    return Skin(safe_normalize(face * axes(inward)), albedo * alpha, glow * alpha, passed, instance.layers, USES(flags, DOUBLE_SIDED), USES(flags, BLENDED) || tint.a < 1.0);
}
