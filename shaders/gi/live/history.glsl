// What each pixel remembers of its indirect light.

#include "gi/live/sites.glsl"

struct LiveHistory {
    // Exposed irradiance over pi, and how many frames it is the mean of.
    Texture light;
    // `normal_code`, the logarithm of the distance from the eye, and `Remembered::drift`.
    Texture notes;
    Texture motion;
    // From this frame's eye to that one's.
    vec3 eye_shift;
    // This frame's exposure over that one's; zero if nothing is remembered.
    float scale;
};

struct Remembered {
    vec4 light;
    // By what share frames have lately differed from it: their mean, and their spread about that.
    vec2 drift;
};

const float BORROWED_FRAMES = 6.0;
// Two bits for each step across and down, plus one: the four of a bilinear filter, and then the five before them.
const uvec2 TAPS = uvec2(0x8499u, 0x201a5u);

// Stochastic rounding to half floats, or a long average would stall or sink.
vec3 rounded(vec3 value, uint luck) {
    return uintBitsToFloat(floatBitsToUint(min(value, 6e4)) + (luck & 0x1fffu) & ~0x1fffu);
}

Remembered remembered(LiveHistory history, View view, uvec2 pixel, vec3 position, vec3 normal) {
    if (history.scale == 0.0) return Remembered(vec4(0.0), vec2(0.0));
    vec2 at = vec2(pixel) - fetch(history.motion, pixel, 0).xy, first = floor(at + 0.02), within = max(at - first, 0.0);
    float remoteness = log2(length(position + history.eye_shift));
    // What that changes by from pixel to pixel.
    float slope = 2.0 * pixel_size(view, position) / (length(position) * max(abs(dot(normal, direction_to_eye(view, position))), 0.03));
    Remembered sum = Remembered(vec4(0.0), vec2(0.0));
    float total = 0.0;
    // Bilinear; and if that finds another surface, as at an edge under TAA's jitter, the rest of the 3×3. What has just been
    // uncovered borrows from its own surface further off, or it would show as the shape of what covered it.
    uint tap = 0, taps = max(within.x, within.y) < 0.02 ? 1 : 4;
    do {
        float stride = tap < 9 ? 1.0 : ceil(float(view.size.y) * (tap < 17 ? 0.012 : 0.04));
        vec2 step = vec2(ivec2(TAPS >> 2 * (tap < 9 ? tap : (tap - 1 & 7) + 1) & 3)) - 1.0, place = first + step * stride;
        vec2 sides = mix(1.0 - within, within, step);
        if (all(greaterThanEqual(place, vec2(0.0))) && all(lessThan(place, vec2(view.size)))) {
            vec4 notes = fetch(history.notes, whole(place), 0);
            float weight = notes.x >= 0.0 && abs(notes.y - remoteness) < 0.03 + min(slope * stride, max(slope, 0.3)) ? clamp(3.0 * dot(coded_normal(notes.x), normal) - 1.5, 0.0, 1.0) : 0.0;
            weight *= tap < 4 ? max(sides.x * sides.y, 0.03) : 0.03;
            if (weight > 0.0) sum = Remembered(sum.light + fetch(history.light, whole(place), 0) * weight, sum.drift + notes.zw * weight);
            total += weight;
        }
    } while (++tap < taps || tap < 25 && (total < 0.02 || tap > 9 && tap != 17));
    float inverse = 1.0 / max(total, 1e-9);
    return Remembered(vec4(sum.light.rgb * (history.scale * inverse), min(sum.light.a * inverse, tap > 9 ? BORROWED_FRAMES : 1e4)), sum.drift * inverse);
}
