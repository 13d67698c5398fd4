// Fog and aerial perspective along a camera's own ray. Lit fog may stop a path, which then goes on from there as from a surface.

#include "gi/random.glsl"
#include "shading/fog.glsl"

struct TracedFog {
    FogLayer layer;
    Aerial aerial;
    IN(FogVolume) volumes;
    uint volume_slots;
    // Zero for a bake, which has no fog.
    uint layers;
};

// A point in fog, with the medium that it belongs to.
struct Collision {
    float distance;
    // The light that is scattered there and that glows there, each divided by the pdf of the point.
    vec3 albedo;
    vec3 glow;
    float anisotropy;
};

// Of a stretch of a line of sight from `start`, which is relative to `eye` and on the camera's plane. `origin` is the same point
// relative to the camera.
float optical_depth(TracedFog fog, vec3 eye, vec3 start, vec3 origin, vec3 direction, vec2 span) {
    span.x = min(span.x, span.y);
    float clear = clamp(fog.layer.start, span.x, span.y), sum = HAS_FOG ? optical_depth(fog.layer, origin + direction * clear, direction, span.y - clear) : 0.0;
    for (uint slot = 0; HAS_VOLUMETRIC_FOG && slot < fog.volume_slots; slot++) {
        FogVolume it = fog.volumes.at[IN_RANGE(slot, fog.volume_slots)];
        Chord chord = chord_through(it, eye, start, direction, span);
        if ((it.layers & fog.layers) != 0 && chord.span.x < chord.span.y) sum += optical_depth(it, chord, 16);
    }
    return sum;
}

// Where an even medium of this optical depth stops light, as a share of its length; and the pdf of that.
vec2 free_path(float depth, float random) {
    if (depth < 1e-3) return vec2(random, 1.0);
    float stopped = 1.0 - exp(-depth);
    return vec2(-log(1.0 - random * stopped), depth * (1.0 - random * stopped)) / vec2(depth, stopped);
}

// One point of such a stretch. Each medium offers one, by its own density; and one of those is taken, by its opacity.
Collision sample_collision(TracedFog fog, vec3 eye, vec3 start, vec3 origin, vec3 direction, vec2 span, vec2 randoms) {
    Collision picked = Collision(span.x, vec3(0.0), vec3(0.0), 0.0);
    float clear = clamp(fog.layer.start, span.x, span.y), total = 0.0, opacity = 1.0;
    if (HAS_FOG && clear < span.y) {
        float depth = min(optical_depth(fog.layer, origin + direction * clear, direction, span.y - clear), 50.0), rate = fog.layer.falloff * direction.y;
        vec2 path = free_path(depth, randoms.x);
        // Its closed form, inverted.
        float even = path.x * depth / (fog.layer.density * mean_density((fog.layer.altitude + origin.y + direction.y * clear) * fog.layer.falloff, 0.0));
        float along = abs(even * rate) > 1e-3 ? -log(max(1.0 - even * rate, 1e-12)) / rate : even;
        if (depth > 1e-7) picked = Collision(min(clear + along, span.y), fog.layer.albedo * (depth / path.y), fog.layer.color * (depth / path.y), fog.layer.anisotropy);
        opacity = total = max(1.0 - exp(-depth), 1e-7);
    }
    for (uint slot = 0; slot < fog.volume_slots; slot++) {
        FogVolume it = fog.volumes.at[IN_RANGE(slot, fog.volume_slots)];
        Chord chord = chord_through(it, eye, start, direction, span);
        float extent = chord.span.y - chord.span.x, depth = (it.layers & fog.layers) != 0 && extent > 0.0 ? optical_depth(it, chord, 4) + 0.01 * it.density * extent : 0.0;
        if (!(depth > 1e-7)) continue;
        float own = 1.0 - exp(-depth), chance = own / (total += own);
        if (randoms.y < chance) {
            vec2 path = free_path(0.5 * depth, randoms.x);
            float along = chord.span.x + extent * path.x;
            picked = Collision(along, it.albedo * (density_at(it, chord, along) * extent / path.y), vec3(0.0), it.anisotropy);
            opacity = own;
        }
        randoms.y = min(randoms.y < chance ? randoms.y / chance : (randoms.y - chance) / (1.0 - chance), 0.999999);
    }
    float weight = total / opacity * exp(-optical_depth(fog, eye, start, origin, direction, vec2(span.x, picked.distance)));
    return Collision(picked.distance, picked.albedo * weight, picked.glow * weight, picked.anisotropy);
}

// In proportion to `phase`.
vec3 sample_phase(float anisotropy, vec3 direction, vec2 randoms) {
    float ratio = (1.0 - anisotropy * anisotropy) / (1.0 + anisotropy * (2.0 * randoms.y - 1.0));
    float cosine = abs(anisotropy) < 1e-2 ? 2.0 * randoms.y - 1.0 : clamp((1.0 + anisotropy * anisotropy - ratio * ratio) / (2.0 * anisotropy), -1.0, 1.0);
    return orthonormal_basis(direction) * vec3(on_circle(randoms.x) * sqrt(1.0 - cosine * cosine), cosine);
}
