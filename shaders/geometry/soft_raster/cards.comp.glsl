#version 460
// Draws the specks that are impostors, as `outdoors/impostor/card.glsl` would: each pixel of the box's picture sends a ray.

#include "geometry/soft_raster/list.glsl"
#include "outdoors/impostor/sight.glsl"

layout(local_size_x = 64) in;

PARAMS {
    GpuSceneBuffers scene;
    SoftRasterList list;
    IN(DrawCommand) commands;
    INOUT(uint) taken;
    INOUT(uvec2) pixels;
    INOUT(uint) covered;
    View view;
    uint command;
} params;

int place_of(View view, vec2 pixel) {
    return int(whole(pixel).y * view.size.x + whole(pixel).x);
}

float drawn_at(Pixels pixels, View view, vec2 pixel) {
    return uintBitsToFloat(uintInOut(pixels).at[2 * place_of(view, pixel) + 1]);
}

vec2 after(vec2 pixel, vec2 first, vec2 last) {
    return pixel.x < last.x ? pixel + vec2(1.0, 0.0) : vec2(first.x, pixel.y + 1.0);
}

// The first from `pixel` on where nothing nearer than `depth` is drawn, or one in the row past the last. A pixel only ever
// comes nearer, so passing over the others does not change the result; and threads then send their rays together.
vec2 next_open(Pixels pixels, View view, vec2 pixel, vec2 first, vec2 last, float depth) {
    bool is_closed;
    do {
        is_closed = all(bvec2(pixel.y <= last.y, drawn_at(pixels, view, min(pixel, last)) > depth));
        pixel = mix(pixel, after(pixel, first, last), bvec2(is_closed));
    } while (is_closed);
    return pixel;
}

void draw_card(GpuSceneBuffers scene, View view, uint slot) {
    Instance instance = scene.instances.at[slot];
    mat2x3 bounds = projected_bounds(clip_box(scene, view, slot, instance));
    vec2 size = vec2(view.size), first = max(ceil((bounds[0].xy * 0.5 + 0.5) * size - 0.5), 0.0) + 0.5;
    vec2 last = min(floor((bounds[1].xy * 0.5 + 0.5) * size - 0.5), size - 1.0) + 0.5;
    if (any(greaterThan(first, last))) return;
    Pixels pixels = Pixels(uint64_t(params.pixels));
    vec2 next = next_open(pixels, view, first, first, last, bounds[1].z);
    if (next.y > last.y) return;

    cover(params.covered, ivec2(whole(first)), ivec2(whole(last)));
    Sight sight = sight_of(scene, view, slot, view_grain(view));
    Pictures pictures = nearest_pictures(sight);
    float fraction = stand_in_share(scene, instance, view.eye, view.tolerance), front = dot(card_corner(sight, 0), sight.toward);
    uint id = slot + 1 << params.list.triangle_bits;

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
        float drawn = drawn_at(pixels, view, pixel);
        int at = place_of(view, pixel);
        next = next_open(pixels, view, after(pixel, first, last), first, last, bounds[1].z);
        if (!is_stood_in(view, pixel, fraction)) continue;

        vec3 own = moving * vec3(pixel * (2.0 / size) - 1.0, 1.0), start = is_parallel ? own - centre : -centre, ray = is_parallel ? parallel : own;
        ray *= -1.0 / dot(ray, sight.toward);
        start += ray * (dot(start, sight.toward) - front);
        float along = meet_impostor(sight.it, sight.level, sight.half_size, pictures, start, ray);
        vec2 clip = centre_depth + to_depth * (start + ray * along);
        float depth = min(clip.x / clip.y, bounds[1].z);
        if (all(greaterThanEqual(vec3(along, clip.x, depth), vec3(0.0, 0.0, drawn)))) plot(pixels, at, id, depth);
    } while (next.y <= last.y);
}

void main() {
    DrawCommand cards = params.commands.at[params.command];
    uint turns = divide_up(cards.instance_count, gl_NumWorkGroups.x * 64);
    // Subgroups take the next few from a counter, so the cards are drawn near to far in whatever order groups run.
    if (turns > 0) do {
        uvec4 takers = subgroupBallot(true);
        uint first;
        if (subgroupElect()) first = atomicAdd(params.taken.at[0], subgroupBallotBitCount(takers));
        uint index = subgroupBroadcastFirst(first) + subgroupBallotExclusiveBitCount(takers);
        if (index < cards.instance_count) draw_card(params.scene, params.view, params.list.sorted.at[cards.first_instance + index].y);
    } while (--turns > 0);
}
