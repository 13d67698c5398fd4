#version 460
// What surrounds each probe. A sample is a texel of its walls.

#include "probe/harmonics.glsl"
#include "trace/surface.glsl"

// See `Sight` in the engine.
struct Outlook {
    float backs;
    vec3 exit;
    vec3 away;
    float clearance;
    vec3 feet[6];
    // Each has its normal in two bytes, and its distance in spacings as a half float.
    uint walls[WALL_SIDE * WALL_SIDE];
};
BUFFERS(Outlook);

layout(local_size_x = TRACE_THREADS) in;

PARAMS {
    World world;
    Shift shift;
    IN(vec4) places;
    uint count;
    float spacing;
    INOUT(Outlook) outlooks;
} params;

#define OWN params.outlooks.at[probe]

void main() {
    uint probe = shift_thread(params.shift), texel = params.shift.first_sample;
    if (probe >= params.count) return;
    if (texel == 0) {
        OWN.backs = 0.0;
        OWN.exit = OWN.away = vec3(0.0);
        OWN.clearance = FAR;
        [[unroll]] for (uint side = 0; side < 6; side++) OWN.feet[side] = vec3(0.0);
    }
    if (params.places.at[probe].w == 0.0) {
        do OWN.walls[texel] = 0;
        while (++texel < params.shift.first_sample + params.shift.samples);
        return;
    }
    do {
        vec3 way = from_octahedron((vec2(texel % WALL_SIDE, texel / WALL_SIDE) + 0.5) * (2.0 / float(WALL_SIDE)) - 1.0);
        Solid met = first_solid(params.world, params.places.at[probe].xyz, way, FAR);
        uint normal = packSnorm4x8(vec4(to_octahedron(met.away), 0.0, 0.0));
        float distance = dot(from_octahedron(unpackSnorm4x8(normal).xy), way) * met.distance / params.spacing;
        OWN.walls[texel] = normal | packHalf2x16(vec2(0.0, min(distance, 6e4)));
        if (met.is_back) {
            if (OWN.backs == 0.0 || met.distance < length(OWN.exit)) OWN.exit = way * met.distance;
            OWN.backs += 1.0 / float(WALL_SIDE * WALL_SIDE);
        }
        if (met.distance < OWN.clearance) {
            OWN.clearance = met.distance;
            OWN.away = -met.away;
        }
        // No way is further than this from the middle of a texel.
        if (met.distance < params.spacing * 1.5 && dot(met.away, way) > 0.98) {
            vec3 foot = met.away * (met.distance * dot(met.away, way)), sizes = abs(met.away);
            uint axis = sizes.x >= max(sizes.y, sizes.z) ? 0 : sizes.y >= sizes.z ? 1 : 2, side = 2 * axis + uint(met.away[axis] < 0.0);
            if (OWN.feet[side] == vec3(0.0) || length(foot) < length(OWN.feet[side])) OWN.feet[side] = foot;
        }
    } while (++texel < params.shift.first_sample + params.shift.samples);
}
