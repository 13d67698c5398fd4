// Fills in a surface from a terrain. It comes from the maps and not from the triangle, so it looks the same at any level.

#include "shading/minified.glsl"
#include "outdoors/terrain/shape.glsl"
#include "outdoors/terrain/splat.glsl"

#define OWN scene.terrains.at[terrain]

// A point, in metres along the terrain's own axes.
struct Spot {
    vec3 place;
    mat2x3 footprint;
    // The shares of the projections along X, Y and Z.
    vec3 sides;
};

// One layer, or a weighted sum of them.
struct Cover {
    // Alpha is the height.
    vec4 color;
    // Roughness, metalness and the specular weight.
    vec3 finish;
    vec3 emissive;
    // To add to the normal; and the variance of that within the pixel.
    vec4 tilt;
};

Cover layer_cover(GpuSceneBuffers scene, uint terrain, uint layer, Spot spot, uint wanted) {
#define FACTOR(name) scene.materials.at[material].name
    uint entry = OWN.layers + 2 * min(layer, OWN.layer_count - 1), material = scene.geometry.at[entry];
    Cover it = Cover(vec4(FACTOR(base_color), FACTOR(alpha)), vec3(FACTOR(roughness), FACTOR(metallic), FACTOR(specular)), FACTOR(emissive), vec4(0.0));
    uint mask = SCENE_USES(MAPPED) ? FACTOR(map_mask) : 0, kinds = mask & wanted & (2u << NORMAL_MAP) - 1;
    uint sides = uint(dot(vec3(greaterThan(spot.sides, vec3(0.0))), vec3(1, 2, 4)));
    float repeats = uintBitsToFloat(scene.geometry.at[entry + 1]);
    FOR_EACH_BIT(kinds, kind,
        Map map = scene.maps.at[FACTOR(maps) + bitCount(mask & (1u << kind) - 1)];
        map.most_taps = min(map.most_taps, 4);
        vec4 sum = vec4(0.0);
        uint left = sides;
        do {
            uint side = findLSB(left);
            vec3 right = side == 0 ? vec3(0, 0, 1) : vec3(1, 0, 0);
            vec3 down = side == 1 ? vec3(0, 0, 1) : vec3(0, -1, 0);
            mat3x2 to_uv = mat2(map.u, map.v) * repeats * transpose(mat2x3(right, down));
            vec4 texel = filter_map(map, to_uv * spot.place + map.offset, to_uv * spot.footprint);
            if (kind == NORMAL_MAP) {
                vec3 tilt = unpack_normal(texel, FACTOR(normal_scale));
                texel.a = lost_variance(scene.parameters, map, to_uv * spot.footprint, texel) * FACTOR(normal_scale) * FACTOR(normal_scale);
                texel.xyz = (right * tilt.x - down * tilt.y) / max(tilt.z, 0.2);
            }
            sum += texel * (side == 0 ? spot.sides.x : side == 1 ? spot.sides.y : spot.sides.z);
            left &= left - 1;
        } while (left != 0);
        if (kind == BASE_COLOR_MAP) it.color *= sum;
        if (kind == METALLIC_ROUGHNESS_MAP) it.finish.xy *= sum.gb;
        if (kind == NORMAL_MAP) it.tilt = sum;
    )
    return it;
#undef FACTOR
}

// Visits each layer that the nearest points of the splat map have, once. `fraction` is the place from 0 to 1, and `gradients`
// lead from there to the next pixels.
Cover terrain_cover(GpuSceneBuffers scene, uint terrain, vec2 fraction, mat2 gradients, Spot spot, uint wanted) {
    vec2 spans = vec2(OWN.splat_size - 1), steps = vec2(length(gradients[0] * spans), length(gradients[1] * spans));
    float level = clamp(log2(max(sqrt(steps.x * steps.y), 0.25 * max(steps.x, steps.y)) + 1e-9), 0.0, float(OWN.splat_levels - 1));
    // Trilinear filtering.
    uvec2 points[8];
    float shares[8];
    uint layer = 0;
    [[unroll]] for (uint corner = 0; corner < 8; corner++) {
        uint own = uint(level) + corner / 4;
        uvec2 size = splat_level_size(OWN.splat_size, own), step = uvec2(corner & 1, corner >> 1 & 1);
        vec2 at = fraction * spans * exp2(-float(own)), sides = mix(1.0 - fract(at), fract(at), bvec2(step));
        shares[corner] = sides.x * sides.y * (corner < 4 ? 1.0 - fract(level) : fract(level));
        points[corner] = uvec2(0);
        if (shares[corner] > 0.0) points[corner] = load_splat(scene.geometry, OWN.splats[own], size, whole(at) + step);
        layer = max(layer, highest_layer(points[corner], 256));
    }
    // A layer's weight starts from here, so those below it cost nothing and leave no edge.
    const float LEAST = 0.01;
    // From afar, weights are shares of the ground that are sharp already.
    float contrast = OWN.contrast * exp2(-2.0 * level), total = 0.0;
    Cover sum = Cover(vec4(0.0), vec3(0.0), vec3(0.0), vec4(0.0));
    do {
        float weight = -LEAST;
        uint next = 0;
        [[unroll]] for (uint corner = 0; corner < 8; corner++) {
            weight += shares[corner] * layer_weight(points[corner], layer - 1);
            next = max(next, highest_layer(points[corner], layer - 1));
        }
        if (weight > 0.0) {
            Cover it = layer_cover(scene, terrain, max(layer, 1) - 1, spot, wanted | (next > 0 || total > 0.0 ? 1u << BASE_COLOR_MAP : 0));
            weight *= exp2(contrast * (clamp(it.color.a, 0.0, 1.0) + weight - 1.0));
            sum = Cover(sum.color + it.color * weight, sum.finish + it.finish * weight, sum.emissive + it.emissive * weight, sum.tilt + it.tilt * weight);
            total += weight;
        }
        layer = next;
    } while (layer > 0);
    total = 1.0 / max(total, 1e-30);
    return Cover(sum.color * total, sum.finish * total, sum.emissive * total, sum.tilt * total);
}

// `it` has its position, the direction to the eye, and in `footprint` the steps to the next pixels at the same depth.
void terrain_surface(GpuSceneBuffers scene, View view, uint slot, Instance instance, uint wanted, inout Surface it) {
    uint terrain = chunk_of(scene, instance).terrain;
    InstanceTransform transform = scene.transforms.at[slot];
    vec3 scale = max(vec3(length(transform.x), length(transform.y), length(transform.z)), 1e-18);
    mat3 frame = mat3(transform.x / scale.x, transform.y / scale.y, transform.z / scale.z);
    vec3 place = (it.position - (transform.origin - view.eye)) * frame;
    uvec2 size = OWN.size;
    vec2 last = vec2(size - 1), at = clamp(place.xz / scale.xz, vec2(0.0), last);

    // Differences span a cell each way, or a pixel where that is larger.
    vec2 stride = max(length(it.footprint[0]) / scale.xz, 1.0), low = max(at - stride, 0.0), high = min(at + stride, last);
    vec4 around;
    for (uint side = 0; side < 4; side++) {
        around[side] = load_between(scene.geometry, OWN.heights, size, mix(at, side < 2 ? low : high, bvec2(side % 2 == 0, side % 2 == 1))) * scale.y;
    }
    vec2 slope = (around.zw - around.xy) / ((high - low) * scale.xz);
    vec3 normal = normalize(vec3(-slope.x, 1.0, -slope.y));
    it.face = frame * normal;
    it.footprint = onto_face(it.footprint, it.face, it.to_eye);
    // A shadow map has other triangles, which may lie as far off as either level allows, or as the ground curves.
    float drawn_error = min(view.tolerance.x + view.tolerance.y * length(it.position), scene.meshes.at[instance.mesh].scale * scale.y);
    it.bulge = (0.5 * drawn_error + 0.5 * abs(dot(around, vec4(0.25)) - place.y)) * normal.y;

    vec3 sides = max(abs(normal) - 0.55, 0.0);
    Spot spot = Spot(place, transpose(frame) * it.footprint, sides / dot(sides, vec3(1.0)));
    vec2 fraction = at / last;
    mat2 gradients = mat2(spot.footprint[0].xz / (scale.xz * last), spot.footprint[1].xz / (scale.xz * last));
    Cover cover = terrain_cover(scene, terrain, fraction, gradients, spot, wanted);
    it.normal = frame * normalize(normal + cover.tilt.xyz - normal * dot(normal, cover.tilt.xyz));
    it.base_color = cover.color.rgb;
    it.roughness = roughened(cover.finish.x, cover.tilt.w);
    it.metallic = cover.finish.y;
    it.specular = cover.finish.z;
    it.emissive = cover.emissive;
    if (OWN.occlusion != NONE) it.occlusion = load_between(scene.geometry, OWN.occlusion, OWN.occlusion_size, fraction * vec2(OWN.occlusion_size - 1));

    // The instance's own material is the overlay.
    if (SCENE_USES(MAPPED) && (scene.materials.at[instance.material].map_mask & wanted) != 0) {
        Map map = scene.maps.at[scene.materials.at[instance.material].maps];
        mat2 turn = mat2(map.u, map.v);
        vec4 texel = filter_map(map, turn * fraction + map.offset, turn * gradients);
        it.base_color = mix(it.base_color, texel.rgb * scene.materials.at[instance.material].base_color, clamp(texel.a * scene.materials.at[instance.material].alpha, 0.0, 1.0));
    }
}

#undef OWN
