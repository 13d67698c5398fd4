// The penumbra of an area light, from the shadow maps of its middle: PCSS, after Fernando, "Percentage-Closer Soft Shadows", 2005.
//
// Seen from that middle, the ray from a receiver R to the light's point O runs through the directions R + s O, where s is the
// ratio of the ray's parts before and past a point. A search finds the blockers' s. Each of many rays is then tested there, and
// weighed by the light that it carries. So a penumbra has the light's own shape.

#include "lighting/shadow/point.glsl"

const uint BLOCKER_TAPS = 16, PENUMBRA_RAYS = 32;

// Relative to the light.
struct Receiver {
    vec3 position;
    vec3 up;
    // What lies no higher above its plane blocks nothing.
    float bulge;
    uint map;
};

// The s of the caster in a direction, or zero. `jitter` is in texels.
float blocker_along(ShadowMaps shadows, Receiver receiver, vec3 way, vec2 jitter) {
    MapPoint it = locate(shadows, receiver.map, way);
    float nearness = caster_depth(shadows, it.at + jitter) / it.depth;
    float height = dot(way - receiver.position * nearness, receiver.up) - receiver.bulge * nearness;
    return height > 1.8 * it.texel / it.depth * max_component(abs(way)) ? max(nearness - 1.0, 0.0) : 0.0;
}

// As `shadow`.
vec3 soft_shadow(ShadowMaps shadows, VisibleLight light, vec3 position, vec3 normal, vec3 face, float bulge, vec3 to_light, float own) {
    float side = dot(normal, to_light) < -outer_radius(light.form) / distance(light.position, position) ? -1.0 : 1.0;
    Receiver receiver = Receiver(position - light.position, face * (dot(face, normal) < 0.0 ? -side : side), 1.5 * bulge, light.shadow);
    mat2x3 span = outline_span(light, position);
    bool is_round = shape_of(light.form) == LIGHT_SPHERE;
    // The longer side takes the finer axis of the lattice.
    if (dot(span[1], span[1]) > dot(span[0], span[0])) span = mat2x3(span[1], span[0]);
    uvec2 seed = uvec2(0);
    mix_in(seed, floatBitsToUint(position));
    vec2 shift = unpackUnorm2x16(seed.x);

    // The sum of the blockers' logarithms, and their weight; and the least of those that the search meets before any light.
    vec2 blockers = vec2(0.0);
    float least = 1e30;
    bool is_enclosed = true;
    uint tap = 0;
    do {
        float scale = tap == 0 ? 0.0 : exp2(7.0 * (float(tap) - shift.x) / float(BLOCKER_TAPS) - 4.1), turn = 2.0 * PI * fract(shift.y + 0.618034 * float(tap));
        float found = blocker_along(shadows, receiver, receiver.position + span * vec2(cos(turn), sin(turn)) * scale, vec2(0.0));
        // One that no ray meets there still tells how far others may be.
        float weight = found >= scale ? 1.0 : 0.25 * found * found / (scale * scale);
        if (found > 0.0) blockers += vec2(log2(found), 1.0) * weight;
        is_enclosed = is_enclosed && found > 0.0;
        if (is_enclosed) least = min(least, found);
    } while (++tap < BLOCKER_TAPS);

    vec2 blocked = vec2(0.0, 1e-30);
    // Rays that spread wider would miss the walls that such a near blocker hides.
    float mean = min(exp2(blockers.x / max(blockers.y, 1e-30)), 0.4 * length(receiver.position) / length(span[0]));
    // One that lies all round its shadow goes on behind it.
    if (least < 0.5 * exp2(blockers.x / max(blockers.y, 1e-30))) mean = min(mean, least);
    tap = 0;
    if (blockers.y > 0.0) do {
        vec2 place = vec2((float(tap) + shift.x) / float(PENUMBRA_RAYS), fract(shift.y + 0.618034 * float(tap)));
        vec3 point = span * (is_round ? sqrt(place.x) * vec2(cos(2.0 * PI * place.y), sin(2.0 * PI * place.y)) : 2.0 * place - 1.0), ray = point - receiver.position;
        float weight = max(side * dot(normal, ray), 0.0) / (dot(ray, ray) * dot(ray, ray)), scale = mean, found;
        vec2 jitter = 1.5 * fract(shift.yx + vec2(0.7548777, 0.5698403) * float(tap)) - 0.75;
        // A caster that lies past the ray's point blocks it only if it is still there when the ray gets that far.
        uint tries = 0;
        bool is_blocked;
        do {
            found = blocker_along(shadows, receiver, receiver.position + point * scale, jitter);
            is_blocked = found > 0.85 * scale;
            scale = found;
        } while (!is_blocked && found > 0.0 && ++tries < 2);
        blocked += vec2(is_blocked, 1.0) * weight;
    } while (++tap < PENUMBRA_RAYS);
    return 1.0 - (1.0 - blocked.x / blocked.y) * translucent_share(shadows, locate(shadows, receiver.map, receiver.position), own);
}
