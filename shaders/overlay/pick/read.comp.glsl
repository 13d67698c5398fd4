#version 460
// Finds the surface at each pixel that was asked about, if that lies in this view.

#include "geometry/visibility/pixel.glsl"

struct Answer {
    // One more than the instance's; zero for the background.
    uint slot;
    vec3 point;
    vec3 normal;
    float distance;
};
BUFFERS(Answer);

layout(local_size_x = 64) in;

FOR_EACH_USERS_SHADER(ROLE_DISPLACED)

PARAMS {
    Drawn drawn;
    // In the target.
    IN(vec2) pixels;
    INOUT(Answer) answers;
    Texture visibility;
    Texture depth;
    // Of glass and blended surfaces.
    Texture clear_visibility;
    Texture clear_depth;
    uvec2 corner;
    uvec2 size;
    // Whether its background hides the views under it.
    uint covers;
    uint count;
    uint material_class;
} params;

void main() {
    uint index = thread_index();
    if (index >= params.count) return;
    View view = params.drawn.view;
    vec2 fraction = (params.pixels.at[index] - vec2(params.corner)) / vec2(params.size);
    if (!(all(greaterThanEqual(fraction, vec2(0.0))) && all(lessThan(fraction, vec2(1.0))))) return;
    uvec2 pixel = min(uvec2(fraction * vec2(view.size)), view.size - 1);
    uvec2 visible = fetch_uint(params.clear_visibility, pixel).xy;
    float depth = fetch(params.clear_depth, pixel, 0).x, opaque = fetch(params.depth, pixel, 0).x;
    if (visible.x == 0 || depth < opaque) {
        visible = fetch_uint(params.visibility, pixel).xy;
        depth = opaque;
    }
    if (material_class_of(params.drawn.scene, visible.x, OWN_ROLES) != params.material_class) return;
    if (visible.x != 0) {
        Surface it = surface_at(params.drawn, visible.x - 1, visible.y, vec2(pixel) + 0.5, depth, 0);
        vec3 normal = dot(it.face, it.to_eye) < 0.0 ? -it.face : it.face;
        params.answers.at[index] = Answer(visible.x, it.position + view.eye, normal, length(it.position));
    } else if (params.covers != 0) {
        params.answers.at[index].slot = 0;
    }
}
