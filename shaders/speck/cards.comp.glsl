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
    vec2 last = min(floor((bounds[1].xy * 0.5 + 0.5) * size - 0.5), size - 1.0) + 0.5, next = first;
    if (any(greaterThan(first, last))) return;

    Sight sight = sight_of(scene, view, slot, view_grain(view));
    Pictures pictures = nearest_pictures(sight);
    float share = stand_in_share(scene, instance, view.eye, view.tolerance), front = dot(card_corner(sight, 0), sight.toward);
    uint id = slot + 1 << params.list.triangle_bits;
    Pixels pixels = Pixels(uint64_t(params.pixels));

    // From a pixel's place in clip space to its ray: in the impostor's space, and in depth.
    bool is_parallel = view.parallel != vec3(0.0);
    mat3 near = mat3(view.relative_from_clip[0].xyz, view.relative_from_clip[1].xyz, view.relative_from_clip[2].xyz + view.relative_from_clip[3].xyz);
    near *= 1.0 / (view.relative_from_clip[2].w + view.relative_from_clip[3].w);
    mat3 moving = sight.inward * near;
    vec3 centre = sight.inward * sight.centre, parallel = sight.inward * view.parallel;
    mat3x2 to_depth = mat3x2(view.clip_from_relative[0].zw, view.clip_from_relative[1].zw, view.clip_from_relative[2].zw) * sight.outward;
    vec2 centre_depth = (view.clip_from_relative * vec4(sight.centre, 1.0)).zw;
    do {
        vec2 pixel = next;
        next = pixel.x < last.x ? pixel + vec2(1.0, 0.0) : vec2(first.x, pixel.y + 1.0);
        int at = int(whole(pixel).y * view.size.x + whole(pixel).x);
        float drawn = uintBitsToFloat(uintInOut(pixels).at[2 * at + 1]);
        // A pixel only ever comes nearer, so passing over one that is nearer already does not change the result.
        if (drawn > bounds[1].z || !is_stood_in(view, pixel, share)) continue;

        vec3 own = moving * vec3(pixel * (2.0 / size) - 1.0, 1.0), start = is_parallel ? own - centre : -centre, ray = is_parallel ? parallel : own;
        ray *= -1.0 / dot(ray, sight.toward);
        start += ray * (dot(start, sight.toward) - front);
        float along = meet_impostor(sight.it, sight.level, sight.half_size, pictures, start, ray);
        vec2 clip = centre_depth + to_depth * (start + ray * along);
        float depth = min(clip.x / clip.y, bounds[1].z);
        if (all(greaterThanEqual(vec3(along, clip.x, depth), vec3(0.0, 0.0, drawn)))) plot(pixels, at, id, depth);
    } while (next.y <= last.y);
}

float distance_to(uint index) {
    return distance(params.scene.placements.at[params.list.sorted.at[index].y].origin, params.view.eye);
}

void main() {
    uint all_specks = count_specks(params.list);
    if (all_specks == 0) return;
    // Slots mostly run across the world in order, and near cards save the work of those that they hide.
    bool backwards = distance_to(all_specks / 4) > distance_to(3 * all_specks / 4);
    FOR_EACH_SPECK(params.list, backwards, item,
        Instance instance = params.scene.instances.at[item.y];
        if (kind_of(params.scene, instance) == IMPOSTOR) draw_card(params.scene, params.view, item.y, instance);
    )
}
