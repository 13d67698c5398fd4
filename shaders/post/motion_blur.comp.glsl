#version 460
// A pixel is the mean of its own surface along its own motion. Over that goes whatever is nearer and moves otherwise, along the
// fastest motion around, for the share of the time that it covers the pixel.

#include "post/tiles.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Texture color;
    // These three are at the size that was drawn.
    Texture depth;
    Texture motion;
    // Nothing spreads further than one.
    TileMaxima tiles;
    Storage result;
    uvec2 size;
    uvec2 drawn_size;
    float shutter;
} params;

const float MOST_STEPS_A_SIDE = 16.0;

struct Tap {
    float depth;
    // How far it spreads to either side, in pixels.
    vec2 reach;
};

vec2 reach_of(vec2 motion) {
    vec2 reach = 0.5 * params.shutter * motion;
    return reach * min(1.0, float(params.tiles.side) / max(length(reach), 1e-6)) * vec2(params.size) / vec2(params.drawn_size);
}

uvec2 drawn_pixel(vec2 place) {
    return min(whole(place * vec2(params.drawn_size) / vec2(params.size)), params.drawn_size - 1);
}

Tap tap_at(vec2 place) {
    uvec2 pixel = drawn_pixel(place);
    return Tap(fetch(params.depth, pixel, 0).x, reach_of(fetch(params.motion, pixel, 0).xy));
}

bool passes_over(Tap it, Tap own) {
    return it.depth > own.depth && distance(it.reach, own.reach) > 0.5;
}

// The weighted sum of the colours within `reach` that pass over the pixel, or of those that do not; and that of the weights.
vec4 sweep(vec2 centre, Tap own, vec2 reach, bool is_over, out float total) {
    float radius = length(reach), steps = min(ceil(radius), MOST_STEPS_A_SIDE), stride = radius / steps;
    // Where steps skip pixels, noise is better than copies.
    float place = 0.5 - steps + (gradient_noise(centre) - 0.5) * clamp(stride - 1.0, 0.0, 1.0);
    vec4 sum = vec4(0.0);
    total = 0.0;
    do {
        vec2 at = clamp(centre + reach * (place / steps), vec2(0.5), vec2(params.size) - 0.5);
        Tap it = tap_at(at);
        float spread = abs(dot(it.reach, reach)) / radius;
        float covers = clamp((spread - abs(place) * stride) / stride + 0.5, 0.0, 1.0) * stride / max(2.0 * spread, stride);
        float weight = passes_over(it, own) != is_over ? 0.0 : is_over ? covers * min(2.0 * spread, 1.0) : 1.0;
        sum += weight * min(fetch(params.color, whole(at), 0), 65504.0);
        total += weight;
    } while (++place < steps);
    return sum;
}

void main() {
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, params.size))) return;
    vec2 centre = vec2(pixel) + 0.5, fastest = reach_of(longest_around(params.tiles, drawn_pixel(centre)));
    vec4 color = min(fetch(params.color, pixel, 0), 65504.0);
    if (length(fastest) > 0.5) {
        Tap own = tap_at(centre);
        float total;
        if (length(own.reach) > 0.5) {
            vec4 sum = sweep(centre, own, own.reach, false, total);
            if (total > 0.0) color = sum / total;
        }
        vec4 over = sweep(centre, own, fastest, true, total);
        color = over / max(total, 1.0) + color * max(1.0 - total, 0.0);
    }
    store(params.result, pixel, color);
}
