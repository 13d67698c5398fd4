#version 460
// Moves each particle on, or gives birth to one in its slot, at its own moment within the frame.
// Gravity, drag and wind are integrated exactly, so they do not depend on the frame rate.

#include "common/counters.glsl"
#include "vfx/particle/records.glsl"

COUNTER(PARTICLES_ALIVE);
COUNTER(PARTICLES_LOST);

layout(local_size_x = 64) in;

PARAMS {
    IN(Emitter) emitters;
    INOUT(Particle) particles;
    ATOMIC(uint) counters;
    uint emitter_count;
    uint slots;
    float seconds;
    // The eddies' clock.
    float time;
} params;

shared uint alive, lost;
Emitter emitter;

vec3 in_cone(vec3 axis, float least_cosine, vec2 chances) {
    float height = mix(1.0, least_cosine, chances.x), angle = 2.0 * PI * chances.y;
    vec3 right = normalize(cross(axis, abs(axis.y) < 0.9 ? vec3(0, 1, 0) : vec3(1, 0, 0)));
    return axis * height + (right * cos(angle) + cross(axis, right) * sin(angle)) * sqrt(max(1.0 - height * height, 0.0));
}

Particle born(uint number, float seconds_ago) {
    vec4 where = chance(emitter.seed, number, 2), how = chance(emitter.seed, number, 3);
    vec2 radii = emitter.extent.xy;
    vec3 outwards = in_cone(vec3(0, 1, 0), -1.0, vec2(emitter.origin == ORIGIN_DISC ? 0.5 : where.x, where.y)), position = (where.xyz - 0.5) * emitter.extent;
    if (emitter.origin == ORIGIN_BALL) position = outwards * pow(max(BETWEEN((radii * radii * radii), where.z), 1e-30), 1.0 / 3.0);
    else if (emitter.origin == ORIGIN_DISC) position = outwards * sqrt(BETWEEN((radii * radii), where.z));
    else if (dot(position, position) > 1e-20) outwards = normalize(position);
    vec3 direction = in_cone(emitter.direction == vec3(0.0) ? outwards : emitter.direction, emitter.spread_cosine, how.xy);
    if (emitter.local != 0) return Particle(position, 0.0, direction * BETWEEN(emitter.speed, how.z), number);

    float back = min(seconds_ago / max(params.seconds, 1e-20), 1.0);
    vec3 now = to_relative(emitter.transform, vec3(0.0), position), earlier = to_relative(emitter.earlier, vec3(0.0), position);
    vec3 velocity = safe_normalize(mix(axes(emitter.transform) * direction, axes(emitter.earlier) * direction, back)) * BETWEEN(emitter.speed, how.z);
    if (params.seconds > 0.0) velocity += (now - earlier) * (emitter.inherited / params.seconds);
    return Particle(mix(now, earlier, back), 0.0, velocity, number);
}

// No part depends on its own coordinate, so the field has no sources.
vec3 eddies(vec3 at) {
    float drift = 2.0 * PI * params.time;
    return 0.6 * (sin(at.yzx + 0.25 * drift) + cos(1.3 * at.zxy - 0.2 * drift)) + 0.4 * sin(2.3 * at.zxy + 1.7 * at.yzx + 0.45 * drift + 1.0);
}

void fly(inout Particle it, float seconds) {
    bool varies = emitter.attraction != 0.0 || emitter.swirl != 0.0 || emitter.turbulence.x != 0.0;
    uint steps = varies ? uint(clamp(ceil(seconds * 50.0), 1.0, 16.0)) : 1;
    float span = seconds / float(steps), decay = emitter.drag * span;
    // The integrals of exp(-drag t), once and twice.
    float twice = decay < 0.1 ? span * span * (0.5 - decay * (1.0 / 6.0 - decay / 24.0)) : (span - (1.0 - exp(-decay)) / emitter.drag) / emitter.drag;
    float once = span - emitter.drag * twice;
    do {
        vec3 push = emitter.gravity + emitter.drag * emitter.wind;
        if (varies) {
            vec3 middle = it.position + 0.5 * span * it.velocity, arm = middle - (emitter.local != 0 ? vec3(0.0) : emitter.transform.origin);
            push += cross(emitter.local != 0 ? vec3(0, 1, 0) : safe_normalize(emitter.transform.y), arm) * emitter.swirl - arm * emitter.attraction;
            push += eddies(middle * (PI / emitter.turbulence.y)) * emitter.turbulence.x;
        }
        it.position += it.velocity * once + push * twice;
        it.velocity = it.velocity * exp(-decay) + push * once;
    } while (--steps > 0);
}

float life(uint number) {
    return max(BETWEEN(emitter.lifetime, TRAITS(emitter, number).x), 1e-20);
}

void simulate(uint slot) {
    emitter = params.emitters.at[find_emitter(params.emitters, params.emitter_count, slot)];
    if (slot - emitter.first >= emitter.capacity) return;
    Particle it = params.particles.at[slot];
    if (emitter.is_new != 0) it.age = 1.0;
    uint count = emitter.steady + emitter.burst, birth = (slot - emitter.first + emitter.capacity - emitter.cursor) % emitter.capacity;
    float seconds = params.seconds;
    if (birth < count) {
        uint laps = (count - 1 - birth) / emitter.capacity, evicted = laps + uint(it.age + seconds / life(it.number) < 1.0);
        if (evicted > 0) atomicAdd(lost, evicted);
        birth += laps * emitter.capacity;
        seconds = birth < emitter.steady ? emitter.youngest + float(emitter.steady - 1 - birth) * emitter.interval : emitter.burst_age;
        it = born(emitter.number + birth, seconds);
    }
    if (it.age < 1.0) {
        it.age += max(seconds, 1e-19) / life(it.number);
        fly(it, seconds);
        if (it.age < 1.0) atomicAdd(alive, 1);
    }
    params.particles.at[slot] = it;
}

void main() {
    if (gl_LocalInvocationIndex == 0) alive = lost = 0;
    barrier();
    if (thread_index() < params.slots) simulate(thread_index());
    barrier();
    if (gl_LocalInvocationIndex == 0 && alive > 0) atomicAdd(params.counters.at[PARTICLES_ALIVE], alive);
    if (gl_LocalInvocationIndex == 0 && lost > 0) atomicAdd(params.counters.at[PARTICLES_LOST], lost);
}
