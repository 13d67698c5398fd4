// Particles and sprites. Both become quads, which are numbered together: all the particles' slots, and then the sprites'.

#include "common/flags.glsl"
#include "common/curve.glsl"
#include "gpu_scene/tint.glsl"

// There are particles or sprites.
SWITCH(HAS_QUADS);

EXPORT uint ORIGIN_BOX = 0u;
EXPORT uint ORIGIN_BALL = 1u;
EXPORT uint ORIGIN_DISC = 2u;

// The rest of what it is follows from its number and its emitter's seed.
struct Particle {
    vec3 position;
    // The share of its life that has passed. From 1 on, its slot is empty.
    float age;
    vec3 velocity;
    uint number;
};
BUFFERS(Particle);

// As the component, and what this frame does with it.
struct Emitter {
    // Its ring of particles, the slot for the next, and that one's number.
    uint first;
    uint capacity;
    uint cursor;
    uint number;
    uint is_new;
    // Those born steadily come first: how many, the youngest's age, and the seconds between them. Then come a burst's.
    uint steady;
    float youngest;
    float interval;
    uint burst;
    float burst_age;
    InstanceTransform transform;
    InstanceTransform earlier;
    uint layers;
    uint material;
    uint tint;
    uint casts_shadows;
    uvec2 keys;
    uint seed;
    uint local;
    uint origin;
    vec3 extent;
    vec3 direction;
    float spread_cosine;
    vec2 speed;
    vec2 lifetime;
    float inherited;
    vec3 gravity;
    float drag;
    vec3 wind;
    float attraction;
    float swirl;
    vec2 turbulence;
    vec2 scale;
    vec2 angle;
    vec2 spin;
    float streak;
    uvec2 frames;
    float cycles;
    float softness;
};
BUFFERS(Emitter);

// It is on no layer in a slot that shows nothing.
struct Sprite {
    vec3 position;
    uint layers;
    uint material;
    uint tint;
    vec2 size;
    uint in_pixels;
    vec4 area;
    vec2 anchor;
    float angle;
    vec4 color;
};
BUFFERS(Sprite);

struct Quads {
    // In the order of their rings.
    IN(Emitter) emitters;
    IN(Particle) particles;
    IN(Sprite) sprites;
    IN(Key) keys;
    IN(Tint) tints;
    uint emitter_count;
    uint particle_slots;
};

struct Quad {
    // Relative to the eye, and its whole sides.
    vec3 centre;
    vec3 right;
    vec3 down;
    // The UVs of its top left corner, and from there to the opposite one.
    vec4 area;
    vec4 color;
    uint material;
    // None if it shows nothing.
    uint layers;
    float softness;
    // How far its normals spread, as a ball's do.
    float roundness;
    // Its tint's, which counts whatever its material makes of alpha.
    float opacity;
};

// From 0 to 1. Jarzynski and Olano, "Hash Functions for GPU Rendering", 2020.
vec4 chance(uint seed, uint number, uint purpose) {
    uvec4 it = uvec4(seed, number, purpose, 0) * 1664525u + 1013904223u;
    for (uint round = 0; round < 2; round++) {
        it.x += it.y * it.w;
        it.y += it.z * it.x;
        it.z += it.x * it.y;
        it.w += it.y * it.z;
        it ^= it >> 16;
    }
    return vec4(it >> 8) / 16777216.0;
}

// For its lifetime, its scale, its angle and its spin.
#define TRAITS(emitter, number) chance(emitter.seed, number, 0)
#define BETWEEN(range, fraction) mix(range.x, range.y, fraction)

// The last whose ring starts at or before a slot.
uint find_emitter(IN(Emitter) emitters, uint count, uint slot) {
    uint found = 0;
    for (uint stride = 1u << findMSB(count); stride > 0; stride /= 2) {
        uint next = min(found + stride, count - 1);
        if (emitters.at[next].first <= slot) found = next;
    }
    return found;
}

uint quad_material(Quads quads, uint number) {
    if (number >= quads.particle_slots) return quads.sprites.at[number - quads.particle_slots].material;
    return quads.emitters.at[find_emitter(quads.emitters, quads.emitter_count, number)].material;
}

void turn(inout Quad it, View view, vec2 size, float angle) {
    it.right = (view.right * cos(angle) + view.up * sin(angle)) * size.x;
    it.down = (view.right * sin(angle) - view.up * cos(angle)) * size.y;
}

void tint_quad(inout Quad it, vec4 tint) {
    it.color.rgb *= tint.rgb;
    it.opacity = tint.a;
}

Quad quad_at(Quads quads, View view, uint number) {
    Quad it = Quad(vec3(0.0), vec3(0.0), vec3(0.0), vec4(0.0), vec4(0.0), 0, 0, 0.0, 0.0, 1.0);
    if (number >= quads.particle_slots) {
        Sprite sprite = quads.sprites.at[number - quads.particle_slots];
        it = Quad(sprite.position - view.eye, vec3(0.0), vec3(0.0), sprite.area, sprite.color, sprite.material, sprite.layers, 0.0, 0.0, 1.0);
        tint_quad(it, tint_at(quads.tints, sprite.tint));
        turn(it, view, sprite.size * (sprite.in_pixels != 0 ? max(pixel_size(view, it.centre), 0.0) * view.scale : 1.0), sprite.angle);
        it.centre += mat2x3(it.right, it.down) * (0.5 - sprite.anchor);
        return it;
    }
    Particle particle = quads.particles.at[number];
    uint own = find_emitter(quads.emitters, quads.emitter_count, number);
    #define EMITTER quads.emitters.at[own]
    if (number - EMITTER.first >= EMITTER.capacity || !(particle.age < 1.0)) return it;

    vec4 traits = TRAITS(EMITTER, particle.number);
    Key look = key_at(quads.keys, EMITTER.keys, particle.age);
    float size = look.size * BETWEEN(EMITTER.scale, traits.y), seconds = particle.age * BETWEEN(EMITTER.lifetime, traits.x);
    uvec2 frames = EMITTER.frames;
    float played = EMITTER.cycles == 0.0 ? chance(EMITTER.seed, particle.number, 1).x : fract(particle.age * EMITTER.cycles);
    uint frame = min(uint(played * float(frames.x * frames.y)), frames.x * frames.y - 1);
    vec4 area = vec4(frame % frames.x, frame / frames.x, 1.0, 1.0) / vec4(frames, frames);
    vec3 centre = EMITTER.local != 0 ? to_relative(EMITTER.transform, view.eye, particle.position) : particle.position - view.eye;
    it = Quad(centre, vec3(0.0), vec3(0.0), area, look.color, EMITTER.material, EMITTER.layers, EMITTER.softness, 1.5, 1.0);
    tint_quad(it, tint_at(quads.tints, EMITTER.tint));
    turn(it, view, vec2(size), BETWEEN(EMITTER.angle, traits.z) + BETWEEN(EMITTER.spin, traits.w) * seconds);
    if (EMITTER.streak > 0.0) {
        vec3 to_eye = direction_to_eye(view, centre), direction = particle.velocity * min(EMITTER.streak, seconds);
        if (EMITTER.local != 0) direction = axes(EMITTER.transform) * direction;
        direction -= to_eye * dot(direction, to_eye);
        vec3 ahead = safe_normalize(direction + 1e-6 * size * view.right);
        it.right = direction + ahead * size;
        it.down = cross(ahead, to_eye) * size;
        it.centre -= 0.5 * direction;
    }
    return it;
    #undef EMITTER
}
