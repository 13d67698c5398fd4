#version 460
// What surrounds each probe. A sample is a texel of its walls, and each comes twice: to be found, and to be levelled.

#include "gi/probe/harmonics.glsl"
#include "gi/path_tracer/surface.glsl"

// See `Sight` in the engine.
struct Outlook {
    float backs;
    vec3 exit;
    vec3 away;
    float clearance;
    float room;
    vec3 feet[6];
    // Each has its normal in two bytes, and its distance in spacings as a half float.
    uint walls[WALL_SIDE * WALL_SIDE];
};
BUFFERS(Outlook);

layout(local_size_x = TRACE_THREADS) in;

OFFLINE
JOINS_USERS_SHADERS

PARAMS {
    World world;
    TraceBatch batch;
    IN(vec4) places;
    uint count;
    float spacing;
    INOUT(Outlook) outlooks;
} params;

#define OWN params.outlooks.at[probe]

const uint TEXELS = WALL_SIDE * WALL_SIDE;

vec3 way_of(uint texel) {
    return from_octahedron((vec2(texel % WALL_SIDE, texel / WALL_SIDE) + 0.5) * (2.0 / float(WALL_SIDE)) - 1.0);
}

// The plane through a point, whose normal faces away from the probe.
uint wall_through(vec3 point, vec3 away) {
    uint normal = packSnorm4x8(vec4(to_octahedron(away), 0.0, 0.0));
    float distance = dot(from_octahedron(unpackSnorm4x8(normal).xy), point) / params.spacing;
    return normal | packHalf2x16(vec2(0.0, min(distance, 6e4)));
}

// A knob or a moulding would hide a whole texel's worth of the surface that it is on. Where the probe sees over one,
// that surface takes its place. Returns the point over it, and the surface's foot; or zeros.
mat2x3 over_relief(uint probe, uint texel) {
    vec3 direction = way_of(texel), normal = from_octahedron(unpackSnorm4x8(OWN.walls[texel]).xy);
    vec3 point = direction * (unpackHalf2x16(OWN.walls[texel]).y * params.spacing / dot(normal, direction));
    mat2x3 found = mat2x3(0.0);
    [[unroll]] for (uint side = 0; side < 6; side++) {
        vec3 foot = OWN.feet[side], down = safe_normalize(foot);
        float height = dot(foot - point, down), lift = LIFT * params.spacing;
        if (abs(height) < lift && length(foot) > lift && dot(normal, down) < 0.99) {
            found = mat2x3(point + down * (height - lift) + normal * (0.3 * lift), foot);
        }
    }
    return found;
}

void note(uint probe, uint texel, vec3 direction, Solid ray_hit) {
    OWN.walls[texel] = wall_through(direction * ray_hit.distance, ray_hit.away);
    float reach = min(ray_hit.distance / params.spacing, 4.0);
    OWN.room += reach * reach * reach * (4.0 / 3.0 * PI / float(TEXELS));
    if (ray_hit.is_back) {
        if (OWN.backs == 0.0 || ray_hit.distance < length(OWN.exit)) OWN.exit = direction * ray_hit.distance;
        OWN.backs += 1.0 / float(TEXELS);
    }
    if (ray_hit.distance < OWN.clearance) {
        OWN.clearance = ray_hit.distance;
        OWN.away = -ray_hit.away;
    }
    // No way is further than this from the middle of a texel.
    if (ray_hit.distance < params.spacing * 1.5 && dot(ray_hit.away, direction) > 0.98) {
        vec3 foot = ray_hit.away * (ray_hit.distance * dot(ray_hit.away, direction)), sizes = abs(ray_hit.away);
        uint axis = sizes.x >= max(sizes.y, sizes.z) ? 0 : sizes.y >= sizes.z ? 1 : 2, side = 2 * axis + uint(ray_hit.away[axis] < 0.0);
        if (OWN.feet[side] == vec3(0.0) || length(foot) < length(OWN.feet[side])) OWN.feet[side] = foot;
    }
}

void main() {
    uint probe = batch_thread(params.batch), step = params.batch.first_sample, end = step + params.batch.samples;
    if (probe >= params.count) return;
    if (step == 0) {
        OWN.backs = OWN.room = 0.0;
        OWN.exit = OWN.away = vec3(0.0);
        OWN.clearance = FAR;
        [[unroll]] for (uint side = 0; side < 6; side++) OWN.feet[side] = vec3(0.0);
    }
    if (params.places.at[probe].w == 0.0) {
        do OWN.walls[step % TEXELS] = 0;
        while (++step < end);
        return;
    }
    do {
        uint texel = step % TEXELS;
        mat2x3 relief = step < TEXELS ? mat2x3(way_of(texel), vec3(0.0)) : over_relief(probe, texel);
        if (relief[0] == vec3(0.0)) continue;
        Solid ray_hit = first_solid(params.world, params.places.at[probe].xyz, normalize(relief[0]), FAR);
        if (step < TEXELS) note(probe, texel, relief[0], ray_hit);
        else if (ray_hit.distance > length(relief[0])) OWN.walls[texel] = wall_through(relief[1], safe_normalize(relief[1]));
    } while (++step < end);
}
