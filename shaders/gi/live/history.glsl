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

// Two bits for each step across and down, plus one: the four of a bilinear filter, and then the five before them.
const uvec2 TAPS = uvec2(0x8499u, 0x201a5u);

Remembered remembered(LiveHistory history, View view, uvec2 pixel, vec3 position, vec3 normal) {
    if (history.scale == 0.0) return Remembered(vec4(0.0), vec2(0.0));
    vec2 at = vec2(pixel) - fetch(history.motion, pixel, 0).xy, first = floor(at + 0.02), within = max(at - first, 0.0);
    float remoteness = log2(length(position + history.eye_shift));
    float tolerance = 0.03 + 2.0 * pixel_size(view, position) / (length(position) * max(abs(dot(normal, direction_to_eye(view, position))), 0.03));
    Remembered sum = Remembered(vec4(0.0), vec2(0.0));
    float total = 0.0;
    // Bilinear; and if that finds another surface, as at an edge under TAA's jitter, the rest of the 3×3.
    uint tap = 0, taps = max(within.x, within.y) < 0.02 ? 1 : 4;
    do {
        vec2 step = vec2(ivec2(TAPS >> 2 * tap & 3)) - 1.0, place = first + step;
        vec2 sides = mix(1.0 - within, within, step);
        if (all(greaterThanEqual(place, vec2(0.0))) && all(lessThan(place, vec2(view.size)))) {
            vec4 notes = fetch(history.notes, whole(place), 0);
            float weight = notes.x >= 0.0 && abs(notes.y - remoteness) < tolerance ? clamp(3.0 * dot(coded_normal(notes.x), normal) - 1.5, 0.0, 1.0) : 0.0;
            weight *= tap < 4 ? max(sides.x * sides.y, 0.03) : 0.03;
            if (weight > 0.0) sum = Remembered(sum.light + fetch(history.light, whole(place), 0) * weight, sum.drift + notes.zw * weight);
            total += weight;
        }
    } while (++tap < taps || tap < 9 && total < 0.025);
    float inverse = 1.0 / max(total, 1e-9);
    return Remembered(sum.light * vec4(vec3(history.scale), 1.0) * inverse, sum.drift * inverse);
}
