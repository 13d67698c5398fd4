#version 460
// Shades blended surfaces and quads as they are drawn, with the functions that shade the visibility buffer.
//
// Quads are sorted exactly, and may be hundreds deep, so they take no layer of the k-buffer. Those that lie behind a pixel's
// layers are part of the tail. The others are drawn after the resolve, and go in under the layers that are nearer.

#include "shading/shade.glsl"
#include "transparency/blend/layers.glsl"
#include "transparency/blend/vertex.glsl"
#include "transparency/medium.glsl"
#include "vfx/particle/surface.glsl"

TARGET(R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Over)
FOR_EACH_USERS_SHADER(BLENDING_ROLES | ROLE_QUAD)
JOINS_USERS_SHADERS

// This is the draw after the resolve.
SWITCH(IS_RESOLVED);

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    Quads quads;
    // Stand-ins without layers.
    INOUT(uint) keys;
    Lighting lighting;
    Medium medium;
    BlendPart part;
    // The layers' colours: the first before the resolve, and the second after it.
    Storage to_store[BLEND_LAYERS];
    Texture stored[BLEND_LAYERS];
    // A stand-in without quads.
    Texture opaque_depth;
    uint quad_mesh;
} params;

#ifdef VERTEX
layout(location = 2) flat out Quad quad;

void main() {
    if (HAS_QUADS && gl_InstanceIndex == QUAD) {
        ids = uvec3(params.sorted.at[gl_VertexIndex / 4].y, BOTH, 0);
        Quad it = quad_at(params.quads, params.drawn.view, ids.x - QUAD);
        vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1 & 1) - 0.5;
        gl_Position = params.drawn.view.clip_from_relative * vec4(it.centre + mat2x3(it.right, it.down) * corner, 1.0);
        quad = it;
        fade_group = NONE;
    } else if (HAS_LAYERS && !IS_RESOLVED) {
        place_mesh(params.drawn, params.sorted);
    } else {
        gl_Position = NOWHERE;
    }
}
#endif

#ifdef FRAGMENT
layout(early_fragment_tests) in;
layout(location = 2) flat in Quad quad;
layout(location = 0) out vec4 result;

// The share of a quad that is left where it nears an opaque surface.
float soft_edge(View view, uvec2 pixel, vec3 position) {
    float depth = quad.softness > 0.0 ? fetch(params.opaque_depth, pixel, 0).x : 0.0;
    return depth > 0.0 ? min(distance(unproject(view, gl_FragCoord.xy, depth), position) / quad.softness, 1.0) : 1.0;
}

// The radiance that leaves it and its alpha, not premultiplied.
vec4 shade_fragment(uvec2 pixel, bool is_quad, out uint flags) {
    GpuSceneBuffers scene = params.drawn.scene;
    View view = params.drawn.view;
    vec3 position = unproject(view, gl_FragCoord.xy, gl_FragCoord.z);
    float edge = is_quad ? soft_edge(view, pixel, position) * quad.opacity : 1.0;
#ifndef USERS_SHADER
    if (is_quad && is_pending(scene, quad.material, ROLE_QUAD)) return vec4(0.0);
    if (is_quad && is_plain(scene, quad)) {
        flags = scene.materials.at[quad.material].flags;
        vec4 color = plain_color(scene, quad, position, steps_at(view, position, gl_FragCoord.xy, gl_FragCoord.z));
        vec3 radiance = scene.materials.at[quad.material].emissive * params.lighting.exposure + color.rgb * params.lighting.unlit_exposure;
        return vec4(storable(radiance), color.a * edge);
    }
#endif
    Hit hit = is_quad ? quad_hit(scene, view, quad, params.quad_mesh, position) : find_hit(params.drawn, ids.x, ids.z, position);
    Surface surface = material_surface(scene, view, hit, footprint_at(view, hit, gl_FragCoord.xy, gl_FragCoord.z), ALL_MAPS);
    surface.flags = surface.flags & ~(VERTEX_LIT | TRANSMISSION) | (is_quad ? BILLBOARD : 0);
    flags = surface.flags;
    surface.alpha *= edge;
    take_live_light(params.lighting.live, pixel, false, surface);
    return surface.alpha > 0.0 ? vec4(shade_unfogged(surface, params.lighting, Tile(pixel / TILE_SIZE, true), vec3(0.0)), surface.alpha) : vec4(0.0);
}

// False if the fragment belongs to the tail.
bool store_as_layer(uvec2 pixel, vec4 color) {
    PixelLayers layers = layers_at(uintIn(params.keys), params.drawn.view, pixel);
    uint own = NONE, reach = coplanar_keys(params.drawn.view) / 4;
    [[unroll]] for (uint layer = 0; layer < BLEND_LAYERS; layer++) {
        if (layer < layers.count && (layers.keys[layer] & ~1u) - layer_key(gl_FragCoord.z) + reach <= 2 * reach) own = layer;
    }
    if (own == NONE || atomicOr(params.keys.at[first_layer_key(params.drawn.view, pixel) + own], 1) % 2 == 1) return false;
    [[unroll]] for (uint layer = 0; layer < BLEND_LAYERS; layer++) {
        if (layer == own) store(params.to_store[layer], pixel, color);
    }
    return true;
}

void main() {
    uvec2 pixel = whole(gl_FragCoord.xy);
    bool is_quad = HAS_QUADS && (!HAS_LAYERS || IS_RESOLVED || ids.x >= QUAD);
    result = vec4(0.0);
    if (!is_wanted(params.part, pixel)) return;
    if (HAS_LAYERS && is_quad && (layer_key(gl_FragCoord.z) >= layers_at(uintIn(params.keys), params.drawn.view, pixel).furthest) != IS_RESOLVED) return;

    uint flags;
    vec4 shaded = shade_fragment(pixel, is_quad, flags);
    if (!(shaded.a > 0.0)) return;
    Haze haze = haze_at(params.medium, params.lighting.fog, params.drawn.view, pixel, gl_FragCoord.z);
    // What is added to the picture hides none of the haze that it has.
    result = (vec4(shaded.rgb * haze.kept, 0.0) + (USES(flags, ADDITIVE) ? vec4(0.0) : vec4(haze.added, 1.0))) * shaded.a;
    if (IS_RESOLVED) {
        // It is dimmed by the nearer layers, and gives back what blending will take from them.
        vec4 nearer = layers_before(layers_at(uintIn(params.keys), params.drawn.view, pixel), params.stored, pixel, layer_key(gl_FragCoord.z) + 2);
        result.rgb = result.rgb * (1.0 - nearer.a) + nearer.rgb * result.a;
    } else if (HAS_LAYERS && !is_quad && shaded.a > 2.0 * LEAST_LAYER_ALPHA && store_as_layer(pixel, result)) {
        result = vec4(0.0);
    }
}
#endif
