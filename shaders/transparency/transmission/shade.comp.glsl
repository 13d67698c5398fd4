#version 460
// Shades one layer of glass, looking what lies behind it up in the picture so far.

#include "shading/shade.glsl"
#include "geometry/material_class/tiles.glsl"
#include "geometry/visibility/pixel.glsl"
#include "transparency/medium.glsl"

layout(local_size_x = TILE_SIZE, local_size_y = TILE_SIZE) in;

FOR_EACH_USERS_SHADER(ROLE_GLASS)

PARAMS {
    ClassTiles tiles;
    Drawn drawn;
    Lighting lighting;
    Medium medium;
    Texture visibility;
    Texture depth;
    Texture opaque_depth;
    Texture under;
    // Its first level is half the size of `under`.
    Texture blurred;
    Storage color;
    uint sampler_index;
} params;

// Premultiplied. Level 0 is `under`. Four taps hide the texels of a coarse level.
vec4 look_up(vec2 uv, float level) {
    vec4 sharp = sample_flat(params.under.index, params.sampler_index, uv, 0.0), soft = vec4(0.0);
    if (level <= 0.0) return sharp;
    for (uint corner = 0; corner < 4; corner++) {
        vec2 offset = (vec2(corner & 1, corner >> 1) - 0.5) * exp2(level) / vec2(params.drawn.view.size);
        soft += sample_flat(params.blurred.index, params.sampler_index, uv + offset, level - 1.0) * 0.25;
    }
    return mix(sharp, soft, min(level, 1.0));
}

// What is seen through the surface with one index of refraction, dimmed on its way.
vec3 refracted(Surface surface, float ior, uvec2 pixel, float depth, Haze haze) {
    View view = params.drawn.view;
    vec3 ray = surface.thickness > 0.0 ? safe_normalize(refract(-surface.to_eye, surface.normal, 1.0 / ior)) : -surface.to_eye;
    vec4 exit = view.clip_from_relative * vec4(surface.position + ray * surface.thickness, 1.0);
    vec2 size = vec2(view.size), uv = clamp(exit.xy / max(exit.w, 1e-9) * 0.5 + 0.5, 0.0, 1.0);
    // What stands in front of the glass cannot be seen through it.
    if (fetch(params.opaque_depth, uvec2(min(uv * size, size - 1.0)), 0).x > depth) uv = (vec2(pixel) + 0.5) / size;

    // Microfacets bend a ray by ior - 1 times their slope. The distance to what it meets is unknown, so the blur is a
    // share of the picture.
    float alpha = surface.roughness * surface.roughness * clamp(ior - 1.0, 0.0, 1.0);
    vec4 seen = look_up(uv, log2(max(alpha * size.y, 1e-6)));
    // The picture has the haze before the glass too, which the glass does not tint.
    seen.rgb = max(seen.rgb - haze.added * seen.a, 0.0) / max(haze.kept, 1e-3);
    // A transparent background shows the light that is there all the same.
    if (seen.a < 1.0) seen.rgb += (1.0 - seen.a) * ibl_specular(params.lighting.ibl, ray, sqrt(alpha));
    return seen.rgb * exp(-surface.absorption * surface.thickness);
}

void main() {
    uvec2 tile = own_tile(params.tiles), pixel = TILE_SIZE * tile + place_in_tile();
    if (any(greaterThanEqual(pixel, params.drawn.view.size))) return;
    uvec2 visible = fetch_uint(params.visibility, pixel).xy;
    if (!is_of_class(params.tiles, params.drawn.scene, visible.x, OWN_ROLES)) return;
    float depth = fetch(params.depth, pixel, 0).x;
    vec4 color = fetch(params.under, pixel, 0);
    if (visible.x != 0 && depth >= fetch(params.opaque_depth, pixel, 0).x) {
        Surface surface = mesh_surface_at(params.drawn, visible.x - 1, visible.y, vec2(pixel) + 0.5, depth, ALL_MAPS);
        take_live_light(params.lighting.live, pixel, false, surface);
        // Red, green and blue each have an index of their own: KHR_materials_dispersion.
        float ior = max(surface.ior, 1.0), spread = (ior - 1.0) * 0.025 * surface.dispersion;
        vec3 behind = vec3(0.0);
        Haze haze = haze_at(params.medium, params.lighting.fog, params.drawn.view, pixel, depth);
        for (int channel = 0; channel < (spread > 0.0 ? 3 : 1); channel++) {
            vec3 seen = refracted(surface, max(ior + spread * float(channel - 1), 1.0), pixel, depth, haze);
            behind = mix(behind, seen, greaterThanEqual(ivec3(0, 1, 2), ivec3(channel)));
        }
        color = mix(color, vec4(haze.added + haze.kept * shade_unfogged(surface, params.lighting, Tile(tile, true), behind), 1.0), surface.alpha);
    }
    store(params.color, pixel, color);
}
