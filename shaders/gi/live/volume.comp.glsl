#version 460
// The translucency volume: a froxel grid of probes for what is seen through. Each gathers the light of a surface that faces the
// eye, and for fog that of one which faces away. One that would lie behind an opaque surface stays before it, so none is in a wall.

#include "gi/live/lookup.glsl"
#include "gi/live/radiance.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

CASTS_RAYS

PARAMS {
    LiveScene live;
    RadianceCache cache;
    // The frame before's.
    LiveLight earlier;
    View view;
    mat4 earlier_clip;
    vec3 eye_shift;
    // See `LiveHistory`.
    float history_scale;
    Texture depth;
    Storage volume;
    uint has_fog;
} params;

const uint RAYS = 8;
const float MOST_FRAMES = 12.0;

void main() {
    View view = params.view;
    uvec2 texel = thread_pixel(), size = params.earlier.volume_size;
    if (texel.x >= size.x || texel.y >= 2 * size.y * VOLUME_SLICES) return;
    bool faces_away = texel.y >= size.y * VOLUME_SLICES;
    if (faces_away && params.has_fog == 0) {
        store(params.volume, texel, vec4(0.0));
        return;
    }
    uint seed = hash(texel.x + (texel.y << 16)), frame = params.cache.frame, number = 0;
    vec3 within = vec3(unpackUnorm2x16(hash(seed + frame)), to_share(hash(seed - frame)));
    vec2 pixel = min((vec2(texel.x, texel.y % size.y) + within.xy) / vec2(size), 0.9999) * vec2(view.size);
    vec3 sight = line_of_sight(view, pixel), start = unproject(view, pixel, 1.0), position;
    float depth = fetch(params.depth, whole(pixel), 0).x, wanted = slice_distance(float(texel.y / size.y % VOLUME_SLICES) + 0.5 * within.z - 0.25);
    // So far along the line of sight, it is that far from the eye.
    float ahead = dot(start, sight), along = sqrt(max(ahead * ahead + wanted * wanted - dot(start, start), 0.0)) - ahead;
    if (depth > 0.0) along = min(along, 0.97 * distance(unproject(view, floor(pixel) + 0.5, depth), start));
    position = start + sight * max(along, 0.0);

    // Reading it at a random place blurs it a little.
    vec4 clip = params.earlier_clip * vec4(position + params.eye_shift, 1.0), old = vec4(0.0);
    if (params.history_scale > 0.0 && clip.w > 0.0) old = volume_light(params.earlier, clip.xy / clip.w * 0.5 + 0.5, length(position + params.eye_shift), faces_away);
    old.rgb *= params.history_scale;
    vec3 sum = vec3(0.0);
    do {
        Random random = Random(frame * RAYS + number, seed);
        vec3 direction = orthonormal_basis(faces_away ? sight : -sight) * cosine_direction(draw(random, 0));
        sum += radiance_along(params.live, params.cache, LiveRay(position + params.cache.eye, direction, old.rgb, 0.0, hash(seed + hash(random.index)), random.index, true)).rgb;
    } while (++number < RAYS);
    float frames = min(old.a + 1.0, MOST_FRAMES);
    store(params.volume, texel, vec4(storable(mix(old.rgb, sum / float(RAYS), 1.0 / frames)), frames));
}
