// What a pixel's mirror ray meets takes the place of what shading reflected. The program defines `off_screen`.

#include "lighting/ssr/screen.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

struct Reflections {
    View view;
    Screen screen;
    Texture mirrored;
    Texture reflected;
    Storage color;
};

// The exposed radiance along a ray that the screen has not answered in full, and how far it counts.
vec4 off_screen(uvec2 pixel, vec3 position, vec3 normal, vec3 direction, float roughness);

// Rays fade out up to the `roughest`. `wide` stands in for them, premultiplied by how far it counts.
void reflect_pixel(Reflections it, float roughest, vec4 wide) {
    uvec2 pixel = thread_pixel();
    View view = it.view;
    if (any(greaterThanEqual(pixel, view.size))) return;
    vec4 color = fetch(it.screen.under, pixel, 0), mirrored = fetch(it.mirrored, pixel, 0);
    vec4 found = vec4(0.0);
    if (mirrored.a < roughest && mirrored.rgb != vec3(0.0)) {
        vec3 position = unproject(view, vec2(pixel) + 0.5, fetch(it.screen.depth, pixel, 0).x);
        vec3 normal = fetch_normal(it.screen.normals, pixel), to_eye = direction_to_eye(view, position);
        float roughness = max(mirrored.a, 0.045), lift = 0.75 * pixel_size(view, position);
        // Where frames are averaged, each takes another facet, which also softens the edges of what is found.
        vec3 facet = normal;
        if (view.jitter != vec2(0.0)) {
            vec2 chance = fract(vec2(gradient_noise(vec2(pixel)), gradient_noise(vec2(pixel.yx) + 17.0)) + view.jitter);
            vec3 right = safe_normalize(cross(normal, abs(normal.x) < 0.6 ? vec3(1, 0, 0) : vec3(0, 1, 0)));
            vec2 slope = min(roughness * roughness, 0.05) * sqrt(chance.x) * vec2(cos(2.0 * PI * chance.y), sin(2.0 * PI * chance.y));
            facet = safe_normalize(normal + mat2x3(right, cross(normal, right)) * slope);
        }
        vec3 direction = reflect(-to_eye, facet);
        vec4 ray_hit = trace(view, it.screen, position + normal * lift, direction, roughness);
        found = vec4(ray_hit.rgb, 1.0) * (ray_hit.a * min((roughest - roughness) * 5.0, 1.0));
        if (found.a < 1.0) {
            vec4 beyond = off_screen(pixel, position, normal, direction, roughness);
            found += vec4(beyond.rgb, 1.0) * (beyond.a * (1.0 - found.a));
        }
    }
    found += wide * (1.0 - found.a);
    if (found.a > 0.0) color.rgb = storable(color.rgb + mirrored.rgb * found.rgb - found.a * fetch(it.reflected, pixel, 0).rgb);
    store(it.color, pixel, color);
}
