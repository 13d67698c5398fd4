// The light of the probes around a point.
//
// A probe counts only as far as it sees the point. For that it knows the planes of the surfaces around it, and not their
// distances as usual: so a wall hides exactly what is behind it, however thin it is and at whatever angle it is seen.

#include "lighting/light/bins.glsl"
#include "gi/probe/harmonics.glsl"
#include "gpu_scene/records.glsl"
#include "lighting/sky/ibl.glsl"

SWITCH(HAS_LIGHT_PROBES);
SWITCH(HAS_REFLECTION_PROBES);

// A box that fades out.
struct Zone {
    vec3 origin;
    // The rows of the matrix from the world's axes to its own.
    vec3 x;
    vec3 y;
    vec3 z;
    vec3 least;
    vec3 most;
    float fade;
    uint layers;
};

struct Volume {
    Zone zone;
    // Of its cells.
    vec3 corner;
    vec3 cell;
    uvec3 cells;
    float spacing;
    float scale;
    // Offsets into the words: four for each probe, fourteen, and its walls; eight for each tetrahedron, and for each
    // cell the one at its middle. A grid has NONE for that.
    uint places;
    uint light;
    uint walls;
    uint tetrahedra;
    uint starts;
};
BUFFERS(Volume);

struct Reflection {
    Zone zone;
    // A cube, as `Ibl` has.
    uint blurred;
    float scale;
};
BUFFERS(Reflection);

// Both lists are in the order in which they count.
struct Probes {
    IN(Volume) volumes;
    IN(uint) words;
    LightBins bins;
    IN(Reflection) reflections;
    vec3 eye;
    uint volume_count;
};

mat3 rows(Zone zone) {
    return mat3(zone.x, zone.y, zone.z);
}

float zone_share(Zone zone, vec3 local, uint layers) {
    float outside = length(max(max(zone.least - local, local - zone.most), 0.0));
    return (zone.layers & layers) != 0 ? 1.0 - smoothstep(0.0, zone.fade, outside) : 0.0;
}

vec4 probe_place(Probes probes, Volume volume, uint probe) {
    return vec4(load_position(probes.words, volume.places + 4 * probe), uintBitsToFloat(probes.words.at[volume.places + 4 * probe + 3]));
}

// Irradiance over pi.
vec3 probe_light(Probes probes, Volume volume, uint probe, float basis[9]) {
    vec3 sum = vec3(0.0);
    [[unroll]] for (uint index = 0; index < 27; index++) {
        sum[index % 3] += unpackHalf2x16(probes.words.at[volume.light + 14 * probe + index / 2])[index % 2] * basis[index / 3];
    }
    return max(sum, 0.0) * volume.scale;
}

// `offset` is from the probe, in spacings.
float probe_sees(Probes probes, Volume volume, uint probe, vec3 offset) {
    const int LAST = int(WALL_SIDE) - 1;
    vec2 at = (to_octahedron(offset) * 0.5 + 0.5) * float(WALL_SIDE) - 0.5;
    float fraction = 1.0, sharpness = 30.0 * inversesqrt(max(dot(offset, offset), 1e-12));
    [[unroll]] for (int corner = 0; corner < 4; corner++) {
        ivec2 texel = ivec2(floor(at)) + ivec2(corner & 1, corner >> 1), within = clamp(texel, 0, LAST);
        vec2 near = 1.0 - abs(at - vec2(texel));
        // Past an edge, the map goes on mirrored.
        within = mix(within, LAST - within, notEqual(within, texel).yx);
        uint wall = probes.words.at[volume.walls + (probe * WALL_SIDE + within.y) * WALL_SIDE + within.x];
        float before = unpackHalf2x16(wall).y - dot(from_octahedron(unpackSnorm4x8(wall).xy), offset);
        // Any of the four may hide it, since a wall's foot can lie between them.
        fraction *= mix(1.0, clamp(before * sharpness, 0.0, 1.0), min(6.0 * near.x * near.y, 1.0));
    }
    return fraction;
}

// Walks from the tetrahedron of its cell to the one that a point is in.
uvec4 find_tetrahedron(Probes probes, Volume volume, vec3 point, uvec3 cell, out vec4 weights) {
    uint next = probes.words.at[volume.starts + (cell.z * volume.cells.y + cell.y) * volume.cells.x + cell.x], steps = 0;
    uvec4 corners;
    float least;
    do {
        uint first = volume.tetrahedra + 8 * next;
        mat4x3 at;
        [[unroll]] for (uint corner = 0; corner < 4; corner++) {
            corners[corner] = probes.words.at[first + corner];
            vec4 place = probe_place(probes, volume, corners[corner]);
            at[corner] = (place.xyz - point * place.w) / volume.spacing;
        }
        vec3 low = cross(at[0], at[1]), high = cross(at[2], at[3]);
        weights = vec4(-dot(at[1], high), dot(at[0], high), -dot(at[3], low), dot(at[2], low));
        least = min(min(weights.x, weights.y), min(weights.z, weights.w));
        next = probes.words.at[first + 4 + (least == weights.x ? 0 : least == weights.y ? 1 : least == weights.z ? 2 : 3)];
    } while (least < -1e-5 && ++steps < 48);
    weights = max(weights, 0.0) / max(dot(weights, vec4(1.0)), 1e-20);
    return corners;
}

// All in the volume's space.
vec3 volume_light(Probes probes, Volume volume, vec3 point, vec3 normal, vec3 face) {
    point += face * (LIFT * volume.spacing);
    vec3 at = clamp((point - volume.corner) / volume.cell, vec3(0.0), vec3(volume.cells));
    bool is_grid = volume.starts == NONE;
    vec4 weights = vec4(0.0), sum = vec4(0.0);
    uvec4 corners = uvec4(0);
    if (!is_grid) corners = find_tetrahedron(probes, volume, volume.corner + at * volume.cell, min(uvec3(at), volume.cells - 1), weights);
    at = max(at - 0.5, 0.0);
    float basis[9] = harmonics(normal);
    uint corner = 0;
    do {
        uvec3 step = uvec3(corner) >> uvec3(0, 1, 2) & 1, cell = min(uvec3(at) + step, volume.cells - 1);
        vec3 shares = mix(1.0 - fract(at), fract(at), bvec3(step));
        uint probe = is_grid ? (cell.z * volume.cells.y + cell.y) * volume.cells.x + cell.x : corners[corner & 3];
        vec4 place = probe_place(probes, volume, probe);
        float weight = ((is_grid ? shares.x * shares.y * shares.z : weights[corner & 3]) + 1e-5) * place.w;
        vec3 offset = (point - place.xyz) / volume.spacing;
        // Where none sees the point, they all count; those behind its surface the least.
        weight *= max(probe_sees(probes, volume, probe, offset), 1e-7 * clamp(1.0 - 10.0 * dot(offset, face), 1e-4, 1.0));
        sum += vec4(probe_light(probes, volume, probe, basis), 1.0) * weight;
    } while (++corner < (is_grid ? 8 : 4));
    return sum.rgb / max(sum.a, 1e-20);
}

// As `Surface` has it. `face` is on the side that is seen.
vec4 baked_light(Probes probes, vec3 position, vec3 normal, vec3 face, uint layers) {
    vec4 sum = vec4(0.0);
    uint index = 0;
    do {
        Volume volume = probes.volumes.at[index];
        mat3 rows = rows(volume.zone);
        vec3 local = (position + (probes.eye - volume.zone.origin)) * rows;
        float fraction = zone_share(volume.zone, local, layers) * (1.0 - sum.a);
        if (fraction > 0.0) sum += vec4(volume_light(probes, volume, local, safe_normalize(normal * rows), safe_normalize(face * rows)), 1.0) * fraction;
    } while (++index < probes.volume_count);
    return sum;
}

// The radiance from one way, as far as reflection probes have it; and how far that is. The way is followed to the box:
// Lagarde and Zanuttini, "Local Image-based Lighting with Parallax-corrected Cubemaps", 2012.
vec4 baked_reflection(Probes probes, Tile tile, vec3 position, uint layers, vec3 direction, float roughness, uint sampler_index) {
    vec4 sum = vec4(0.0);
    LightWalk walk = walk_lights(probes.bins, tile);
    FOR_EACH_LIGHT(walk, index,
        Reflection it = probes.reflections.at[index];
        vec3 local = (position + (probes.eye - it.zone.origin)) * rows(it.zone);
        float fraction = zone_share(it.zone, local, layers) * (1.0 - sum.a);
        if (fraction > 0.0) {
            vec3 own = safe_normalize(direction * rows(it.zone));
            local = clamp(local, it.zone.least, it.zone.most);
            vec3 exits = mix(it.zone.most - local, local - it.zone.least, lessThan(own, vec3(0.0))) / max(abs(own), 1e-9);
            // A wide lobe has no one point on the box.
            own = mix(safe_normalize(local - own * max_component(-exits)), own, roughness * roughness);
            vec3 seen = textureLod(nonuniformEXT(samplerCube(cube_textures[nonuniformEXT(it.blurred)], samplers[sampler_index])), own, blur_level(roughness)).rgb;
            sum += vec4(seen * it.scale, 1.0) * fraction;
        }
    )
    return sum;
}
