// Local volumes of fog. In its own space, each fills the cube or the sphere from -1 to 1.

#include "common/bindings.glsl"

struct FogVolume {
    vec3 origin;
    // The rows of the matrix into its space.
    vec3 x;
    vec3 y;
    vec3 z;
    // Around it.
    float radius;
    float density;
    vec3 albedo;
    float anisotropy;
    float fade;
    uint is_round;
    // None for a slot that is empty.
    uint layers;
};
BUFFERS(FogVolume);

// A ray in a volume's space, and the metres along it between which it is inside.
struct Chord {
    vec3 start;
    vec3 way;
    vec2 span;
};

// `start` is relative to `eye`. The span lies `within` these ends, and is empty if the ray misses.
Chord chord_through(FogVolume it, vec3 eye, vec3 start, vec3 direction, vec2 within) {
    start = (start - (it.origin - eye)) * mat3(it.x, it.y, it.z);
    vec3 way = direction * mat3(it.x, it.y, it.z);
    vec3 inverse = mix(vec3(1.0), vec3(-1.0), lessThan(way, vec3(0.0))) / max(abs(way), 1e-15);
    vec2 span = vec2(max_component(-start * inverse - abs(inverse)), -max_component(start * inverse - abs(inverse)));
    if (it.is_round != 0) {
        float nearest = -dot(start, way) / dot(way, way);
        vec3 aside = start + way * nearest;
        span = nearest + vec2(-1.0, 1.0) * sqrt(max(1.0 - dot(aside, aside), 0.0) / dot(way, way));
    }
    return Chord(start, way, vec2(max(span.x, within.x), min(span.y, within.y)));
}

// At a point of a chord.
float density_at(FogVolume it, Chord chord, float along) {
    vec3 point = chord.start + chord.way * along;
    vec3 inside = smoothstep(0.0, 1.0, (1.0 - (it.is_round != 0 ? vec3(length(point), 0.0, 0.0) : abs(point))) / it.fade);
    return it.density * inside.x * inside.y * inside.z;
}

float optical_depth(FogVolume it, Chord chord, uint steps) {
    float stride = (chord.span.y - chord.span.x) / float(steps), sum = 0.0;
    for (uint step = 0; step < steps; step++) sum += density_at(it, chord, chord.span.x + stride * (float(step) + 0.5));
    return sum * max(stride, 0.0);
}
