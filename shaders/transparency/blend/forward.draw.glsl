#version 460
// Shades blended surfaces and quads as they are drawn, with the functions that shade the visibility buffer.

#include "transparency/blend/order.glsl"
#include "vfx/particle/records.glsl"
#include "shading/shade.glsl"
#include "geometry/visibility/pixel.glsl"

// Where there is glass, this runs twice: for what the glass shows, and for what lies over it.
EXPORT uint BLEND_ALL = 0u;
EXPORT uint BLEND_UNDER_GLASS = 1u;
EXPORT uint BLEND_OVER_GLASS = 2u;

TARGET(R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Over)

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    Quads quads;
    // A triangle whose UVs are its second and third weights, which lets a quad be a hit like any other.
    uint quad_mesh;
    Lighting lighting;
    Texture glass_depth;
    // A stand-in without quads.
    Texture opaque_depth;
    uint part;
} params;

const uint CLOCKWISE = 1, COUNTER_CLOCKWISE = 2, BOTH = 3;

#ifdef VERTEX
// The list's value, the windings that count, and the triangle.
layout(location = 0) flat out uvec3 ids;
layout(location = 1) flat out Quad quad;

void main() {
    GpuSceneBuffers scene = params.drawn.scene;
    uint instance = gl_InstanceIndex;
    if (HAS_QUADS && instance == QUAD) {
        ids = uvec3(params.sorted.at[gl_VertexIndex / 4].y, BOTH, 0);
        Quad it = quad_at(params.quads, params.drawn.view, ids.x - QUAD);
        vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1 & 1) - 0.5;
        gl_Position = params.drawn.view.clip_from_relative * vec4(it.centre + mat2x3(it.right, it.down) * corner, 1.0);
        quad = it;
        return;
    }
    uint slot = params.sorted.at[instance >= TWO_SIDES ? (instance - TWO_SIDES) / 2 : instance].y;
    bool fronts = instance < TWO_SIDES || instance % 2 == 1, is_flat = LOADS_AND_USES(scene.meshes.at[scene.instances.at[slot].mesh].flags, THIN | RIBBON);
    ids = uvec3(slot, is_flat ? BOTH : fronts != is_mirrored(scene.transforms.at[slot]) ? COUNTER_CLOCKWISE : CLOCKWISE, gl_VertexIndex);
    gl_Position = place_vertex(scene, params.drawn.view, slot, gl_VertexIndex);
}
#endif

#ifdef FRAGMENT
layout(early_fragment_tests) in;
layout(location = 0) flat in uvec3 ids;
layout(location = 1) flat in Quad quad;
layout(location = 0) out vec4 result;

Hit quad_hit(View view, vec3 position) {
    vec3 across = quad.right / dot(quad.right, quad.right), along = quad.down / dot(quad.down, quad.down), offset = position - quad.centre;
    vec2 place = clamp(offset * mat2x3(across, along), -0.5, 0.5), uv = quad.area.xy + quad.area.zw * (place + 0.5);
    mat3 axes = mat3(safe_normalize(quad.right), -safe_normalize(quad.down), safe_normalize(cross(quad.down, quad.right)));
    vec3 to_eye = direction_to_eye(view, position), face = safe_normalize(axes * vec3(place * vec2(1.0, -1.0) * quad.roundness, sign(dot(axes[2], to_eye))));
    Mesh mesh = params.drawn.scene.meshes.at[params.quad_mesh];
    return Hit(Instance(params.quad_mesh, quad.material, quad.layers, 0.0, 0, NONE, 0), mesh, load_corners(params.drawn.scene, mesh, uvec3(0, 1, 2)),
        vec3(1.0 - uv.x - uv.y, uv), position, vec3(place.x, -place.y, 0.0), mat3(0.0), to_eye, face, across * quad.area.z, along * quad.area.w, axes, 1.0, quad.color);
}

void main() {
    uvec2 pixel = whole(gl_FragCoord.xy);
    bool wanted = (ids.y & (gl_FrontFacing ? COUNTER_CLOCKWISE : CLOCKWISE)) != 0;
    if (SCENE_USES(TRANSMISSION) && params.part != BLEND_ALL) {
        float glass = fetch(params.glass_depth, pixel, 0).x;
        wanted = wanted && (glass > 0.0 && gl_FragCoord.z >= glass) == (params.part == BLEND_OVER_GLASS);
    }
    result = vec4(0.0);
    if (!wanted) return;

    View view = params.drawn.view;
    vec3 position = unproject(view, gl_FragCoord.xy, gl_FragCoord.z);
    bool is_quad = HAS_QUADS && ids.x >= QUAD;
    Hit hit = is_quad ? quad_hit(view, position) : find_hit(params.drawn.scene, view, ids.x, params.drawn.selected_lods.at[ids.x].level, ids.z, position);
    Surface surface = material_surface(params.drawn.scene, view, hit, footprint_at(view, hit, gl_FragCoord.xy, gl_FragCoord.z), ALL_MAPS);
    if (is_quad) {
        surface.flags &= ~(VERTEX_LIT | TRANSMISSION);
        float depth = fetch(params.opaque_depth, pixel, 0).x;
        if (quad.softness > 0.0 && depth > 0.0) surface.alpha *= min(distance(unproject(view, gl_FragCoord.xy, depth), position) / quad.softness, 1.0);
    }
    if (surface.alpha > 0.0) {
        result = vec4(shade(surface, params.lighting, Tile(pixel / TILE_SIZE, true), vec3(0.0)), USES(surface.flags, ADDITIVE) ? 0.0 : 1.0) * surface.alpha;
    }
}
#endif
