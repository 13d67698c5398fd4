#version 460
// TAA: temporal anti-aliasing and upsampling, after Karis, "High Quality Temporal Supersampling", 2014.
//
// Each output pixel keeps a weighted mean of the samples that fell near it, and their total weight. The mean is held
// within the colours around it now, and forgotten where the motion differs from what it was, as at an uncovered edge.
// Where a wire that is thinner than a pixel has shown, the mean is locked: for some frames it is kept though no sample hits,
// unless the wire goes or something covers it.
// A pixel of glass follows the glass or what is behind it, whichever has the detail there.

#include "gpu_scene/records.glsl"
#include "transparency/medium.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    IN(Instance) instances;
    uint slots;
    Texture visibility;
    Texture color;
    // The same before transparent things were drawn. A stand-in without those.
    Texture opaque;
    Texture depth;
    // The same without water, whose waves have no motion vectors.
    Texture mesh_depth;
    Texture motion;
    // Stand-ins without glass.
    Texture glass_depth;
    Texture glass_motion;
    // Stand-ins unless `remembers` is set.
    Texture history;
    // The motion in output pixels; the total weight, plus LOCK_STEP for each frame that a lock has left; and how much blended
    // things changed the colours around.
    Texture earlier_notes;
    // Only where there is a lock: the high bits of its wire's depth, and in the low ones that instance's slot.
    Texture earlier_wires;
    Storage result;
    Storage notes;
    Storage wires;
    uvec2 drawn_size;
    uvec2 size;
    vec2 jitter;
    uint sampler_index;
    uint remembers;
    // The radiance from which the tone map flattens.
    float shoulder;
} params;

const float LOCK_STEP = 16.0, LOCK_FRAMES = 7.0;
// Slots from this one on are taken to stay.
const uint WIRE_SLOT = 0xfffffu;
// A surface whose depth departs from a plane's by more than this share across three pixels is taken for two.
const float DEPTH_STEP = 0.02;

// Highlights count as less than they are, much as they will be shown. So one sample cannot flash, or drown a dark line.
vec4 compress(vec4 color) {
    color = min(color, 65504.0);
    float peak = max_component(color.rgb) / params.shoulder;
    return peak > 1.0 ? vec4(color.rgb * (1.0 + log(peak)) / peak, color.a) : color;
}

vec4 expand(vec4 color) {
    float peak = max_component(color.rgb) / params.shoulder;
    return peak > 1.0 ? vec4(color.rgb * exp(peak - 1.0) / peak, color.a) : color;
}

// The chroma of YCoCg.
vec2 chroma_of(vec3 color) {
    return color * mat2x3(0.5, 0.0, -0.5, -0.25, 0.5, -0.25);
}

// Catmull-Rom, from five bilinear taps.
vec4 sample_history(vec2 at) {
    vec2 middle = floor(at - 0.5) + 0.5, t = at - middle, size = vec2(params.size);
    vec2 before = t * (t * (1.0 - 0.5 * t) - 0.5), after = t * t * (0.5 * t - 0.5), inner = 1.0 - before - after;
    vec2 between = (middle + t * (0.5 + t * (2.0 - 1.5 * t)) / inner) / size, low = (middle - 1.0) / size, high = (middle + 2.0) / size;
#define TAP(u, v) sample_flat(params.history.index, params.sampler_index, vec2(u, v), 0.0)
    vec4 weights = vec4(before.x, after.x, before.y, after.y) * inner.yyxx;
    vec4 sum = mat4(TAP(low.x, between.y), TAP(high.x, between.y), TAP(between.x, low.y), TAP(between.x, high.y)) * weights;
    return max((sum + TAP(between.x, between.y) * (inner.x * inner.y)) / (dot(weights, vec4(1.0)) + inner.x * inner.y), 0.0);
}

uvec2 tap_at(vec2 drawn, int tap) {
    return uvec2(clamp(ivec2(floor(drawn)) + ivec2(tap % 3, tap / 3) - 1, ivec2(0), ivec2(params.drawn_size) - 1));
}

// How much the colours around a point vary with what is behind the glass, and how much otherwise.
vec2 detail_at(vec2 drawn) {
    vec3 mean = vec3(0.0), behind = vec3(0.0);
    for (int tap = 0; tap < 9; tap++) {
        mean += compress(fetch(params.color, tap_at(drawn, tap), 0)).rgb / 9.0;
        behind += compress(fetch(params.opaque, tap_at(drawn, tap), 0)).rgb / 9.0;
    }
    vec2 detail = vec2(0.0);
    for (int tap = 0; tap < 9; tap++) {
        vec3 passed = (compress(fetch(params.opaque, tap_at(drawn, tap), 0)).rgb - behind) * min(mean / max(behind, 1e-4), 1.0);
        detail += vec2(length(passed), length(compress(fetch(params.color, tap_at(drawn, tap), 0)).rgb - mean - passed));
    }
    return detail;
}

bool is_still_seen(uint wire, float nearest) {
    uint slot = wire & WIRE_SLOT;
    if (floatBitsToUint(nearest) > (wire | WIRE_SLOT)) return false;
    return slot == WIRE_SLOT || slot < params.slots && params.instances.at[IN_RANGE(slot, params.slots)].mesh != NONE;
}

void main() {
    uvec2 pixel = thread_pixel();
    if (any(greaterThanEqual(pixel, params.size))) return;
    vec2 scale = vec2(params.size) / vec2(params.drawn_size), centre = vec2(pixel) + 0.5, drawn = centre / scale + params.jitter;
    vec4 sum = vec4(0.0), low = vec4(65504.0), high = vec4(0.0);
    // The least and the greatest.
    vec4 chromas = vec4(vec2(65504.0), vec2(-65504.0));
    float total = 0.0, nearest = -1.0, farthest = 1.0, depths[9];
    // The sum, the least and the greatest.
    vec3 covered = vec3(0.0, 65504.0, 0.0);
    uvec2 front;
    [[unroll]] for (int tap = 0; tap < 9; tap++) {
        uvec2 at = tap_at(drawn, tap);
        vec4 color = compress(fetch(params.color, at, 0));
        if (SCENE_USES(BLENDED)) {
            float change = distance(color, compress(fetch(params.opaque, at, 0)));
            covered = vec3(covered.x + change, min(covered.y, change), max(covered.z, change));
        }
        // A narrow bell in output pixels, and a faint wide one to fill in until samples have come near.
        vec2 offset = vec2(at) + 0.5 - drawn;
        float weight = exp(-6.0 * dot(offset * scale, offset * scale)) + (scale.x > 1.0 ? 0.02 * exp(-3.0 * dot(offset, offset)) : 1e-9);
        sum += color * weight;
        total += weight;
        low = min(low, color);
        high = max(high, color);
        chromas = vec4(min(chromas.xy, chroma_of(color.rgb)), max(chromas.zw, chroma_of(color.rgb)));
        float depth = depths[tap] = fetch(params.depth, at, 0).x;
        farthest = min(farthest, depth);
        if (depth > nearest) {
            nearest = depth;
            front = at;
        }
    }

    int in_front = 0;
    float bend = 0.0;
    [[unroll]] for (int tap = 0; tap < 9; tap++) in_front += int(2.0 * depths[tap] > nearest + farthest);
    // Taps past the border repeat the last ones, which would bend a plane.
    bool is_inside = all(equal(tap_at(drawn, 8) - tap_at(drawn, 0), uvec2(2)));
    [[unroll]] for (int tap = 0; tap < 4; tap++) bend = max(bend, abs(depths[tap] + depths[8 - tap] - 2.0 * depths[4]));
    bool has_edge = (is_inside ? bend : nearest - farthest) > DEPTH_STEP * nearest;
    float lock = has_edge && in_front <= 3 ? LOCK_FRAMES : 0.0;
    if (lock > 0.0 && 2.0 * depths[4] < nearest + farthest) {
        // Beside a silhouette, too, few taps are in front. But there so is the next one past them.
        uvec2 past = uvec2(clamp(2 * ivec2(front) - ivec2(tap_at(drawn, 4)), ivec2(0), ivec2(params.drawn_size) - 1));
        if (2.0 * fetch(params.depth, past, 0).x > nearest + farthest) lock = 0.0;
    }
    uint wire = lock > 0.0 ? floatBitsToUint(nearest) & ~WIRE_SLOT | min(fetch_uint(params.visibility, front).x - 1, WIRE_SLOT) : 0;

    // An edge moves with what is in front.
    vec2 motion = fetch(params.motion, front, 0).xy * scale;
    float most_weight = HAS_WATER && nearest != fetch(params.mesh_depth, front, 0).x ? 4.0 : 12.0;
    if (SCENE_USES(TRANSMISSION) && fetch(params.glass_depth, tap_at(drawn, 4), 0).x > nearest) {
        vec2 own = fetch(params.glass_motion, tap_at(drawn, 4), 0).xy * scale;
        float slip = distance(own, motion);
        if (slip > 0.05) {
            vec2 detail = detail_at(drawn) + 0.01;
            if (detail.y > detail.x) motion = own;
            // Where both have some, neither's history fits.
            most_weight *= clamp(1.0 - 3.0 * min(slip, 1.0) * (min(detail.x, detail.y) - 0.01) / max(detail.x, detail.y), 0.0, 1.0);
        }
    }
    vec2 earlier = centre - motion;
    if (params.remembers != 0 && all(greaterThan(earlier, vec2(0.0))) && all(lessThan(earlier, vec2(params.size)))) {
        vec4 notes = fetch(params.earlier_notes, uvec2(earlier), 0);
        float speed = length(motion), change = distance(motion, notes.xy);
        float left = floor(notes.z / LOCK_STEP);
        notes.z -= left * LOCK_STEP;
        bool is_locked = false;
        if (lock == 0.0 && left > 0.0 && change < 0.25) {
            wire = floatBitsToUint(fetch(params.earlier_wires, uvec2(earlier), 0).x);
            // Beside the wire, its own depth is the nearest.
            is_locked = is_still_seen(wire, has_edge ? farthest : nearest);
            lock = is_locked ? left - 1.0 : 0.0;
            is_locked = is_locked && !has_edge;
        }
        // Resampling blurs, so what moves remembers less.
        float weight = min(min(notes.z, most_weight), mix(12.0, 4.0, min(4.0 * speed, 1.0))) * clamp(2.0 - change / (0.5 + 0.1 * speed), 0.0, 1.0);
        vec4 history = compress(speed < 1e-3 ? fetch(params.history, pixel, 0) : sample_history(earlier));
        // Dark and light greys around it would hold a red ghost, but their chroma does not.
        vec2 excess = chroma_of(history.rgb) - clamp(chroma_of(history.rgb), chromas.xy, chromas.zw);
        vec4 held = is_locked ? history : clamp(history - vec4(mat2x3(1.0, 0.0, -1.0, -1.0, 1.0, -1.0) * excess, 0.0), low, high);
        // More has come or gone than the jitter explains, which takes an edge that was there across three taps.
        float unexplained = max(abs(covered.x - notes.w) - min(3.0 * (covered.z - covered.y), min(covered.x, notes.w)), 0.0);
        if (SCENE_USES(BLENDED)) weight *= pow(clamp(1.6 - 3.0 * unexplained / (max(covered.x, notes.w) + 0.05), 0.0, 1.0), 3.0);
        // The further it had to be pulled, the less it is trusted.
        weight /= 1.0 + 4.0 * distance(history, held) / (distance(low, high) + 0.02);
        sum += held * weight;
        total += weight;
    }
    if (lock > 0.0) store(params.wires, pixel, vec4(uintBitsToFloat(wire)));
    vec4 result = expand(sum / total);
    store(params.result, pixel, vec4(storable(result.rgb), result.a));
    store(params.notes, pixel, vec4(clamp(motion, -65504.0, 65504.0), min(total, LOCK_STEP - 1.0) + LOCK_STEP * lock, covered.x));
}
