// From a point on a quad to what it shows.

#include "vfx/particle/records.glsl"
#include "shading/hit.glsl"

// How a point's place on a quad changes with its position.
mat2x3 quad_gradients(Quad quad) {
    return mat2x3(quad.right / dot(quad.right, quad.right), quad.down / dot(quad.down, quad.down));
}

// From -0.5 to 0.5, to the right and down.
vec2 place_on_quad(Quad quad, vec3 position) {
    return clamp((position - quad.centre) * quad_gradients(quad), -0.5, 0.5);
}

// `quad_mesh` is a triangle whose UVs are its second and third weights, which lets a quad be a hit like any other.
Hit quad_hit(GpuSceneBuffers scene, View view, Quad quad, uint quad_mesh, vec3 position) {
    mat2x3 gradients = quad_gradients(quad);
    vec2 place = place_on_quad(quad, position), uv = quad.area.xy + quad.area.zw * (place + 0.5);
    mat3 axes = mat3(safe_normalize(quad.right), -safe_normalize(quad.down), safe_normalize(cross(quad.down, quad.right)));
    vec3 to_eye = direction_to_eye(view, position), face = safe_normalize(axes * vec3(place * vec2(1.0, -1.0) * quad.roundness, sign(dot(axes[2], to_eye))));
    Mesh mesh = scene.meshes.at[quad_mesh];
    return Hit(Instance(quad_mesh, quad.material, quad.layers, 0.0, 0, NONE, 0, NONE), mesh, load_corners(scene, mesh, uvec3(0, 1, 2), false),
        vec3(1.0 - uv.x - uv.y, uv), position, vec3(place.x, -place.y, 0.0), mat3(0.0), to_eye, face, gradients[0] * quad.area.z, gradients[1] * quad.area.w, axes, 1.0, quad.color);
}

// Most particles are unlit and have no map but their colour's. They need neither a hit nor a surface.
bool is_plain(GpuSceneBuffers scene, Quad quad) {
    return LOADS_AND_USES(scene.materials.at[quad.material].flags, UNLIT) && !LOADS_AND_USES(scene.materials.at[quad.material].flags, CUSTOM) && scene.materials.at[quad.material].map_mask <= 1u << BASE_COLOR_MAP;
}

// The base colour and the alpha of such a one, as `material_surface` would give them. `steps` lead to the next pixels.
vec4 plain_color(GpuSceneBuffers scene, Quad quad, vec3 position, mat2x3 steps) {
    #define FACTOR(name) scene.materials.at[quad.material].name
    vec4 color = vec4(FACTOR(base_color), FACTOR(alpha)) * quad.color;
    if (SCENE_USES(MAPPED) && (FACTOR(map_mask) & 1u << BASE_COLOR_MAP) != 0) {
        Map map = scene.maps.at[FACTOR(maps)];
        mat2 turn = mat2(map.u, map.v) * float(map.uv_set == 0), scale = mat2(quad.area.z, 0.0, 0.0, quad.area.w);
        vec2 uv = quad.area.xy + scale * (place_on_quad(quad, position) + 0.5);
        mat2 gradients = turn * scale * (transpose(quad_gradients(quad)) * steps);
        vec4 texel = filter_map(map, turn * uv + map.offset, gradients);
        if (SCENE_USES(MASKED)) texel.a = keep_coverage(scene, map, turn * uv + map.offset, gradients, texel.a);
        color *= texel;
    }
    return vec4(color.rgb, effective_alpha(FACTOR(flags), color.a, FACTOR(cutoff)));
    #undef FACTOR
}
