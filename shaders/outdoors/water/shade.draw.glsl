#version 460
// Water has no mesh. Each is a rectangle of the screen, in which every pixel's ray is met with the waves. It is lit as a
// smooth surface whose diffuse colour is what the depths scatter, and the picture so far shows through it.

#include "lighting/ssr/screen.glsl"
#include "shading/shade.glsl"
#include "gpu_scene/tint.glsl"
#include "outdoors/water/waves.glsl"

TARGET(R16G16B16A16_SFLOAT + R16G16B16A16_SFLOAT + R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Nearest)

PARAMS {
    IN(Water) waters;
    IN(Wave) waves;
    IN(Tint) tints;
    View view;
    Lighting lighting;
    Screen screen;
} params;

#ifdef VERTEX
layout(location = 0) flat out uint number;

void main() {
    number = gl_VertexIndex / 6;
    Water water = params.waters.at[number];
    vec2 low = vec2(1.0), high = vec2(-1.0);
    // From below, it may lie over all.
    bool is_bounded = water.centre.y + water.swell < 0.0;
    for (uint corner = 0; corner < 8; corner++) {
        vec3 signs = vec3(uvec3(corner) >> uvec3(0, 1, 2) & 1) * 2.0 - 1.0;
        vec4 clip = params.view.clip_from_relative * vec4(water.centre + vec3(water.x * signs.x + water.z * signs.z, water.swell * signs.y).xzy, 1.0);
        is_bounded = is_bounded && clip.w > 0.0;
        low = min(low, clip.xy / clip.w);
        high = max(high, clip.xy / clip.w);
    }
    // The corners of two triangles, two bits each.
    uint corner = 0xda4u >> 2 * (gl_VertexIndex % 6) & 3;
    gl_Position = vec4(mix(is_bounded ? max(low, -1.0) : vec2(-1.0), is_bounded ? min(high, 1.0) : vec2(1.0), bvec2(corner & 1, corner >> 1)), 1.0, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uint number;
layout(location = 0) out vec4 result;
// See `Medium`.
layout(location = 1) out vec4 surface;
layout(location = 2) out vec4 body;

const float FAR = 1e6;

bool is_within(Water water, vec3 position) {
    vec2 square = abs(mat2(water.inverse_x, water.inverse_z) * (position.xz - water.centre.xz));
    return max(square.x, square.y) <= 1.0;
}

// It repeats after 256.
float value_noise(vec2 at) {
    vec2 cell = floor(at), within = smoothstep(0.0, 1.0, at - cell);
    uvec4 sides = uvec4(ivec2(cell).xyxy + ivec4(0, 0, 1, 1)) & 255, hash = (sides.xzxz + sides.yyww * 256) * 0x9e3779b1u;
    hash = (hash ^ hash >> 15) * 0x85ebca77u;
    vec4 corners = vec4(hash >> 16) / 65535.0;
    return mix(mix(corners.x, corners.y, within.x), mix(corners.z, corners.w, within.x), within.y);
}

// Lace that thickens towards the shore, and lines that run in to it.
float foam_share(Water water, vec3 position, float depth, vec2 slope, float grain) {
    float near = 1.0 - depth / max(water.foam, 1e-9);
    if (near <= 0.0) return 0.0;
    vec2 at = position.xz + mod(params.view.eye.xz, 1024.0) + slope;
    float sharp = clamp(1.5 - 4.0 * grain, 0.0, 1.0), wide = value_noise(at * 0.25);
    float lace = mix(0.6, 1.0 - abs(value_noise(at * 2.0) * 1.3 + value_noise(at * 7.0) * 0.7 - 1.0) * 1.7, sharp);
    float lines = 0.5 + 0.5 * sin(9.0 * near + 7.0 * wide - params.view.time * (PI * 0.4));
    return smoothstep(0.0, mix(0.7, 0.3, sharp), near * (0.5 + 0.45 * lines) + 0.5 * lace - 0.8) * min(4.0 * near, 0.9);
}

void main() {
    View view = params.view;
    Water water = params.waters.at[number];
    Sea sea = Sea(params.waves, number * WAVES);
    uvec2 pixel = whole(gl_FragCoord.xy);
    vec3 start = unproject(view, gl_FragCoord.xy, 1.0), ray = line_of_sight(view, gl_FragCoord.xy);
    float ground_depth = fetch(params.screen.depth, pixel, 0).x, ground = ground_depth > 0.0 ? distance(unproject(view, gl_FragCoord.xy, ground_depth), start) : FAR;

    // Swells that are lower than a pixel are flattened.
    float height = start.y - water.centre.y, rise = abs(ray.y) > 1e-7 ? ray.y : 1e-7, along = -height / rise;
    float fraction = abs(height) < water.swell ? 1.0 : clamp(water.swell / pixel_size(view, start + ray * abs(along)) - 0.5, 0.0, 1.0);
    bool is_under = is_within(water, start) && (abs(height) < water.swell ? height < swell_height(sea, start.xz) : height < 0.0);
    float slab = 0.54 * fraction * water.swell / abs(rise);
    if (slab > 0.0 && along + slab > 0.0 && along - slab < ground) {
        along = cross_surface(sea, water.centre.y, fraction, is_under ? -1.0 : 1.0, start, ray, vec2(max(along - slab, 0.0), along + slab));
    }
    vec3 position = start + ray * along;
    vec4 clip = view.clip_from_relative * vec4(position, 1.0);
    bool meets = along >= 0.0 && along < ground && clip.z >= 0.0 && is_within(water, position) && (is_under || height > -water.swell);
    vec4 tint = tint_at(params.tints, water.tint);
    if (!meets && !is_under || tint.a == 0.0) discard;
    gl_FragDepth = meets ? clamp(clip.z / clip.w, ground_depth, 1.0) : ground_depth;

    // From below, the depths are lit as the surface above the eye is.
    Surface it = plain_surface(is_under ? vec3(start.x, water.centre.y, start.z) : position, is_under ? vec3(0, 1, 0) : -ray, water.layers, SPECULAR);
    it.face = vec3(0, 1, 0);
    float grain = view.scale * pixel_size(view, position);
    it.footprint = onto_face(mat2x3(view.right, -view.up) * grain, it.face, -ray);
    vec3 slope = meets ? wave_slope(sea, position.xz, mat2(it.footprint[0].xz, it.footprint[1].xz)) : vec3(0.0);
    vec3 normal = normalize(vec3(-slope.x, 1.0, -slope.y));
    // A facet that turns away would be hidden by the wave before it.
    it.normal = is_under ? it.face : normalize(normal - ray * max(0.03 + dot(normal, ray), 0.0));

    // What shows through is shifted by the waves, unless that would bring in something that stands before the water.
    float thickness = is_under ? (meets ? along : ground) : ground - along;
    vec2 bent = gl_FragCoord.xy + vec2(dot(normal - it.face, view.right), -dot(normal - it.face, view.up)) * (meets ? 0.3 * min(thickness, 3.0) / grain : 0.0);
    bent = clamp(bent, vec2(0.5), vec2(view.size) - 0.5);
    if (fetch(params.screen.depth, uvec2(bent), 0).x > gl_FragDepth) bent = gl_FragCoord.xy;
    float bed_depth = fetch(params.screen.depth, uvec2(bent), 0).x;
    vec3 bed = bed_depth > 0.0 ? unproject(view, bent, bed_depth) : ray * FAR;
    // It comes with the fog of its whole way, of which the part before the surface is added later.
    vec3 seen = fetch(params.screen.under, uvec2(bent), 0).rgb;
    const Haze NO_HAZE = Haze(vec3(0.0), vec3(1.0));
    Haze haze = is_under && meets || !HAS_HAZE ? NO_HAZE : bed_depth > 0.0 ? haze_before(params.lighting.fog, uvec2(bent), bed, -ray) : fog_before(params.lighting.fog, uvec2(bent), bed, -ray);
    seen = max(seen - haze.added, 0.0) / max(haze.kept, 0.02);
    // Light goes down to the bed, and from there to the eye.
    float sunk = is_under && meets ? 0.0 : max(it.position.y - bed.y, 0.0);
    vec3 through = exp(-water.absorption * ((is_under ? thickness : distance(bed, position)) + sunk));
    // Past the critical angle, the surface shows only the depths.
    float escaping = is_under && meets ? smoothstep(0.6, 0.72, dot(normal, ray)) : 1.0;
    through *= escaping;

    float depth = ground_depth > 0.0 ? thickness * abs(ray.y) : FAR, foam = is_under ? 0.0 : foam_share(water, position, depth, slope.xy, grain);
    it.base_color = mix(water.color * (1.0 - through), vec3(0.85), foam) * tint.rgb;
    it.roughness = mix(sqrt(sqrt(pow(water.roughness, 4.0) + 0.5 * slope.z)), 0.8, foam);
    it.metallic = 0.0;
    it.emissive = vec3(0.0);
    it.ior = is_under ? 1.0 : 1.333;
    it.specular = is_under ? 0.0 : 1.0;
    it.flags |= MIRRORS_SCREEN;
    Mirrored mirrored;
    vec3 own = shade_unfogged(it, params.lighting, Tile(pixel / TILE_SIZE, true), vec3(0.0), mirrored), top = is_under ? vec3(0.0) : mirrored.light;
    // What is not a reflection or foam counts as the depths' light.
    top = mix(top, own, min(4.0 * foam, 1.0));
    vec3 depths = max(own - top, 0.0), passing = max(1.0 - mirrored.fraction, 0.0) * (1.0 - foam);
    haze = is_under || !HAS_HAZE ? NO_HAZE : haze_before(params.lighting.fog, pixel, it.position, it.to_eye);
    vec3 clear = haze.kept;
    top = top * clear + haze.added;
    if (!is_under) {
        // A calmer facet, since a ray that grazed the water would meet the next wave first.
        vec3 away = reflect(ray, normalize(it.normal + 2.0 * it.face));
        vec4 ray_hit = trace(view, params.screen, position, vec3(away.x, abs(away.y), away.z), it.roughness);
        top += ray_hit.a * clear * (mirrored.fraction * ray_hit.rgb - mirrored.light);
    }
    // The last centimetres fade into the shore.
    float wet = (is_under ? 1.0 : min(depth / 0.04, 1.0)) * tint.a;
    result = mix(fetch(params.screen.under, pixel, 0), vec4(storable(top + clear * (depths + seen * through * passing)), 1.0), wet);
    surface = mix(vec4(0.0, 0.0, 0.0, 1.0), vec4(storable(top), clear.g * passing.g * escaping), wet);
    body = vec4(storable(wet * clear * depths / max(1.0 - through, is_under ? 1e-4 : 0.05)), is_under ? -1.0 - float(number) : 1.0 + float(number));
}
#endif
