#version 460
// Draws the specks that are impostors, as `impostor/card.glsl` would: each pixel of the box's picture sends a ray.

#include "speck/list.glsl"
#include "impostor/sight.glsl"

layout(local_size_x = 64) in;

PARAMS {
    Tables scene;
    SpeckList list;
    INOUT(uvec2) pixels;
    View view;
} params;

void draw_card(Tables scene, View view, uint slot, Instance instance) {
    mat2x3 bounds = projected_bounds(clip_box(scene, view, slot, instance));
    vec2 size = vec2(view.size), first = max(ceil((bounds[0].xy * 0.5 + 0.5) * size - 0.5), 0.0) + 0.5;
    vec2 last = min(floor((bounds[1].xy * 0.5 + 0.5) * size - 0.5), size - 1.0) + 0.5, next = first, pixel;
    if (any(greaterThan(first, last))) return;

    Sight sight = sight_of(scene, view, slot, view_grain(view));
    mat3 pictures = nearest_pictures(sight);
    float share = stand_in_share(scene, instance, view.eye, view.tolerance), front = dot(card_corner(sight, 0), sight.toward);
    uint id = slot + 1 << params.list.triangle_bits;
    Pixels pixels = Pixels(uint64_t(params.pixels));
    do {
        // A pixel only ever comes nearer, so passing over one that is nearer already does not change the result.
        int at;
        bool is_open;
        do {
            pixel = next;
            next = pixel.x < last.x ? pixel + vec2(1.0, 0.0) : vec2(first.x, pixel.y + 1.0);
            at = int(whole(pixel).y * view.size.x + whole(pixel).x);
            is_open = uintBitsToFloat(unpackUint2x32(pixels.at[at]).y) <= bounds[1].z * 1.00001;
        } while (all(bvec2(!is_open, next.y <= last.y)));

        vec3 near = unproject(view, pixel, 1.0), ray = view.parallel == vec3(0.0) ? near : -view.parallel;
        vec3 from = sight.inward * (near - sight.centre), way = sight.inward * ray;
        float to_card = (front - dot(from, sight.toward)) / dot(way, sight.toward), span = length(way);
        if (!is_open || !is_stood_in(view, pixel, share)) continue;
        float along = meet_impostor(sight.it, sight.level, sight.half_size, pictures, from + way * to_card, way / span);
        vec2 clip = (view.clip_from_relative * vec4(near + ray * (to_card + along / span), 1.0)).zw;
        if (along >= 0.0 && clip.x >= 0.0) plot(pixels, at, id, min(clip.x / clip.y, bounds[1].z));
    } while (next.y <= last.y);
}

void main() {
    FOR_EACH_SPECK(params.list, item,
        Instance instance = params.scene.instances.at[item.y];
        if (kind_of(params.scene, instance) == IMPOSTOR) draw_card(params.scene, params.view, item.y, instance);
    )
}
