#version 460
// SSR: screen-space reflections. What the mirror ray meets takes the place of what shading reflected.

#include "lighting/ssr/screen.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    View view;
    Screen screen;
    Texture mirrored;
    Texture reflected;
    Storage color;
} params;

// It fades out up to this roughness.
const float ROUGHEST = 0.6;

void main() {
    uvec2 pixel = thread_pixel();
    View view = params.view;
    if (any(greaterThanEqual(pixel, view.size))) return;
    vec4 color = fetch(params.screen.under, pixel, 0), mirrored = fetch(params.mirrored, pixel, 0);
    if (mirrored.a < ROUGHEST && mirrored.rgb != vec3(0.0)) {
        vec3 position = unproject(view, vec2(pixel) + 0.5, fetch(params.screen.depth, pixel, 0).x);
        vec3 normal = fetch_normal(params.screen.normals, pixel), to_eye = direction_to_eye(view, position);
        float roughness = max(mirrored.a, 0.045), lift = 0.75 * pixel_size(view, position);
        // Where frames are averaged, each takes another facet, which also softens the edges of what is found.
        vec3 facet = normal;
        if (view.jitter != vec2(0.0)) {
            vec2 chance = fract(vec2(gradient_noise(vec2(pixel)), gradient_noise(vec2(pixel.yx) + 17.0)) + view.jitter);
            vec3 right = safe_normalize(cross(normal, abs(normal.x) < 0.6 ? vec3(1, 0, 0) : vec3(0, 1, 0)));
            vec2 slope = min(roughness * roughness, 0.05) * sqrt(chance.x) * vec2(cos(2.0 * PI * chance.y), sin(2.0 * PI * chance.y));
            facet = safe_normalize(normal + mat2x3(right, cross(normal, right)) * slope);
        }
        vec4 ray_hit = trace(view, params.screen, position + normal * lift, reflect(-to_eye, facet), roughness);
        float fraction = ray_hit.a * min((ROUGHEST - roughness) * 5.0, 1.0);
        color.rgb = storable(color.rgb + fraction * (mirrored.rgb * ray_hit.rgb - fetch(params.reflected, pixel, 0).rgb));
    }
    store(params.color, pixel, color);
}
