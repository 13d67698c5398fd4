// How far a point is in a light's shadow.
//
// Each texel is compared with the depth that the receiver's own plane has at that texel's centre, so a flat surface
// never shadows itself, at any slope or scale. A lift of a texel or so covers curves and simpler levels.

#include "common/spline.glsl"
#include "lighting/light/records.glsl"
#include "lighting/shadow/map.glsl"

struct ShadowMaps {
    IN(ShadowMap) maps;
    // This and `translucent` are stand-ins without translucent shadows.
    IN(uvec2) spans;
    vec3 eye;
    Texture atlas;
    uint sampler_index;
    Texture translucent;
    uint atlas_width;
    vec2 atlas_texel;
    // See `View::tolerance`.
    vec2 tolerance;
};

const float IN_CLOUD = -1.0;

// The share of light that gets through the translucent casters before a point, under a quadratic B-spline. `at` is in the atlas's
// texels; `plane` has the slope of the receiver's depth there, and that depth; and `texel` is the depth that a texel's width is worth.
// `own` is the receiver's optical depth if it is among them, or IN_CLOUD.
vec3 translucent_share(ShadowMaps shadows, vec2 at, vec3 plane, float texel, float own) {
    vec3 sum = vec3(1.0);
    uint tap = 0;
    do {
        vec2 step = vec2(tap % 3, tap / 3) - 1.0, offset = step + 0.5 - fract(0.5 * at);
        uvec2 place = whole(0.5 * at + step);
        vec3 optical_depth = max(fetch(shadows.translucent, place, 0).rgb * MOST_OPTICAL_DEPTH - max(own, 0.0), 0.0);
        if (optical_depth == vec3(0.0)) continue;
        uvec2 span = shadows.spans.at[place.y * (shadows.atlas_width / 2) + place.x];
        float nearest = uintBitsToFloat(span.x & ~255u), farthest = uintBitsToFloat(~span.y & ~255u), depth = plane.z + 2.0 * dot(plane.xy, offset);
        if (depth >= nearest) continue;
        // Among them, the nearest lies before it and the farthest behind, and the rest are taken to be spread evenly, as in a deep
        // shadow map. A particle is taken to have half of those that it has passed.
        vec3 known = vec3(vec2(span & 255) * (MOST_OPTICAL_DEPTH / 255.0), max(own, 0.0)) * (3.0 / (optical_depth.r + optical_depth.g + optical_depth.b));
        float passed = (nearest - depth) / max(nearest - farthest, 1e-30) * (own == IN_CLOUD ? 0.5 : 1.0 + known.z - known.y);
        float share = max(min(passed, 1.0 - known.y), known.x);
        if (depth < farthest + (own > 0.0 ? 6.0 * texel : 0.0)) share = 1.0;
        vec2 weights = mix(0.5 * (1.5 - abs(offset)) * (1.5 - abs(offset)), 0.75 - offset * offset, equal(step, vec2(0.0)));
        sum -= (1.0 - exp(-optical_depth * min(share, 1.0))) * (weights.x * weights.y);
    } while (++tap < 9);
    return sum;
}

// The receiver's plane under the filter's 4×4 texels.
struct Footprint {
    // The second texel along each axis, in the atlas, and how far the point lies past that.
    vec2 second;
    vec2 past;
    // At the first texel.
    float depth;
    vec2 slope;
};

// The first texel of one of its four blocks of 2×2.
vec2 block_corner(uint block) {
    return 2.0 * vec2(block & 1, block >> 1);
}

// How far the casters of a block lie before the receiver's plane.
vec4 heights_in(ShadowMaps shadows, Footprint it, vec2 first) {
    vec4 depths = textureGather(sampler2D(textures[shadows.atlas.index], samplers[shadows.sampler_index]), (it.second + first) * shadows.atlas_texel).wzxy;
    return depths - max(it.depth + dot(it.slope, first) + vec4(0.0, it.slope.x, it.slope.y, it.slope.x + it.slope.y), 0.0);
}

vec4 weights_in(vec4 across, vec4 down, vec2 first) {
    return (first.x == 0.0 ? across.xyxy : across.zwzw) * (first.y == 0.0 ? down.xxyy : down.zzww);
}

// Where a wall meets the receiver, the filter reaches through it to texels that are lit outside. This finds the wall's plane
// in the block that it covers best. If the point is behind that, it gives the weight of the lit texels that are not.
// `contact` is one if a caster touches the receiver here, and zero if all are clear of it.
float weight_past_wall(ShadowMaps shadows, Footprint it, float texel, out float contact) {
    // The slope of its height, and that height at the first texel.
    vec3 wall = vec3(0.0);
    float best = -texel, weight = 0.0, lowest = 1.0;
    [[dont_unroll]] for (uint block = 0; block < 4; block++) {
        vec4 heights = heights_in(shadows, it, block_corner(block));
        vec2 rise = 0.5 * (heights.yz - heights.xx + heights.ww - heights.zy);
        float least = min(min(heights.x, heights.y), min(heights.z, heights.w));
        if (least > best) wall = vec3(rise, 0.5 * (heights.y + heights.z) - dot(rise, block_corner(block) + 0.5));
        best = max(best, least);
        heights = mix(heights, vec4(1.0), lessThanEqual(heights, vec4(0.0)));
        lowest = min(lowest, min(min(heights.x, heights.y), min(heights.z, heights.w)));
    }
    contact = clamp(2.5 - lowest / (4.0 * texel), 0.0, 1.0);
    // A flatter one lies along the receiver, and a steeper one is more likely the step from one caster to another.
    float steepness = length(wall.xy) / texel;
    if (steepness < 0.75 || steepness > 32.0 || dot(wall, vec3(it.past + 1.0, 1.0)) < -0.5 * texel) return 0.0;
    vec4 across = spline_weights(it.past.x), down = spline_weights(it.past.y);
    [[dont_unroll]] for (uint block = 0; block < 4; block++) {
        vec2 first = block_corner(block);
        vec4 planar = dot(wall, vec3(first, 1.0)) + vec4(0.0, wall.x, wall.y, wall.x + wall.y);
        weight += dot(vec4(lessThanEqual(max(heights_in(shadows, it, first), planar - 0.25 * texel), vec4(0.0))), weights_in(across, down, first));
    }
    return weight;
}

// `position` is relative to the map's origin, and `face` is on the light's side. `doubt` is the light that may have leaked.
vec3 filter_shadow(ShadowMaps shadows, ShadowMap map, vec3 position, vec3 face, float own, out float doubt) {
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
    Footprint footprint = Footprint(second + vec2(map.corner), past, point.z + 0.5 * texel - dot(slope, past + 1.0), slope);
    // All that is used after the gathers, so that they have the registers.
    vec3 centre = vec3(at + 0.5 + vec2(map.corner), point.z + 0.5 * texel);
    float sum = 0.0;
    [[unroll]] for (uint block = 0; block < 4; block++) {
        sum += dot(vec4(greaterThan(heights_in(shadows, footprint, block_corner(block)), vec4(0.0))), weights_in(across, down, block_corner(block)));
    }
    // A point behind a wall has more than a trace of shadow already.
    doubt = 0.0;
    if (sum > 0.0 && sum < 0.999) {
        past = fract(centre.xy - 0.5);
        sum /= max(1.0 - min(7.0 * sum, 1.0) * weight_past_wall(shadows, Footprint(floor(centre.xy - 0.5), past, centre.z - dot(slope, past + 1.0), slope), texel, doubt), sum);
        doubt *= (1.0 - sum) * min(20.0 * sum, 1.0);
    }
    if (!HAS_TRANSLUCENT_SHADOWS || sum > 0.999) return vec3(sum);
    return 1.0 - (1.0 - sum) * translucent_share(shadows, clamp(centre.xy, vec2(map.corner + 4), vec2(map.corner + map.size - 4)), vec3(slope, centre.z + texel), texel, own);
}

// Which of a lamp's six maps looks this way.
uint cube_face(vec3 way) {
    vec3 away = abs(way);
    uint axis = away.x >= max(away.y, away.z) ? 0 : away.y >= away.z ? 1 : 2;
    return 2 * axis + uint(way[axis] < 0.0);
}

// From 0 for lit to 1. `position` is relative to the eye. For `own`, see `translucent_share`.
//
// Where three surfaces meet, no plane can be found in so few texels. But the way to the eye is clear, and leads out of the corner:
// doubtful light has leaked if there is none a step along that.
vec3 shadow(ShadowMaps shadows, VisibleLight light, vec3 position, vec3 to_eye, vec3 normal, vec3 face, float bulge, vec3 to_light, float own) {
    const float LIFT = 1.25, STEP = 6.0, BORDER = 0.1;
    uint index = light.shadow;
    // Cascades are spheres, which each fade into the next at their border.
    vec3 sum = vec3(0.0);
    float left = 1.0, doubt = 0.0;
    do {
        vec3 relative = position + (shadows.eye - shadows.maps.at[index].origin);
        vec4 sphere = shadows.maps.at[index].sphere;
        float share = light.w == 0.0 ? left * clamp((1.0 - distance(relative, sphere.xyz) / sphere.w) / BORDER, 0.0, 1.0) : 1.0;
        if (share > 0.0) {
            uint side = 0;
            if (shadows.maps.at[index].faces == 6) side = cube_face(relative);
            // Worked out for each map, these hold no registers through its filter.
            SCALARIZE(uint, side, same,
                vec3 lifted = position + (shadows.eye - shadows.maps.at[index + same].origin);
                vec3 up = dot(face, normal) * dot(normal, to_light) < 0.0 ? -face : face;
                // Where light grazes a smooth mesh, its triangles would shadow each other in steps. And the map may have a finer
                // level of it, which lies over the one in view by up to the error that is allowed.
                float facing = dot(up, to_light);
                float stray = shadows.tolerance.x + shadows.tolerance.y * max_component(abs(position));
                lifted += up * (max(bulge * clamp(1.5 - 5.0 * facing, 0.0, 1.5), min(bulge, stray)));
                up = safe_normalize(up + to_light * max(0.05 - facing, 0.0));
                lifted += (up * LIFT + to_eye * (doubt > 0.0 ? STEP : 0.0)) * (shadows.maps.at[index].texel * (light.w == 0.0 ? 1.0 : max_component(abs(lifted))));
                float found_doubt;
                vec3 found = filter_shadow(shadows, shadows.maps.at[index + same], lifted, up, own, found_doubt);
                sum += doubt > 0.0 ? vec3(doubt * clamp(5.0 * min(found.r, min(found.g, found.b)) - 3.5, 0.0, 1.0)) : share * found;
                doubt = doubt > 0.0 ? 0.0 : share * found_doubt;
            )
        }
        if (!(doubt > 0.0)) left = shadows.maps.at[index++].has_next == 0 ? 0.0 : left - share;
    } while (left > 0.0);
    return min(sum, 1.0);
}
