#version 460
// The light that each froxel's fog scatters once towards the eye. Nothing is carried from frame to frame, so a moving light leaves
// no trail. Each light is sampled a few times, at places that differ from slice to slice, which a ray's sum then averages.

#include "common/view.glsl"
#include "shading/shade.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Lighting lighting;
    View view;
    Texture depth;
    // That light at the froxel's near side, and its optical depth.
    Storage scattered;
    uvec2 size;
} params;

const uint TAPS = 4;
// Further than any slice.
const float ENDLESS = 1e30;

struct Froxel {
    // Its line of sight, and the part of that which has fog.
    vec3 start;
    vec3 sight;
    vec2 span;
    // The steps to its neighbours, a metre from the eye or without perspective anywhere.
    mat2x3 steps;
    // For each tap: how far to the side it lies, in those; and how far along it may go.
    vec2 aside[TAPS];
    float ends[TAPS];
    float anisotropy;
};

// The share of a light that gets to a point in the air. What translucent casters leave is kept in `tint`, by the first tap.
float unshadowed(ShadowMaps shadows, VisibleLight light, vec3 position, bool is_first, inout vec3 tint) {
    vec3 relative;
    uint index = map_at(shadows, light.shadow, position, relative);
    if (index == NONE) return 1.0;
    MapPoint it = locate(shadows, index, relative);
    if (is_first) tint = mix(vec3(1.0), translucent_share(shadows, it, IN_CLOUD), light.darkness);
    return caster_depth(shadows, it.at) > max(it.depth + 2.5 * it.texel, 0.0) ? 1.0 - light.darkness : 1.0;
}

// The mean along a froxel, times the phase function. A lamp's taps are equiangular, which integrates its inverse square exactly:
// Kulla and Fajardo, "Importance Sampling Techniques for Path Tracing in Participating Media", 2012.
vec3 light_scattered(Froxel froxel, VisibleLight light) {
    bool is_parallel = params.view.parallel != vec3(0.0);
    vec2 span = froxel.span;
    float nearest = dot(light.position - froxel.start, froxel.sight), gap = 1.0, angle = 1.0, weight = 1.0;
    if (light.w != 0.0) {
        gap = distance(light.position, froxel.start + froxel.sight * nearest);
        float reach = sqrt(max(1.0 / light.inverse_range_squared - gap * gap, 0.0));
        span = vec2(max(span.x, nearest - reach), min(span.y, nearest + reach));
        if (span.x >= span.y) return vec3(0.0);
        gap = max(gap, max(0.3 * length(froxel.steps[0]) * (is_parallel ? 1.0 : abs(nearest)), 1e-3));
        angle = atan(gap * (span.y - span.x), gap * gap + (span.x - nearest) * (span.y - nearest));
        weight = angle / (gap * (froxel.span.y - froxel.span.x));
    }
    vec3 sum = vec3(0.0), tint = vec3(1.0);
    [[unroll]] for (uint tap = 0; tap < TAPS; tap++) {
        float share = (float(tap) + 0.5) / float(TAPS), along = mix(span.x, span.y, share);
        if (light.w != 0.0) {
            vec2 turned = mat2(gap, span.x - nearest, nearest - span.x, gap) * vec2(cos(angle * share), sin(angle * share));
            along = clamp(nearest + gap * turned.y / max(turned.x, 1e-12), span.x, span.y);
        }
        along = min(along, froxel.ends[tap]);
        vec3 position = froxel.start + froxel.sight * along + froxel.steps * froxel.aside[tap] * (is_parallel ? 1.0 : along), to_light;
        float reach = length(direction_to(light, position)), fraction = falloff(light, position, to_light) * reach * reach;
        if (fraction > 0.0) {
            if (HAS_FOG && light.w != 0.0) fraction *= exp(-optical_depth(params.lighting.fog.layer, position, to_light, reach));
            fraction *= phase(froxel.anisotropy, dot(froxel.sight, to_light)) * unshadowed(params.lighting.shadows, light, position, tap == 1, tint);
            sum += cookie(light, position, 0.25 * (span.y - span.x)) * fraction;
        }
    }
    return light.intensity * sum * tint * (weight / float(TAPS));
}

// Likewise for all that does not come straight from a light. It takes the first two bands of the phase function.
vec3 indirect_scattered(Froxel froxel, vec2 share) {
    Lighting lighting = params.lighting;
    vec3 position = froxel.start + froxel.sight * min(0.5 * (froxel.span.x + froxel.span.y), froxel.ends[0]), sum = vec3(0.0);
    [[dont_unroll]] for (float side = -1.0; side < 2.0; side += 2.0) {
        float weight = clamp(0.5 + 0.75 * side * froxel.anisotropy, 0.0, 1.0);
        if (HAS_LIVE_GI) {
            sum += volume_light(lighting.live, share, length(position), side > 0.0).rgb * weight;
            continue;
        }
        vec4 baked = HAS_LIGHT_PROBES ? baked_light(lighting.probes, position, froxel.sight * side, froxel.sight * side, params.view.layers) : vec4(0.0);
        sum += (ibl_diffuse(lighting.ibl, froxel.sight * side) * (1.0 - baked.a) + baked.rgb * lighting.exposure) * weight;
    }
    return sum;
}

// Of the opaque one in a pixel.
float surface_distance(vec2 pixel) {
    float depth = fetch(params.depth, min(whole(pixel), params.view.size - 1), 0).x;
    vec3 surface = unproject(params.view, pixel, max(depth, 1e-12));
    return depth == 0.0 ? ENDLESS : params.view.parallel == vec3(0.0) ? length(surface) : -dot(surface, params.view.parallel);
}

void main() {
    View view = params.view;
    uvec3 place = uvec3(thread_pixel(), gl_WorkGroupID.z + 1);
    if (any(greaterThanEqual(place.xy, params.size))) return;
    vec2 share = (vec2(place.xy) + 0.5) / vec2(params.size), pixels = vec2(view.size) / vec2(params.size), pixel = share * vec2(view.size);
    vec2 slice = vec2(slice_end(float(place.z - 1)), slice_end(float(place.z)));
    Tile tile = Tile(whole(pixel) / TILE_SIZE, true);
    Froxel froxel;
    froxel.sight = line_of_sight(view, pixel + view.jitter);
    froxel.start = unproject(view, pixel + view.jitter, 1.0);
    froxel.start = view.parallel == vec3(0.0) ? vec3(0.0) : froxel.start - view.parallel * dot(froxel.start, view.parallel);
    froxel.steps = mat2x3(view.right * pixels.x, -view.up * pixels.y) * (abs(dot(froxel.sight, cross(view.right, view.up))) / view.focal_length);

    FogLayer layer = params.lighting.fog.layer;
    vec2 depths = vec2(0.0);
    if (HAS_FOG) depths = vec2(optical_depth(layer, froxel.start + froxel.sight * slice.x, -froxel.sight), optical_depth(layer, froxel.start + froxel.sight * slice.y, -froxel.sight));
    depths = min(depths, 1e4);
    float own = max(depths.y - depths.x, 0.0), total = own;
    // The albedo and the anisotropy, each times its share of the optical depth.
    vec4 medium = vec4(layer.albedo, layer.anisotropy * max_component(layer.albedo)) * own;
    froxel.span = max_component(medium.rgb) > 0.0 ? vec2(max(slice.x, layer.start), slice.y) : vec2(ENDLESS, 0.0);
    LightWalk walk = walk_lights(params.lighting.fog.bins, tile);
    FOR_EACH_LIGHT(walk, index,
        FogVolume it = params.lighting.fog.volumes.at[index];
        Chord chord = chord_through(it, view.eye, froxel.start, froxel.sight, slice);
        if ((it.layers & view.layers) != 0 && chord.span.x < chord.span.y) {
            float depth = min(optical_depth(it, chord, 4), 1e4);
            total += depth;
            medium += vec4(it.albedo, it.anisotropy * max_component(it.albedo)) * depth;
            froxel.span = vec2(min(froxel.span.x, chord.span.x), max(froxel.span.y, chord.span.y));
        }
    )

    vec3 light = vec3(0.0);
    if (max_component(medium.rgb) > 0.0 && froxel.span.x < froxel.span.y && depths.x < 12.0) {
        froxel.anisotropy = clamp(medium.a / max_component(medium.rgb), -0.9, 0.9);
        float middle = surface_distance(floor(pixel) + 0.5);
        [[unroll]] for (uint tap = 0; tap < TAPS; tap++) {
            // The R2 sequence, at the centres of pixels. A tap just behind a surface stays before it, or light would leak through
            // walls. One that is far behind, as under a floor that it grazes, goes back to the middle.
            vec2 at = floor(pixel + (fract(vec2(0.7548777, 0.5698403) * float(place.z * TAPS + tap)) - 0.5) * pixels) + 0.5;
            float end = surface_distance(at);
            if (end < 0.6 * slice.x) {
                at = floor(pixel) + 0.5;
                end = middle;
            }
            froxel.aside[tap] = (at - pixel - view.jitter) / pixels;
            froxel.ends[tap] = end > 0.6 * slice.x ? 0.98 * end : ENDLESS;
        }
        light = indirect_scattered(froxel, share);
        walk = walk_lights(params.lighting.bins, tile);
        FOR_EACH_LIGHT(walk, index,
            VisibleLight it = params.lighting.lights.at[index];
            if ((it.layers & view.layers) != 0) light += light_scattered(froxel, it);
        )
    }
    light = (light * medium.rgb + layer.color * own) * mean_density(0.0, total);
    imageStore(volume_storages[params.scattered.index], ivec3(place), vec4(storable(light), min(total, 6e4)));
}
