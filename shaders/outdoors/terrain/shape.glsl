// Which chunks of a terrain are drawn, and where their vertices lie.
//
// Every chunk of the quadtree is an instance. One splits if its error is more than the view allows there, and is drawn
// if it does not but its parent does. As in Strugar's CDLOD, 2009, a vertex slides onto a coarser one as the eye leaves.
// Here that depends on the vertex alone, and it has arrived before any chunk that lacks it is drawn. So neighbours of any
// two levels compute the same points, bit for bit, and a chunk that splits starts out as what it was.
//
// Where there are several terrains, a skirt hangs from the rim of each, as far as it and a neighbour may stray together.

#include "gpu_scene/records.glsl"

// What a chunk's mesh record holds in place of streams. Its `scale` is its error.
struct Chunk {
    uint terrain;
    uint level;
    uvec2 place;
};

Chunk chunk_of(GpuSceneBuffers scene, Instance instance) {
#define MESH scene.meshes.at[instance.mesh]
    return Chunk(MESH.positions, MESH.normals, uvec2(MESH.tangents, MESH.uvs));
#undef MESH
}

#define OWN scene.terrains.at[terrain]

uint chunk_word(GpuSceneBuffers scene, uint terrain, uint level, uvec2 place) {
    uvec2 size = tier_size(OWN.size, level);
    place = min(place, size - 1);
    return OWN.chunks + 4 * (OWN.first_chunks[min(level, MOST_TIERS - 1)] + place.y * size.x + place.x);
}

float chunk_error(GpuSceneBuffers scene, uint terrain, uint level, uvec2 place) {
    return uintBitsToFloat(scene.geometry.at[chunk_word(scene, terrain, level, place) + 2]);
}

// A neighbour has the same heights along the rim, so it strays no further there.
float deepest_skirt(GpuSceneBuffers scene, uint terrain) {
    return 2.0 * chunk_error(scene, terrain, OWN.tiers - 1, uvec2(0));
}

// A view, as one terrain sees it.
struct Gauge {
    // In points, and the metres of a cell.
    vec2 eye;
    vec2 cell;
    // The metres above the highest point or below the lowest.
    float clearance;
    // In the heights' unit.
    vec2 tolerance;
};

Gauge gauge_of(GpuSceneBuffers scene, uint terrain, InstanceTransform transform, vec3 eye, vec2 tolerance) {
    vec3 scale = max(vec3(length(transform.x), length(transform.y), length(transform.z)), 1e-18);
    precise vec3 local = (eye - transform.origin) * axes(transform) / scale / scale;
    return Gauge(local.xz, scale.xz, max(abs(local.y - OWN.span.x) - OWN.span.y, 0.0) * scale.y, tolerance / scale.y);
}

// The error that a chunk of this level may have, so many points from the eye. Large chunks count as nearer. With the
// growth of errors that the CPU ensures, that holds a drawn chunk's corners still, so it stays within its bounds.
float allowed_error(Gauge gauge, uint level, vec2 away) {
    precise float metres = length(vec3(away * gauge.cell, gauge.clearance)) - 0.08 * float(CHUNK_CELLS << level) * length(gauge.cell);
    precise float allowed = gauge.tolerance.x + gauge.tolerance.y * max(metres, 0.0);
    return allowed;
}

bool splits(GpuSceneBuffers scene, uint terrain, Gauge gauge, uint level, uvec2 place) {
    float side = float(CHUNK_CELLS << level);
    precise vec2 away = max(abs(gauge.eye - (vec2(place) + 0.5) * side) - 0.5 * side, 0.0);
    return allowed_error(gauge, level, away) < chunk_error(scene, terrain, level, place);
}

bool is_chunk_drawn(GpuSceneBuffers scene, uint slot, Instance instance, vec3 eye, vec2 tolerance) {
    Chunk it = chunk_of(scene, instance);
    uint terrain = it.terrain;
    Gauge gauge = gauge_of(scene, terrain, scene.transforms.at[slot], eye, tolerance);
    if (it.level + 1 < OWN.tiers && !splits(scene, terrain, gauge, it.level + 1, it.place / 2)) return false;
    return !splits(scene, terrain, gauge, it.level, it.place);
}

vec3 chunk_vertex(GpuSceneBuffers scene, View view, uint slot, Instance instance, uint vertex) {
    Chunk it = chunk_of(scene, instance);
    uint terrain = it.terrain, top = OWN.tiers - 1;
    Gauge gauge = gauge_of(scene, terrain, scene.transforms.at[slot], view.eye, view.tolerance);
    const uint ROW = CHUNK_CELLS + 1;
    uvec2 point = it.place * CHUNK_CELLS + uvec2(vertex % ROW, vertex / ROW % ROW) << it.level;
    vec3 sum = vec3(0.0);
    if (vertex >= ROW * ROW && (any(equal(point, uvec2(0))) || any(greaterThanEqual(point, OWN.size - 1)))) {
        sum.y = -min(3.0 * allowed_error(gauge, 0, gauge.eye - vec2(point)), deepest_skirt(scene, terrain));
    }
    float left = 1.0;
    do {
        // The finest level that lacks this point. It lies in one chunk of that, or between two.
        uint level = findLSB(point.x | point.y | 1u << top) + 1, side = CHUNK_CELLS << level;
        float gone = 0.0;
        if (level <= top) {
            float error = min(chunk_error(scene, terrain, level, point / side), chunk_error(scene, terrain, level, (max(point, 1) - 1) / side));
            float allowed = allowed_error(gauge, level, gauge.eye - vec2(point));
            gone = allowed >= 0.98 * error ? 1.0 : clamp((allowed / error - 0.6) / 0.38, 0.0, 1.0);
        }
        vec2 place = vec2(min(point, OWN.size - 1));
        sum += vec3(place.x, load_point(scene.geometry, OWN.heights, OWN.size, point), place.y) * (left * (1.0 - gone));
        left *= gone;
        point &= ~0u << level;
    } while (left > 0.0);
    return sum;
}

bool has_holes(GpuSceneBuffers scene, Instance instance) {
    return USES(kind_of(scene, instance), TERRAIN) && scene.terrains.at[chunk_of(scene, instance).terrain].holes != NONE;
}

// Of one that has. `position` is relative to `eye`.
bool is_hole(GpuSceneBuffers scene, vec3 eye, uint slot, vec3 position) {
    uint terrain = chunk_of(scene, scene.instances.at[slot]).terrain;
    uvec2 cell = min(uvec2(max(to_local(scene.transforms.at[slot], eye, position).xz, 0.0)), OWN.size - 2);
    uint index = cell.y * OWN.size.x + cell.x;
    return (scene.geometry.at[OWN.holes + index / 32] >> index % 32 & 1) != 0;
}

#undef OWN
