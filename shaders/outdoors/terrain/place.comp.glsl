#version 460
// Makes an instance and a mesh record of each chunk of a terrain.

#include "outdoors/terrain/shape.glsl"

layout(local_size_x = 64) in;

PARAMS {
    IN(Terrain) terrains;
    IN(uint) geometry;
    OUT(Instance) instances;
    OUT(InstanceTransform) transforms;
    OUT(Mesh) meshes;
    uint terrain;
    uint count;
    uint first_slot;
    // Its mesh is that of the first chunk.
    Instance instance;
    InstanceTransform transform;
    // That of the grid which all chunks draw. The next has a skirt too, for those at the rim.
    uint level;
    uint has_skirts;
} params;

void main() {
    uint index = thread_index(), level = 0;
    if (index >= params.count) return;
    GpuSceneBuffers scene;
    scene.terrains = params.terrains;
    scene.geometry = params.geometry;
    Terrain terrain = params.terrains.at[params.terrain];
    for (uint tier = 1; tier < MOST_TIERS; tier++) level += uint(tier < terrain.tiers && index >= terrain.first_chunks[tier]);
    uint within = index - terrain.first_chunks[level], across = tier_size(terrain.size, level).x, word = terrain.chunks + 4 * index;
    uvec2 place = uvec2(within % across, within / across);
    vec3 measures = load_position(params.geometry, word);

    // Its shape depends on its own heights, and on the errors of all that its vertices lie in.
    uvec2 hash = uvec2(params.geometry.at[word + 3], 0);
    mix_in(hash, uvec3(floatBitsToUint(terrain.span), 0));
    for (uint above = level; above < terrain.tiers; above++) {
        for (uint corner = 0; corner < 4; corner++) {
            uvec2 beside = max(place + 2 * uvec2(corner & 1, corner >> 1), 1) - 1;
            mix_in(hash, uvec3(floatBitsToUint(chunk_error(scene, params.terrain, above, beside >> above - level)), above, corner));
        }
    }

    vec2 first = vec2(place * CHUNK_CELLS << level), last = vec2(min((place + 1) * CHUNK_CELLS << level, terrain.size - 1));
    vec3 low = vec3(first.x, measures.x, first.y), high = vec3(last.x, measures.y, last.y);
    bool has_skirt = params.has_skirts != 0 && (any(equal(place, uvec2(0))) || any(equal(last, vec2(terrain.size - 1))));
    if (has_skirt) low.y -= deepest_skirt(scene, params.terrain);
    Instance instance = params.instance;
    instance.mesh += 2 * index;
    // The margin covers the rounding of vertices that lie far from the grid's corner.
    vec3 half_size = 0.5 * (high - low) + 1e-6 * max(abs(low), abs(high));
    params.meshes.at[instance.mesh] = Mesh(0.5 * (low + high), half_size, TERRAIN, hash.x, params.level + uint(has_skirt), 1, measures.z, 0, 0, params.terrain, level, place.x, place.y, 0, NONE, 0, 0, 0, 0);
    params.instances.at[params.first_slot + index] = instance;
    params.transforms.at[params.first_slot + index] = params.transform;
}
