// The radiance cache: a spatial hash of the indirect light that reaches the surfaces which rays meet, after Boissé and others,
// "GI-1.0", 2022. Each cell casts rays of its own, whose hits read the cache in turn, so a frame adds one bounce.
//
// A cell may reach through a wall. So those who ask are kept apart by how bright it is where they are: a dark room never reads
// the cells that rays from the sunlit side have placed.

#include "gi/random.glsl"

EXPORT uint CACHE_CELLS = 65536u;
// A key lies in one of so many places.
const uint BUCKET = 8;
// In metres, and as a share of the distance from the eye.
const float LEAST_CELL = 0.25, CELL_SHARE = 0.1;

struct CacheCell {
    // Exposed irradiance over pi, and how many frames it is the mean of.
    vec3 light;
    uint frames;
    // What the last frame's rays found; negative if it cast none.
    vec3 found;
    // See `pack_point`.
    uint point;
    uint idle_frames;
};
BUFFERS(CacheCell);

struct RadianceCache {
    // Zero where there is no cell.
    INOUT(uint) keys;
    // For each cell, the greatest of the shuffled points at which it was asked for. So no race decides which it casts from.
    INOUT(uint) requests;
    INOUT(CacheCell) cells;
    // Like all positions here, relative to the BVH's origin.
    vec3 eye;
    uint frame;
};

float cell_size(uint level) {
    return LEAST_CELL * uintBitsToFloat(127 + level << 23);
}

// `luck` blends neighbouring levels, so that both are there when the eye moves.
uint cell_level(RadianceCache cache, vec3 position, float luck) {
    return uint(int(clamp(log2(distance(position, cache.eye) * (CELL_SHARE / LEAST_CELL)) + luck, 0.0, 15.0)));
}

// Of the light where a ray starts, in steps of four.
uint brightness_class(vec3 light, float luck) {
    return uint(int(clamp(0.5 * log2(max(luminance(light), 1e-9)) + 2.75 + 0.5 * luck, 0.0, 3.0)));
}

uint cell_key(ivec3 place, uint level, vec3 normal, uint brightness) {
    // Biased, so that a surface at 45 degrees does not take turns between two.
    vec3 sides = abs(normal) * vec3(1.0, 1.1, 1.05);
    uint axis = sides.x > max(sides.y, sides.z) ? 0 : sides.y > sides.z ? 1 : 2;
    uint face = 2 * axis + uint((axis == 0 ? normal.x : axis == 1 ? normal.y : normal.z) < 0.0);
    uvec3 bits = uvec3(place) & 127;
    return 1u << 31 | brightness << 28 | face << 25 | level << 21 | bits.z << 14 | bits.y << 7 | bits.x;
}

// NONE if it has no cell, and none could be or was to be made.
uint find_cell(RadianceCache cache, uint key, bool makes) {
    uint first = hash(key) & CACHE_CELLS - BUCKET, place = first, free = NONE, other;
    do {
        other = cache.keys.at[place];
        free = min(free, other == 0 ? place : NONE);
    } while (other != key && ++place < first + BUCKET);
    if (other == key) return place;
    if (!makes || free == NONE) return NONE;
    do other = atomicCompSwap(cache.keys.at[free], 0, key);
    while (other != 0 && other != key && ++free < first + BUCKET);
    return free < first + BUCKET ? free : NONE;
}

// Seven bits for each axis within the cell, and five for each of the normal's.
uint pack_point(vec3 within, vec3 normal) {
    uvec3 bits = uvec3(ivec3(min(within * 128.0, 127.0)));
    uvec2 turn = whole(to_octahedron(normal) * 15.0 + 15.5);
    return 1u << 31 | turn.y << 26 | turn.x << 21 | bits.z << 14 | bits.y << 7 | bits.x;
}

// The position and the normal.
mat2x3 unpack_point(RadianceCache cache, uint key, uint point) {
    float size = cell_size(key >> 21 & 15);
    ivec3 own = ivec3(floor(cache.eye / size)), place = own + (ivec3(uvec3(key) >> uvec3(0, 7, 14)) - own << 25 >> 25);
    vec3 within = (vec3(ivec3(uvec3(point) >> uvec3(0, 7, 14) & 127)) + 0.5) / 128.0;
    return mat2x3((vec3(place) + within) * size, from_octahedron(vec2(ivec2(uvec2(point) >> uvec2(21, 26) & 31)) / 15.0 - 1.0));
}

// The two factors are each other's inverse.
uint shuffle_point(uint point, uint frame) {
    return (point ^ hash(frame)) * 0x9e3779b1u;
}

uint unshuffle_point(uint request, uint frame) {
    return request * 0x0e8b2f51u ^ hash(frame);
}

// The light at a point that a ray has met, so far along. Until its cell has any, that is taken to be as where the ray started.
vec3 cached_light(RadianceCache cache, vec3 position, vec3 normal, vec3 direction, float along, vec3 at_start, vec2 luck) {
    uint level = cell_level(cache, position, luck.x);
    float size = cell_size(level);
    // The way that the ray came is clear, so rounding cannot put the point behind a surface.
    position = (position + normal * (0.008 * size) - direction * min(0.03 * size, 0.5 * along)) / size;
    uint cell = find_cell(cache, cell_key(ivec3(floor(position)), level, normal, brightness_class(at_start, luck.y)), true);
    if (cell == NONE) return at_start;
    uint request = shuffle_point(pack_point(fract(position), normal), cache.frame);
    if (request > cache.requests.at[cell]) atomicMax(cache.requests.at[cell], request);
    return cache.cells.at[cell].frames == 0 ? at_start : cache.cells.at[cell].light;
}

// The same for a surface that is seen in a mirror: interpolated among the four cells around it.
vec3 smooth_cached_light(RadianceCache cache, vec3 position, vec3 normal, vec3 direction, float along, vec3 at_start) {
    vec4 sum = vec4(cached_light(cache, position, normal, direction, along, at_start, vec2(0.5)), 1.0) * 1e-3;
    uint level = cell_level(cache, position, 0.5), brightness = brightness_class(at_start, 0.5), corner = 0;
    vec3 at = position / cell_size(level) + 0.008 * normal - 0.03 * direction, sides = abs(normal) * vec3(1.0, 1.1, 1.05);
    vec3 across = vec3(lessThan(sides, vec3(max_component(sides)))), within = fract(at - 0.5);
    do {
        vec3 step = vec3(corner & 1, across.x == 0.0 ? corner & 1 : corner >> 1, corner >> 1), weights = mix(vec3(1.0), mix(1.0 - within, within, step), across);
        uint cell = find_cell(cache, cell_key(ivec3(floor(at + (step - 0.5) * across)), level, normal, brightness), false);
        if (cell != NONE) sum += vec4(cache.cells.at[cell].light, 1.0) * (weights.x * weights.y * weights.z * min(float(cache.cells.at[cell].frames), 8.0));
    } while (++corner < 4);
    return sum.rgb / sum.a;
}
