#version 460
// Shades each pixel once for each triangle that the visibility buffer names there. A group is one tile of the bins.

#include "shading/shade.glsl"
#include "geometry/material_class/tiles.glsl"
#include "geometry/visibility/pixel.glsl"
#include "geometry/visibility/samples.glsl"

layout(local_size_x = TILE_SIZE, local_size_y = TILE_SIZE) in;

FOR_EACH_USERS_SHADER(ROLE_OPAQUE)

PARAMS {
    ClassTiles tiles;
    Drawn drawn;
    Lighting lighting;
    Texture visibility;
    Texture depth;
    // These four are stand-ins unless the view has their feature.
    Texture occlusion;
    Texture vertex_light;
    // The share of the surroundings that each pixel reflects, and its roughness.
    Storage mirrored;
    // The light that this came to.
    Storage reflected;
    Storage color;
    Backdrop backdrop;
} params;

vec4 shade_coverage(uvec2 group, uvec2 pixel, Coverage it, inout mat2x4 mirrored) {
    View view = params.drawn.view;
#ifndef USERS_SHADER
    if (!IS_TERRAIN_CLASS && it.visible.x == 0) {
        vec3 direction = line_of_sight(view, vec2(pixel) + 0.5);
        vec4 sky = background(params.backdrop, direction, view.parallel == vec3(0.0) ? 1.0 / view.focal_length : 1e-3);
        if (!HAS_FOG && !HAS_VOLUMETRIC_FOG) return sky;
        vec3 start = view.parallel == vec3(0.0) ? vec3(0.0) : unproject(view, vec2(pixel) + 0.5, 1.0);
        Haze fog = fog_before(params.lighting.fog, pixel, start + direction * 1e5, -direction);
        return vec4(storable(sky.rgb * fog.kept + fog.added * sky.a), sky.a);
    }
#endif
    uvec2 lit_pixel = HAS_MSAA && HAS_LIVE_GI && it.samples != 15 ? pixel_at_depth(params.depth, view.size, pixel, it.depth) : pixel;
    Surface surface = surface_at(params.drawn, it.visible.x - 1, it.visible.y, vec2(pixel) + it.centre, it.depth, ALL_MAPS);
    take_live_light(params.lighting.live, lit_pixel, true, surface);
    if (HAS_SSAO) surface.occlusion *= fetch(params.occlusion, pixel, 0).x;
    // Vertex light is known for one triangle in a pixel.
    if (HAS_MSAA && it.samples != 15) surface.flags &= ~VERTEX_LIT;
    vec4 given = USES(surface.flags, VERTEX_LIT) ? fetch(params.vertex_light, pixel, 0) : vec4(0.0);
    if (HAS_LIGHT_PROBES) surface.baked.a += given.a;
    // A tile's bins hold only for the centres of its pixels.
    Tile tile = Tile(group, HAS_MSAA && it.samples != 15);
    Mirrored own;
    vec3 radiance = shade(surface, params.lighting, pixel, tile, given.rgb, own);
    mirrored += mat2x4(own.fraction, surface.roughness, own.light, 0.0) * (float(bitCount(it.samples)) / 4.0);
    return vec4(radiance, 1.0);
}

void main() {
    uvec2 tile = own_tile(params.tiles), pixel = TILE_SIZE * tile + place_in_tile();
    if (any(greaterThanEqual(pixel, params.drawn.view.size))) return;
    vec4 color = vec4(0.0);
    mat2x4 mirrored = mat2x4(0.0);
    // One call serves both cases, since a compiler inlines each before it drops any.
    uint left = 15;
    bool has_own = false, has_earlier = false;
    do {
        Coverage it = Coverage(uvec2(0), 15, vec2(0.5), 0.0);
        if (HAS_MSAA) {
            it = coverage(params.visibility, params.depth, pixel, findLSB(left));
        } else {
            it.visible = fetch_uint(params.visibility, pixel).xy;
            if (it.visible.x != 0) it.depth = fetch(params.depth, pixel, 0).x;
        }
        uint material_class = HAS_CLASSES ? material_class_of(params.drawn.scene, it.visible.x, OWN_ROLES) : params.tiles.material_class;
        if (material_class == params.tiles.material_class) {
            color += shade_coverage(tile, pixel, it, mirrored) * (float(bitCount(it.samples)) / 4.0);
            has_own = true;
        }
        has_earlier = has_earlier || material_class < params.tiles.material_class;
        left &= ~it.samples;
    } while (HAS_MSAA && left != 0);
    if (!has_own) return;
    // With MSAA, classes run in order, and each adds its share of a pixel to those before it.
    if (HAS_MSAA && has_earlier) {
        color += load_color(params.color, pixel);
        if (HAS_SSR) mirrored += mat2x4(load_color(params.mirrored, pixel), load_color(params.reflected, pixel));
    }
    store(params.color, pixel, color);
    if (HAS_SSR) {
        store(params.mirrored, pixel, mirrored[0]);
        store(params.reflected, pixel, vec4(storable(mirrored[1].rgb), 0.0));
    }
}
