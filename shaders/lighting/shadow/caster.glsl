// What is remembered of each instance, to find what it changes in the shadow maps.

#include "common/counters.glsl"
#include "lighting/shadow/map.glsl"

COUNTER(SHADOWS_REDRAWN);

// A caster counts as still again after this many frames without a change.
EXPORT uint SETTLING = 8u;

// Which of the two maps a caster is drawn into. It may be both.
const uint CASTS_OPAQUE = 1, CASTS_TRANSLUCENT = 2;

// There is one for each instance, and after those for each particle that may cast.
struct Caster {
    // Its box in the world.
    vec3 centre;
    vec3 half_size;
    // Zero if it casts nothing.
    uint layers;
    uint kinds;
    // Of all that decides its shadow.
    uvec2 hash;
    // Frames until it is still.
    uint restless;
    // Of a terrain's chunk, in metres. A map that allows less draws finer ones.
    float error;
    // Its mesh's. A change has it drawn again, and leaves it still.
    uint detail_stamp;
};
BUFFERS(Caster);

// The least clip-space w of its box.
float nearest_w(ShadowMap map, Caster caster) {
    return map.faces == 0 ? 1.0 : max_component(max(abs(caster.centre - map.origin) - caster.half_size, 0.0));
}

// Whether it is close to an area light, and narrow beside it. It then takes little of that light, but from its middle it would hide
// all else.
bool is_outshone(ShadowMap map, Caster caster) {
    const float NARROW = 0.3, CLOSE = 0.75;
    vec3 sides = caster.half_size;
    float size = length(map.source), second = max_component(min(sides, sides.yzx));
    return nearest_w(map, caster) < CLOSE * size && second < NARROW * size && dot(sides, abs(map.source)) < NARROW * size * size;
}

// The columns and the rows of pages that it may cover. Both are zero if it misses the map.
uvec2 pages_under(ShadowMap map, Caster caster) {
    vec3 centre = caster.centre - map.origin;
    if ((caster.layers & map.layers) == 0 || is_outshone(map, caster)) return uvec2(0);
    if (map.faces != 0 && length(max(abs(centre - map.sphere.xyz) - caster.half_size, 0.0)) > map.sphere.w) return uvec2(0);

    vec4 middle = map.to_clip * vec4(centre, 1.0);
    mat4x3 rows = transpose(mat3x4(map.to_clip));
    vec3 half_size = caster.half_size * 1.0001 + 1e-6 * abs(caster.centre);
    vec4 sides = middle.w + vec4(middle.xy, -middle.xy) + half_size * mat4x3(abs(rows[3] + rows[0]), abs(rows[3] + rows[1]), abs(rows[3] - rows[0]), abs(rows[3] - rows[1]));
    vec4 reach = half_size * mat4x3(abs(rows[0]), abs(rows[1]), abs(rows[2]), abs(rows[3]));
    if (any(lessThan(sides, vec4(0.0))) || middle.z + reach.z < 0.0) return uvec2(0);

    // A box that reaches behind the light may be anywhere.
    vec2 low = vec2(-1.0), high = vec2(1.0), w = middle.w + vec2(-reach.w, reach.w);
    if (w.x > 0.0) {
        low = min((middle.xy - reach.xy) / w.x, (middle.xy - reach.xy) / w.y);
        high = max((middle.xy + reach.xy) / w.x, (middle.xy + reach.xy) / w.y);
    }
    float size = float(map.size);
    uvec4 span = uvec4(clamp((vec4(low, high) * 0.5 + 0.5) * size + vec4(-1, -1, 1, 1), 0.0, size - 1.0)) / page_size(map.size);
    return uvec2(~0u) << span.xy & uvec2(~0u) >> 31 - span.zw;
}

void count_redrawn(INOUT(Damage) damage, uint map, ATOMIC(uint) counters) {
    if (damage.at[map].is_counted == 0 && atomicExchange(damage.at[map].is_counted, 1) == 0) atomicAdd(counters.at[SHADOWS_REDRAWN], 1);
}
