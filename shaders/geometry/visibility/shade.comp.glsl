#version 460
// Shades each pixel once for each triangle that the visibility buffer names there. A group is one tile of the bins.

#include "shading/shade.glsl"
#include "geometry/visibility/pixel.glsl"
#include "geometry/visibility/samples.glsl"

layout(local_size_x = TILE_SIZE, local_size_y = TILE_SIZE) in;

PARAMS {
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

vec4 shade_coverage(uvec2 pixel, Coverage it, inout mat2x4 mirrored) {
    View view = params.drawn.view;
    if (it.visible.x == 0) {
        vec3 direction = line_of_sight(view, vec2(pixel) + 0.5);
        vec4 sky = background(params.backdrop, direction, view.parallel == vec3(0.0) ? 1.0 / view.focal_length : 1e-3);
        return HAS_FOG ? vec4(mix(params.lighting.fog.color * sky.a, sky.rgb, fog_transmittance(params.lighting.fog, direction * 1e5, -direction)), sky.a) : sky;
    }
    Surface surface = surface_at(params.drawn, it.visible.x - 1, it.visible.y, vec2(pixel) + it.centre, it.depth, ALL_MAPS);
    if (HAS_SSAO) surface.occlusion *= fetch(params.occlusion, pixel, 0).x;
    // Vertex light is known for one triangle in a pixel.
    if (HAS_MSAA && it.samples != 15) surface.flags &= ~VERTEX_LIT;
    vec4 given = USES(surface.flags, VERTEX_LIT) ? fetch(params.vertex_light, pixel, 0) : vec4(0.0);
    if (HAS_LIGHT_PROBES) surface.baked.a += given.a;
    // A tile's bins hold only for the centres of its pixels.
    Tile tile = Tile(gl_WorkGroupID.xy, HAS_MSAA && it.samples != 15);
    Mirrored own;
    vec3 radiance = shade(surface, params.lighting, tile, given.rgb, own);
    mirrored += mat2x4(own.fraction, surface.roughness, own.light, 0.0) * (float(bitCount(it.samples)) / 4.0);
    return vec4(radiance, 1.0);
}

void main() {
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, params.drawn.view.size))) return;
    vec4 color = vec4(0.0);
    mat2x4 mirrored = mat2x4(0.0);
    // One call serves both cases, since a compiler inlines each before it drops any.
    uint left = 15;
    do {
        Coverage it = Coverage(uvec2(0), 15, vec2(0.5), 0.0);
        if (HAS_MSAA) {
            it = coverage(params.visibility, params.depth, pixel, findLSB(left));
        } else {
            it.visible = fetch_uint(params.visibility, pixel).xy;
            if (it.visible.x != 0) it.depth = fetch(params.depth, pixel, 0).x;
        }
        color += shade_coverage(pixel, it, mirrored) * (float(bitCount(it.samples)) / 4.0);
        left &= ~it.samples;
    } while (HAS_MSAA && left != 0);
    store(params.color, pixel, color);
    if (HAS_SSR) {
        store(params.mirrored, pixel, mirrored[0]);
        store(params.reflected, pixel, vec4(storable(mirrored[1].rgb), 0.0));
    }
}
