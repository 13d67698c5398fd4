// Decals, and how they change a surface.

#include "lighting/light/bins.glsl"
#include "shading/surface.glsl"
#include "shading/minified.glsl"

SWITCH(HAS_DECALS);

struct Decal {
    vec3 origin;
    // The rows of the matrix from the world's axes to its box, which reaches a half each way.
    vec3 x;
    vec3 y;
    vec3 z;
    uint material;
    uint layers;
    // From 0.
    uint priority;
    // How far it changes colour, normal and finish.
    vec3 strengths;
    // Maps the cosine of the surface's angle to its fade.
    vec2 angle_fade;
    // When it has faded out, as a sum of two floats; and the inverse of the seconds that this takes.
    vec2 end;
    float fade_rate;
};
BUFFERS(Decal);

struct Decals {
    LightBins bins;
    // The values are slots, lowest priority first.
    IN(uvec2) visible;
    IN(Decal) records;
    IN(Material) materials;
    IN(Map) maps;
    IN(uint) parameters;
    vec3 eye;
    vec2 time;
};

#define FACTOR(name) decals.materials.at[decal.material].name

// Gradients come from the surface's own footprint, so mip levels are right at every edge.
void apply_decal(Decals decals, Decal decal, vec3 facing, inout Surface it) {
    mat3 rows = mat3(decal.x, decal.y, decal.z);
    vec3 place = (it.position + (decals.eye - decal.origin)) * rows;
    if (max_component(abs(place)) > 0.5 || (decal.layers & it.layers) == 0) return;
    vec2 left = decal.end - decals.time;
    float alpha = FACTOR(alpha) * clamp(dot(facing, normalize(decal.z)) * decal.angle_fade.x + decal.angle_fade.y, 0.0, 1.0);
    alpha *= clamp((left.x + left.y) * decal.fade_rate, 0.0, 1.0) * min((0.5 - abs(place.z)) * 20.0, 1.0);
    if (alpha == 0.0 || (FACTOR(flags) & INCOMPLETE) != 0) return;

    vec3 color = FACTOR(base_color), emissive = FACTOR(emissive), normal = it.normal;
    vec2 finish = vec2(FACTOR(roughness), FACTOR(metallic));
    mat2 gradients = transpose(mat2x3(decal.x, -decal.y)) * it.footprint;
    uint mask = FACTOR(map_mask);
    float variance = 0.0;
    for (uint maps = mask & (2u << EMISSIVE_MAP) - 1 & ~(1u << OCCLUSION_MAP); maps != 0; maps &= maps - 1) {
        uint kind = findLSB(maps);
        Map map = decals.maps.at[FACTOR(maps) + bitCount(mask & (1u << kind) - 1)];
        mat2 turn = mat2(map.u, map.v);
        vec4 texel = filter_map(map, turn * vec2(0.5 + place.x, 0.5 - place.y) + map.offset, turn * gradients);
        if (kind == BASE_COLOR_MAP) {
            color *= texel.rgb;
            alpha *= texel.a;
        }
        if (kind == METALLIC_ROUGHNESS_MAP) finish *= texel.gb;
        if (kind == EMISSIVE_MAP) emissive *= texel.rgb;
        if (kind == NORMAL_MAP) {
            vec3 tilt = unpack_normal(texel, FACTOR(normal_scale));
            vec3 right = safe_normalize(decal.x - it.normal * dot(it.normal, decal.x)), up = safe_normalize(decal.y - it.normal * dot(it.normal, decal.y));
            normal = mat3(right, up, it.normal) * tilt;
            variance = lost_variance(decals.parameters, map, turn * gradients, texel) * FACTOR(normal_scale) * FACTOR(normal_scale);
        }
    }
    vec3 shares = clamp(alpha * decal.strengths, 0.0, 1.0);
    it.base_color = mix(it.base_color, color, shares.x);
    it.emissive = mix(it.emissive, emissive, shares.x);
    it.normal = safe_normalize(mix(it.normal, normal, shares.y));
    it.roughness = roughened(mix(it.roughness, finish.x, shares.z), variance * shares.y * shares.y);
    it.metallic = mix(it.metallic, finish.y, shares.z);
}

#undef FACTOR

void apply_decals(Decals decals, Tile tile, inout Surface surface) {
    vec3 facing = surface.normal;
    LightWalk walk = walk_lights(decals.bins, tile);
    FOR_EACH_LIGHT(walk, index, apply_decal(decals, decals.records.at[decals.visible.at[index].y], facing, surface);)
}
