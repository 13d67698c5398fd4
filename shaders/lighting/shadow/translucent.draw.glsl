#version 460
// Adds the optical depths of glass, of blended and fading surfaces and of particles to the translucent shadow map. They are
// whole codes, so their sum does not depend on the order of drawing.

#include "shading/alpha_test.glsl"
#include "shading/brdf.glsl"
#include "shading/material.glsl"
#include "lighting/shadow/kinds.glsl"
#include "lighting/shadow/vertex.glsl"
#include "vfx/particle/surface.glsl"

TARGET(R8G8B8A8_UNORM, NONE, 1, Add)
FOR_EACH_USERS_SHADER(TRANSLUCENT_ROLES)

PARAMS {
    Pairs pairs;
    GpuSceneBuffers scene;
    Quads quads;
    INOUT(uvec2) spans;
    View view;
    Texture atlas;
    // Of its state.
    uint first_key;
    // The slot and the number of the first particle.
    uvec2 first_particle;
} params;

Quad own_quad(View view, uint slot) {
    return quad_at(params.quads, view, slot - params.first_particle.x + params.first_particle.y);
}

View own_view(uint map) {
    View view = view_from(params.pairs, map, params.view);
    if (params.pairs.maps.at[map].faces != 0) view.parallel = vec3(0.0);
    return view;
}

#ifdef VERTEX
// The slot, the map, the level and the triangle.
layout(location = 0) flat out uvec4 ids;
layout(location = 1) out vec3 position;
layout(location = 2) flat out uint bulb;

void main() {
    GpuSceneBuffers scene = params.scene;
    uvec2 pair = params.pairs.sorted.at[gl_InstanceIndex];
    ids = uvec4(pair.y % params.pairs.slots, params.pairs.first_map + pair.y / params.pairs.slots, pair.x - params.first_key, gl_VertexIndex);
    View view = own_view(ids.y);
    if (HAS_QUADS && ids.x >= params.first_particle.x) {
        // One triangle, of twice its size.
        Quad quad = own_quad(view, ids.x);
        uint corner = gl_VertexIndex - scene.lods.at[ids.z].vertices;
        position = quad.centre + mat2x3(quad.right, quad.down) * (2.0 * vec2(corner & 1, corner >> 1) - 0.5);
        alpha_point = vec3(0.0);
        bulb = NO_BULB;
    } else {
        Instance instance = scene.instances.at[ids.x];
        position = relative_position(scene, view, ids.x, instance, scene.geometry.at[gl_VertexIndex] - scene.meshes.at[instance.mesh].first_vertex);
        pass_alpha(scene, instance, gl_VertexIndex);
        bulb = bulb_of(params.pairs, scene, ids.y, ids.x, instance);
    }
    emit(params.pairs, ids.y, position);
    // Nothing is clipped by its depth.
    gl_Position.z = 0.5 * gl_Position.w;
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec4 ids;
layout(location = 1) in vec3 position;
layout(location = 2) flat in uint bulb;
layout(location = 0) out vec4 result;

vec3 transmittance(mat2x3 footprint, mat2 gradients) {
    GpuSceneBuffers scene = params.scene;
    View view = own_view(ids.y);
#ifndef USERS_SHADER
    if (HAS_QUADS && ids.x >= params.first_particle.x) {
        Quad quad = own_quad(view, ids.x);
        bool is_within = all(lessThan((position - quad.centre) * quad_gradients(quad), vec2(0.5)));
        return vec3(is_within ? 1.0 - plain_color(scene, quad, position, footprint).a * quad.opacity : 1.0);
    }
#endif
    Instance instance = scene.instances.at[ids.x];
    // Light meets two walls of what has no back, and it fades as one.
    float part = is_faded(scene, instance) && !USES(alpha_material.x, DOUBLE_SIDED) ? 0.5 : 1.0;
#ifndef USERS_SHADER
    if (!USES(alpha_material.x, TRANSMISSION)) {
        float alpha = tested_alpha(scene, gradients) * opacity_of(scene, instance);
        return vec3(alpha >= SOLID_ALPHA && (caster_kinds(scene, instance) & CASTS_OPAQUE) != 0 ? 1.0 : pow(1.0 - alpha, part));
    }
#endif
    Hit hit = find_hit(scene, view, ids.x, ids.z, ids.w, position);
    return pow(transmittance_of(material_surface(scene, view, hit, footprint, ALL_MAPS), 0.5), vec3(part));
}

void main() {
    mat2x3 footprint = mat2x3(dFdx(position), dFdy(position));
    mat2 gradients = alpha_gradients();
    ShadowMap map = params.pairs.maps.at[ids.y];
    uvec2 texel = whole(gl_FragCoord.xy), within = min(2 * texel - map.corner, map.size - 1), page = within / page_size(map.size);
    if ((params.pairs.damage.at[ids.y].trodden[page.y] >> page.x & 1) == 0 || is_bulb_fragment(bulb, position)) discard;
    vec4 clip = map.to_clip * vec4(position, 1.0);
    float depth = clamp(clip.z / clip.w, 1e-30, 1.0), opaque = 1.0;
    [[unroll]] for (uint corner = 0; corner < 4; corner++) opaque = min(opaque, fetch(params.atlas, 2 * texel + uvec2(corner & 1, corner >> 1), 0).x);
    if (depth < opaque) discard;

    // Dither keeps faint layers from rounding to nothing. It stays in place as a cascade scrolls.
    float dither = gradient_noise(vec2((within + map.scroll & map.size - 1) / 2));
    vec3 codes = floor(-log(clamp(transmittance(footprint, gradients), 1e-3, 1.0)) * (255.0 / MOST_OPTICAL_DEPTH) + 0.99 * dither);
    if (!(max_component(codes) > 0.0)) discard;
    uint index = texel.y * (uint(params.pairs.atlas_size.x) / 2) + texel.x;
    vec2 span = vec2(depth);
    uint mean = uint(min((codes.r + codes.g + codes.b) / 3.0 + 0.5, 255.0));
    if (HAS_QUADS && ids.x >= params.first_particle.x) {
        // A particle is as deep as it is wide, and has nothing at its ends.
        mean = 0;
        View view = own_view(ids.y);
        vec4 reach = map.to_clip * vec4(direction_to_eye(view, position) * (0.5 * length(own_quad(view, ids.x).right)), 0.0);
        span = clamp((clip.z + vec2(reach.z, -reach.z)) / max(clip.w + vec2(reach.w, -reach.w), 1e-9), 1e-30, 1.0);
    }
    atomicMax(params.spans.at[index].x, floatBitsToUint(span.x) & ~255u | mean);
    atomicMax(params.spans.at[index].y, ~floatBitsToUint(span.y) & ~255u | mean);
    result = vec4(codes / 255.0, 0.0);
}
#endif
