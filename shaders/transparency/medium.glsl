// What lies between the eye and a transparent surface: fog, or water. The picture behind that surface has had its own
// already, so each layer is given only what lies before it, once.

#include "common/view.glsl"
#include "shading/fog.glsl"

SWITCH(HAS_WATER);

// What water leaves for each pixel. Without any, they are stand-ins.
struct Medium {
    // Of each water: its absorption, and the height of its surface above the eye.
    IN(vec4) waters;
    // The light that its surface and the fog before that add, and the share that they let through.
    Texture surface;
    // The light of endless depths; and one more than the water's number, negated if the eye is under it, or zero.
    Texture body;
    Texture surface_depth;
    uint unused;
};

Haze haze_at(Medium medium, Fog fog, View view, uvec2 pixel, float depth) {
    vec2 centre = vec2(pixel) + 0.5;
    vec3 position = unproject(view, centre, depth);
    Haze air = haze_before(fog, pixel, position, direction_to_eye(view, position));
    if (!HAS_WATER) return air;
    vec4 body = fetch(medium.body, pixel, 0);
    float surface_depth = fetch(medium.surface_depth, pixel, 0).x;
    bool is_eye_under = body.a < 0.0, is_beyond = depth < surface_depth;
    if (body.a == 0.0 || !is_eye_under && !is_beyond) return air;

    vec4 water = medium.waters.at[uint(abs(body.a)) - 1], surface = is_beyond ? fetch(medium.surface, pixel, 0) : vec4(0.0, 0.0, 0.0, 1.0);
    vec3 crossing = is_beyond ? unproject(view, centre, surface_depth) : position;
    // Light goes down to the point, and from there to the eye.
    float way = distance(crossing, is_eye_under ? unproject(view, centre, 1.0) : position) + (is_eye_under && is_beyond ? 0.0 : max(water.w - position.y, 0.0));
    vec3 through = exp(-water.rgb * way);
    return Haze(surface.rgb + body.rgb * (1.0 - through * (is_eye_under ? surface.a : 1.0)), through * surface.a);
}
