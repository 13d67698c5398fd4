// Fills in a surface from a glTF material, and then from the user's shader if it has one.

#include "gi/lightmap/lookup.glsl"
#include "shading/minified.glsl"

const uint ALL_MAPS = ~0u;

// How UVs change to the next pixel right and down. `footprint` holds those two steps across the triangle.
mat2 uv_gradients(Hit hit, mat3x2 uvs, mat2x3 footprint) {
    return mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]) * (transpose(mat2x3(hit.gradient_1, hit.gradient_2)) * footprint);
}

vec2 blend_uvs(Hit hit, mat3x2 uvs) {
    return uvs[0] + mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]) * hit.weights.yz;
}

// `uvs` are the corners', as the map turns them. The alpha of a normal map is the variance that it has lost.
vec4 read_map(GpuSceneBuffers scene, Map map, uint kind, Hit hit, mat2x3 footprint, out mat3x2 uvs) {
    uvs = mat2(map.u, map.v) * hit_uvs(scene, hit, map.uv_set);
    vec2 uv = blend_uvs(hit, uvs) + map.offset;
    mat2 gradients = uv_gradients(hit, uvs, footprint);
    vec4 texel = filter_map(map, uv, gradients);
    if (kind == NORMAL_MAP || kind == CLEARCOAT_NORMAL_MAP) texel.a = lost_variance(scene.parameters, map, gradients, texel);
    else if (SCENE_USES(MASKED)) texel.a = keep_coverage(scene, map, uv, gradients, texel.a);
    return texel;
}

// Of a material that has an emissive map. Compression leaves black a few codes off.
bool is_dark_at(GpuSceneBuffers scene, Hit hit) {
    uint mask = scene.materials.at[hit.instance.material].map_mask;
    Map map = scene.maps.at[scene.materials.at[hit.instance.material].maps + bitCount(mask & (1u << EMISSIVE_MAP) - 1)];
    vec2 uv = mat2(map.u, map.v) * blend_uvs(hit, hit_uvs(scene, hit, map.uv_set)) + map.offset;
    return max_component(SAMPLE_MAP(sampler2D, textures, map, uv, 0.0).rgb * map.scale) < 0.005;
}

#define FACTOR(name) scene.materials.at[material].name

// `maps` is the mask of those that it has, and where they lie.
Surface surface_of_factors(GpuSceneBuffers scene, Hit hit, out uvec2 maps) {
    Surface it = plain_surface(hit.position, hit.to_eye, hit.instance.layers, 0);
    uint material = hit.instance.material;
    SCALARIZE_LOADS(uint, hit.instance.material, material,
        it.flags = FACTOR(flags);
        it.base_color = FACTOR(base_color);
        it.alpha = FACTOR(alpha);
        it.metallic = FACTOR(metallic);
        it.roughness = FACTOR(roughness);
        it.emissive = FACTOR(emissive);
        maps = SCENE_USES(MAPPED) ? uvec2(FACTOR(map_mask), FACTOR(maps)) : uvec2(0);
    )
    it.face = hit.face;
    it.bulge = HAS_SHADOWS ? hit_bulge(hit) : 0.0;
    it.normal = it.clearcoat_normal = hit_normal(hit);
    vec4 color = hit_color(scene, hit);
    it.base_color *= color.rgb;
    it.alpha *= color.a;
    if (HAS_SHADOWS) it.flags |= hit.instance.flags;
    if (SCENE_USES(THIN | RIBBON)) it.flags |= hit.mesh.flags & (UNLIT | RIBBON);

    if (USES(it.flags, SPECULAR)) {
        it.ior = FACTOR(ior);
        it.specular = FACTOR(specular);
        it.specular_color = FACTOR(specular_color);
    }
    if (USES(it.flags, CLEARCOAT)) {
        it.clearcoat = FACTOR(clearcoat);
        it.clearcoat_roughness = FACTOR(clearcoat_roughness);
    }
    if (USES(it.flags, SHEEN)) {
        it.sheen_color = FACTOR(sheen_color);
        it.sheen_roughness = FACTOR(sheen_roughness);
    }
    if (USES(it.flags, TRANSMISSION)) {
        it.transmission = FACTOR(transmission);
        it.thickness = FACTOR(thickness) * length(hit.axes * safe_normalize(hit.to_eye * hit.axes));
        it.absorption = FACTOR(absorption);
        it.dispersion = FACTOR(dispersion);
    }
    if (USES(it.flags, DIFFUSE_TRANSMISSION)) {
        it.diffuse_transmission = FACTOR(diffuse_transmission);
        it.diffuse_transmission_color = FACTOR(diffuse_transmission_color);
    }
    if (USES(it.flags, IRIDESCENT)) {
        it.iridescence = FACTOR(iridescence);
        it.iridescence_ior = FACTOR(iridescence_ior);
        it.iridescence_thickness = FACTOR(iridescence_thickness.y);
    }
    if (USES(it.flags, ANISOTROPIC)) it.anisotropy = FACTOR(anisotropy);
    return it;
}

// `stretch` is the direction of anisotropy, before the material's own turn.
void apply_extension_map(GpuSceneBuffers scene, uint material, uint map, vec4 texel, inout Surface it, inout vec2 stretch) {
    if (SCENE_USES(SPECULAR)) {
        if (map == GLOSSINESS_MAP) it.roughness = 1.0 - (1.0 - it.roughness) * texel.a;
        if (map == SPECULAR_MAP) it.specular *= texel.a;
        if (map == SPECULAR_COLOR_MAP) it.specular_color *= texel.rgb;
    }
    if (map == CLEARCOAT_MAP) it.clearcoat *= texel.r;
    if (map == CLEARCOAT_ROUGHNESS_MAP) it.clearcoat_roughness *= texel.g;
    if (map == SHEEN_COLOR_MAP) it.sheen_color *= texel.rgb;
    if (map == SHEEN_ROUGHNESS_MAP) it.sheen_roughness *= texel.a;
    if (map == TRANSMISSION_MAP) it.transmission *= texel.r;
    if (map == THICKNESS_MAP) it.thickness *= texel.g;
    if (map == DIFFUSE_TRANSMISSION_MAP) it.diffuse_transmission *= texel.a;
    if (map == DIFFUSE_TRANSMISSION_COLOR_MAP) it.diffuse_transmission_color *= texel.rgb;
    if (map == IRIDESCENCE_MAP) it.iridescence *= texel.r;
    if (map == IRIDESCENCE_THICKNESS_MAP) it.iridescence_thickness = mix(FACTOR(iridescence_thickness.x), it.iridescence_thickness, texel.g);
    if (map == ANISOTROPY_MAP) {
        stretch = (texel.rg * 255.0 - 128.0) / 127.0;
        it.anisotropy *= texel.b;
    }
}

void apply_tint(GpuSceneBuffers scene, Instance instance, inout Surface it) {
    vec4 tint = tint_at(scene.tints, instance.tint);
    it.base_color *= tint.rgb;
    it.diffuse_transmission_color *= tint.rgb;
    it.emissive *= tint.rgb;
    it.alpha *= tint.a;
}

// Only the `wanted` maps are read, one bit for each.
Surface material_surface(GpuSceneBuffers scene, View view, Hit hit, mat2x3 footprint, uint wanted) {
    uvec2 maps;
    Surface it = surface_of_factors(scene, hit, maps);
    uint material = hit.instance.material;
    it.footprint = footprint;
    vec3 smooth_normal = it.normal;
    vec2 stretch = vec2(1.0, 0.0);
    if (USES(it.flags, CUSTOM)) wanted = ALL_MAPS;

    uint left = maps.x & wanted;
    if (left != 0) do {
        uint kind = findLSB(left), index = maps.y + bitCount(maps.x & (1u << kind) - 1);
        mat3x2 uvs;
        vec4 texel;
        SCALARIZE(uint, index, same, texel = read_map(scene, scene.maps.at[same], kind, hit, footprint, uvs);)
        if (kind == BASE_COLOR_MAP) {
            it.base_color *= texel.rgb;
            it.alpha *= texel.a;
        } else if (kind == METALLIC_ROUGHNESS_MAP) {
            it.roughness *= texel.g;
            it.metallic *= texel.b;
        } else if (kind == EMISSIVE_MAP) {
            it.emissive *= texel.rgb;
        } else if (kind == OCCLUSION_MAP) {
            it.occlusion = mix(1.0, texel.r, FACTOR(occlusion_strength));
        } else if (kind == NORMAL_MAP || kind == CLEARCOAT_NORMAL_MAP) {
            float scale = kind == NORMAL_MAP ? FACTOR(normal_scale) : FACTOR(clearcoat_normal_scale);
            vec3 tilt = unpack_normal(texel, scale);
            vec3 normal = safe_normalize(hit_tangents(scene, hit, smooth_normal, uvs) * tilt.xy + smooth_normal * tilt.z);
            if (kind == NORMAL_MAP) {
                it.normal = normal;
                it.roughness = roughened(it.roughness, texel.a * scale * scale);
            } else {
                it.clearcoat_normal = normal;
                it.clearcoat_roughness = roughened(it.clearcoat_roughness, texel.a * scale * scale);
            }
        } else if (SCENE_USES(SPECULAR | CLEARCOAT | SHEEN | TRANSMISSION | DIFFUSE_TRANSMISSION | IRIDESCENT | ANISOTROPIC)) {
            apply_extension_map(scene, material, kind, texel, it, stretch);
        }
    } while ((left &= left - 1) != 0);

    if (USES(it.flags, ANISOTROPIC)) {
        vec2 turn = FACTOR(anisotropy_direction);
        it.anisotropy_direction = hit_tangents(scene, hit, smooth_normal, hit_uvs(scene, hit, 0)) * (mat2(turn, -turn.y, turn.x) * stretch);
    }
    bool is_back = USES(it.flags, DOUBLE_SIDED | RIBBON) && dot(USES(it.flags, RIBBON) ? smooth_normal : hit.face, hit.to_eye) < 0.0;
    if (is_back) {
        it.normal = -it.normal;
        it.clearcoat_normal = -it.clearcoat_normal;
    }
    if (USES(it.flags, CUSTOM)) {
        mat3x2 uvs = hit_uvs(scene, hit, 0);
        Point at = Point(hit.local_position, hit.position + view.eye, blend_uvs(hit, uvs), uv_gradients(hit, uvs, footprint), hit_color(scene, hit), view.time);
        custom_surface(scene, material, it, at);
        it.normal = safe_normalize(it.normal);
    }
    if (HAS_LIGHTMAPS && hit.instance.lightmap != 0) read_lightmap(scene, hit, is_back, is_back ? -smooth_normal : smooth_normal, it);
    if (USES(it.flags, MASKED)) it.mask_margin = it.alpha - FACTOR(cutoff);
    it.alpha = USES(it.flags, MASKED | BLENDED) ? effective_alpha(it.flags, it.alpha, FACTOR(cutoff)) : 1.0;
    apply_tint(scene, hit.instance, it);
    return it;
}

#undef FACTOR
