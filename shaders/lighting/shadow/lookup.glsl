// How far a point is in a light's shadow.
//
// Each texel is compared with the depth that the receiver's own plane has at that texel's centre, so a flat surface
// never shadows itself, at any slope or scale. A lift of a texel or so covers curves and simpler levels.

#include "lighting/light/records.glsl"
#include "lighting/shadow/map.glsl"

struct ShadowMaps {
    IN(ShadowMap) maps;
    // This and `translucent` are stand-ins without translucent shadows.
    IN(uint) nearest;
    vec3 eye;
    Texture atlas;
    uint sampler_index;
    Texture translucent;
    uint smooth_sampler;
    uint atlas_width;
    vec2 atlas_texel;
};

// Of a cubic B-spline, for the four texels around a point that lies `t` past the second.
vec4 spline_weights(float t) {
    vec2 ends = vec2(1.0 - t, t), cubes = ends * ends * ends, middles = (3.0 * ends - 6.0) * ends * ends + 4.0;
    return vec4(cubes.x, middles.yx, cubes.y) / 6.0;
}

// The optical depth of the translucent casters before a point, as a share of the most. `at` is in the atlas's texels, and
// `plane` has the slope of the receiver's depth there, and that depth.
vec3 translucent_depth(ShadowMaps shadows, vec2 at, vec3 plane) {
    // The same B-spline, from four bilinear taps: Sigg and Hadwiger, "Fast Third-Order Texture Filtering", 2005.
    vec2 second = floor(0.5 * at - 0.5), past = 0.5 * at - 0.5 - second;
    vec4 across = spline_weights(past.x), down = spline_weights(past.y);
    vec2 upper = vec2(across.z + across.w, down.z + down.w);
    vec2 low = (second - 0.5 + vec2(across.y, down.y) / (1.0 - upper)) * 2.0 * shadows.atlas_texel;
    vec2 high = (second + 1.5 + vec2(across.w, down.w) / upper) * 2.0 * shadows.atlas_texel;
    vec3 sum = vec3(0.0);
    for (uint corner = 0; corner < 4; corner++) {
        bvec2 side = bvec2(corner & 1, corner >> 1);
        vec2 weights = mix(1.0 - upper, upper, side);
        sum += sample_flat(shadows.translucent.index, shadows.smooth_sampler, mix(low, high, side), 0.0).rgb * (weights.x * weights.y);
    }
    if (sum == vec3(0.0)) return sum;

    // Of the texels around that have any, the weight of those whose nearest is before the point, and of all.
    vec2 found = vec2(1e-4);
    for (uint corner = 0; corner < 4; corner++) {
        vec2 side = vec2(corner & 1, corner >> 1), weights = 1.0 - abs(side - past);
        uvec2 texel = whole(second + side);
        float nearest = uintBitsToFloat(shadows.nearest.at[texel.y * (shadows.atlas_width / 2) + texel.x]);
        if (nearest > 0.0) found += vec2(nearest > plane.z + 2.0 * dot(plane.xy, side - past), 1.0) * (weights.x * weights.y);
    }
    return sum * (found.x / found.y);
}

// `position` is relative to the map's origin, and `face` is on the light's side.
vec3 filter_shadow(ShadowMaps shadows, ShadowMap map, vec3 position, vec3 face, bool is_in_cloud) {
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
    // For the translucent map, whose filter is twice as wide. Worked out here, it holds fewer registers through the gathers.
    vec3 coarse = vec3(clamp(at + 0.5, 4.0, size - 4.0) + vec2(map.corner), point.z + 1.5 * texel);
    [[unroll]] for (uint block = 0; block < 4; block++) {
        vec2 first = 2.0 * vec2(block & 1, block >> 1);
        vec4 depths = textureGather(sampler2D(textures[shadows.atlas.index], samplers[shadows.sampler_index]), (second + first) * shadows.atlas_texel).wzxy;
        vec4 own = depth + dot(slope, first) + vec4(0.0, slope.x, slope.y, slope.x + slope.y);
        sum += dot(vec4(greaterThan(depths, max(own, 0.0))), (first.x == 0.0 ? across.xyxy : across.zwzw) * (first.y == 0.0 ? down.xxyy : down.zzww));
    }
    if (!HAS_TRANSLUCENT_SHADOWS || sum > 0.999) return vec3(sum);
    // A particle is among those that shade it, and on average halfway through them.
    vec3 optical_depth = translucent_depth(shadows, coarse.xy, vec3(slope, coarse.z)) * (is_in_cloud ? 0.5 * MOST_OPTICAL_DEPTH : MOST_OPTICAL_DEPTH);
    return 1.0 - (1.0 - sum) * exp(-optical_depth);
}

// From 0 for lit to 1. `position` is relative to the eye.
vec3 shadow(ShadowMaps shadows, VisibleLight light, vec3 position, vec3 normal, vec3 face, float bulge, vec3 to_light, bool is_in_cloud) {
    const float LIFT = 1.25, BORDER = 0.1;
    if (dot(normal, to_light) < 0.0) normal = -normal;
    if (dot(face, normal) < 0.0) face = -face;
    // Where light grazes a smooth mesh, its triangles would shadow each other in steps.
    float facing = dot(face, to_light);
    position += face * (bulge * clamp(1.5 - 5.0 * facing, 0.0, 1.5));
    face = safe_normalize(face + to_light * max(0.05 - facing, 0.0));
    uint index = light.shadow;
    // Cascades are spheres, which each fade into the next at their border.
    vec3 sum = vec3(0.0);
    float left = 1.0;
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
            vec3 dark;
            SCALARIZE(uint, side, same, dark = filter_shadow(shadows, shadows.maps.at[index + same], relative, face, is_in_cloud);)
            sum += left * fraction * dark;
            left *= 1.0 - fraction;
        }
    } while (shadows.maps.at[index++].has_next != 0 && left > 0.0);
    return sum;
}
