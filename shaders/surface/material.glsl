// Fills in a surface from a glTF material.

#include "surface/hit.glsl"
#include "surface/surface.glsl"

// Averages taps along the longer axis of the pixel's footprint, at the mip level of the shorter one.
// The sampler could do this, but lavapipe's takes the axis from neighbouring threads, which here may show anything.
vec4 filter_map(Map map, vec2 uv, mat2 gradients) {
    vec2 lengths = vec2(length(gradients[0] * map.size), length(gradients[1] * map.size));
    float longer = max(lengths.x, lengths.y), shorter = min(lengths.x, lengths.y);
    uint taps = clamp(uint(longer / max(shorter, 1.0) + 0.75), 1, map.most_taps);
    float level = log2(max(max(longer / float(taps), shorter), 1e-6));
    vec2 step = (lengths.x > lengths.y ? gradients[0] : gradients[1]) / float(taps);
    uv -= step * (0.5 * float(taps - 1));
    vec4 sum = vec4(0.0);
    uint tap = 0;
    do {
        sum += textureLod(nonuniformEXT(sampler2D(textures[nonuniformEXT(map.image)], samplers[nonuniformEXT(map.filtering)])), uv, level);
        uv += step;
    } while (++tap < taps);
    return sum / float(taps);
}

// The texel of one of the material's maps at the hit, and the corners' UVs in that map.
// `footprint` holds the steps across the triangle to the next pixel right and down.
vec4 sample_map(Tables scene, Hit hit, mat2x3 footprint, uint index, out mat3x2 uvs) {
    Map map = scene.materials.at[hit.material].maps[index];
    uvs = mat2(map.u, map.v) * hit_uvs(scene, hit, map.uv_set);
    mat2 steps = mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]);
    mat2 gradients = steps * (transpose(mat2x3(hit.gradient_1, hit.gradient_2)) * footprint);
    vec2 uv = uvs[0] + steps * hit.weights.yz + map.offset;
    return filter_map(map, uv, gradients);
}

Surface material_surface(Tables scene, Hit hit, mat2x3 footprint) {
    Surface surface;
    surface.position = hit.position;
    surface.to_eye = hit.to_eye;
    surface.normal = hit_normal(scene, hit);
    surface.base_color = scene.materials.at[hit.material].base_color * hit_color(scene, hit).rgb;
    surface.metallic = scene.materials.at[hit.material].metallic;
    surface.roughness = scene.materials.at[hit.material].roughness;
    surface.emissive = scene.materials.at[hit.material].emissive;
    surface.occlusion = 1.0;

    uint flags = scene.materials.at[hit.material].flags;
    for (uint maps = bitfieldExtract(flags, 0, int(MAPS)); maps != 0; maps &= maps - 1) {
        uint map = findLSB(maps);
        mat3x2 uvs;
        vec4 texel = sample_map(scene, hit, footprint, map, uvs);
        if (map == BASE_COLOR_MAP) {
            surface.base_color *= texel.rgb;
        } else if (map == METALLIC_ROUGHNESS_MAP) {
            surface.roughness *= texel.g;
            surface.metallic *= texel.b;
        } else if (map == EMISSIVE_MAP) {
            surface.emissive *= texel.rgb;
        } else if (map == OCCLUSION_MAP) {
            surface.occlusion = mix(1.0, texel.r, scene.materials.at[hit.material].occlusion_strength);
        } else {
            // The code 128 means no tilt, so that a flat map is the same as none.
            vec2 tilt = (texel.xy * 255.0 - 128.0) / 127.0 * scene.materials.at[hit.material].normal_scale;
            surface.normal = unit(hit_tangents(scene, hit, surface.normal, uvs) * tilt + surface.normal * (texel.z * 2.0 - 1.0));
        }
    }
    if ((flags & DOUBLE_SIDED) != 0 && dot(hit.face, hit.to_eye) < 0.0) surface.normal = -surface.normal;
    return surface;
}
