// How far a point is in a light's shadow.
//
// Each texel is compared with the depth that the receiver's own plane has at that texel's centre, so a flat surface
// never shadows itself, at any slope or scale. A lift of a texel or so covers curves and simpler levels.

#include "lighting/light/records.glsl"
#include "lighting/shadow/map.glsl"

struct ShadowMaps {
    vec3 eye;
    IN(ShadowMap) maps;
    Texture atlas;
    uint sampler_index;
    vec2 atlas_texel;
};

// Of a cubic B-spline, for the four texels around a point that lies `t` past the second.
vec4 spline_weights(float t) {
    vec2 ends = vec2(1.0 - t, t), cubes = ends * ends * ends, middles = (3.0 * ends - 6.0) * ends * ends + 4.0;
    return vec4(cubes.x, middles.yx, cubes.y) / 6.0;
}

// `position` is relative to the map's origin, and `face` is on the light's side.
float filter_shadow(ShadowMaps shadows, ShadowMap map, vec3 position, vec3 face) {
    mat4 to_clip = map.to_clip;
    float size = float(map.size);
    vec4 clip = to_clip * vec4(position, 1.0);
    vec3 point = clip.xyz / clip.w;
    // Two steps across the plane give its normal in the map.
    vec3 along = cross(face, abs(face.x) < 0.6 ? vec3(1, 0, 0) : vec3(0, 1, 0));
    mat2x4 steps = mat3x4(to_clip) * mat2x3(along, cross(face, along));
    vec3 normal = cross(steps[0].xyz - point * steps[0].w, steps[1].xyz - point * steps[1].w);
    // The depth that a texel's width is worth here.
    float texel = map.texel * (to_clip[3].w == 1.0 ? length(vec3(to_clip[0].z, to_clip[1].z, to_clip[2].z)) : point.z);
    vec2 slope = normal.z == 0.0 ? vec2(0.0) : clamp(normal.xy * (-2.0 / (normal.z * size)), -32.0 * texel, 32.0 * texel);

    vec2 at = clamp((point.xy * 0.5 + 0.5) * size, 2.0, size - 2.0) - 0.5, second = floor(at), past = at - second;
    vec4 across = spline_weights(past.x), down = spline_weights(past.y);
    float depth = point.z + 0.5 * texel - dot(slope, past + 1.0), sum = 0.0;
    second += vec2(map.corner);
    [[unroll]] for (uint block = 0; block < 4; block++) {
        vec2 first = 2.0 * vec2(block & 1, block >> 1);
        vec4 depths = textureGather(sampler2D(textures[shadows.atlas.index], samplers[shadows.sampler_index]), (second + first) * shadows.atlas_texel).wzxy;
        vec4 own = depth + dot(slope, first) + vec4(0.0, slope.x, slope.y, slope.x + slope.y);
        sum += dot(vec4(greaterThan(depths, max(own, 0.0))), (first.x == 0.0 ? across.xyxy : across.zwzw) * (first.y == 0.0 ? down.xxyy : down.zzww));
    }
    return sum;
}

// From 0 for lit to 1. `position` is relative to the eye.
float shadow(ShadowMaps shadows, VisibleLight light, vec3 position, vec3 normal, vec3 face, float bulge, vec3 to_light) {
    const float LIFT = 1.25, BORDER = 0.1;
    if (dot(normal, to_light) < 0.0) normal = -normal;
    if (dot(face, normal) < 0.0) face = -face;
    // Where light grazes a smooth mesh, its triangles would shadow each other in steps.
    float facing = dot(face, to_light);
    position += face * (bulge * clamp(1.5 - 5.0 * facing, 0.0, 1.5));
    face = safe_normalize(face + to_light * max(0.05 - facing, 0.0));
    uint index = light.shadow, end = index + (light.w == 0.0 ? CASCADES : 1);
    // Cascades are spheres, which each fade into the next at their border.
    float sum = 0.0, left = 1.0;
    do {
        vec3 relative = position + (shadows.eye - shadows.maps.at[index].origin);
        vec4 sphere = shadows.maps.at[index].sphere;
        float fraction = light.w == 0.0 ? clamp((1.0 - distance(relative, sphere.xyz) / sphere.w) / BORDER, 0.0, 1.0) : 1.0;
        if (fraction > 0.0) {
            relative += face * (LIFT * shadows.maps.at[index].texel * (light.w == 0.0 ? 1.0 : max_component(abs(relative))));
            uint side = 0;
            if (shadows.maps.at[index].faces == 6) {
                vec3 away = abs(relative);
                uint axis = away.x >= max(away.y, away.z) ? 0 : away.y >= away.z ? 1 : 2;
                side = 2 * axis + uint(relative[axis] < 0.0);
            }
            float dark;
            SCALARIZE(uint, side, same, dark = filter_shadow(shadows, shadows.maps.at[index + same], relative, face);)
            sum += left * fraction * dark;
            left *= 1.0 - fraction;
        }
    } while (++index < end && left > 0.0);
    return sum;
}
