#version 460
// Adds samples to the pixels of a picture. A group is 8×8 of them. A thread starts its next path as soon as one ends, so
// that threads stay busy together; each pixel's samples are added in order, however they are split into dispatches.

#include "gi/path_tracer/path.glsl"
#include "gi/path_tracer/accumulator.glsl"

JOINS_USERS_SHADERS
layout(local_size_x = TRACE_THREADS) in;

PARAMS {
    World world;
    TraceBatch batch;
    View view;
    Backdrop backdrop;
    TracedFog fog;
    INOUT(PixelSums) sums;
} params;

void main() {
    View view = params.view;
    uint group = batch_group(params.batch, thread_index()), across = divide_up(view.size.x, 8);
    uvec2 pixel = 8 * uvec2(group % across, group / across) + uvec2(local_index() % 8, local_index() / 8);
    if (group == NONE || any(greaterThanEqual(pixel, view.size))) return;
    uint index = pixel.y * view.size.x + pixel.x;
    PixelSums sums = PixelSums(vec4(0.0), 0.0, vec3(0.0), vec3(0.0), 0.0, 0.0);
    if (params.batch.first_sample > 0) sums = params.sums.at[index];

    Random random = Random(params.batch.first_sample, hash(index + hash(params.batch.seed)));
    Path path;
    bool goes_on = false;
    do {
        if (!goes_on) {
            vec2 at = vec2(pixel) + draw(random, 0);
            vec3 start = unproject(view, at, 1.0);
            // Half a pixel, as the samples spread over the rest.
            float spread = view.parallel == vec3(0.0) ? 0.5 / view.focal_length : 0.0;
            path = camera_path(random, start + (view.eye - params.world.view.eye), line_of_sight(view, at), 0.5 * pixel_size(view, start), spread);
        }
        goes_on = advance(params.world, params.backdrop, params.fog, view.eye - params.world.view.eye, path);
        if (!goes_on) {
            vec3 light = finite(path.light), normal = path.normal == vec3(0.0) ? -path.direction : path.normal;
            sums = PixelSums(sums.color + vec4(light, path.alpha), sums.square + luminance(light) * luminance(light), sums.albedo + finite(path.albedo),
                sums.normal + normal, sums.distance + path.distance, sums.count + 1.0);
            random.index++;
        }
    } while (random.index < params.batch.first_sample + params.batch.samples);
    params.sums.at[index] = sums;
}
