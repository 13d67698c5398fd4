#version 460
// Colours opaque surfaces by their normal, their level of detail or their cascade.

#include "common/normals.glsl"
#include "geometry/cull/instance.glsl"
#include "lighting/shadow/lookup.glsl"
#include "geometry/visibility/pixel.glsl"

EXPORT uint SHOW_NORMALS = 0u;
EXPORT uint SHOW_LEVELS = 1u;
EXPORT uint SHOW_CASCADES = 2u;

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    ShadowMaps shadows;
    Drawn drawn;
    Texture visibility;
    Texture depth;
    Texture normals;
    // The first map of a sun, or NONE.
    uint cascades;
    uint shown;
    Storage color;
} params;

const vec3 STEPS[] = { vec3(1.0, 0.1, 0.1), vec3(1.0, 0.8, 0.05), vec3(0.1, 0.9, 0.1), vec3(0.05, 0.8, 1.0), vec3(0.1, 0.15, 1.0), vec3(0.9, 0.1, 1.0) };

void main() {
    uvec2 pixel = thread_pixel();
    View view = params.drawn.view;
    if (any(greaterThanEqual(pixel, view.size))) return;
    uint slot = fetch_uint(params.visibility, pixel).x - 1;
    vec3 color = vec3(0.0), normal = fetch_normal(params.normals, pixel);
    if (slot != NONE) {
        vec3 position = unproject(view, vec2(pixel) + 0.5, fetch(params.depth, pixel, 0).x);
        Instance instance = params.drawn.scene.instances.at[slot];
        uint level = params.drawn.selected_lods.at[slot].level;
        // A meshlet shows the level that would be chosen where it is.
        if (fetch_uint(params.visibility, pixel).y >= IN_MESHLET && kind_of(params.drawn.scene, instance) == 0) {
            level = choose_level(params.drawn.scene, slot, instance, dot(view.tolerance, vec2(1.0, (view.clip_from_relative * vec4(position, 1.0)).w)));
        }
        uint step = level - params.drawn.scene.meshes.at[instance.mesh].lods;
        color = params.shown == SHOW_LEVELS ? STEPS[min(step, 5)] : vec3(0.5);
        uint map = params.cascades;
        bool is_within = false;
        if (params.shown == SHOW_CASCADES && map != NONE) do {
            vec4 sphere = params.shadows.maps.at[map].sphere;
            is_within = distance(position + (view.eye - params.shadows.maps.at[map].origin), sphere.xyz) < sphere.w;
            if (is_within) color = STEPS[(map - params.cascades) % 6];
        } while (params.shadows.maps.at[map++].has_next != 0 && !is_within);
        color *= 0.15 + 0.85 * abs(dot(normal, direction_to_eye(view, position)));
        if (params.shown == SHOW_NORMALS) color = pow(max(normal * 0.5 + 0.5, 0.0), vec3(2.2));
    }
    store(params.color, pixel, vec4(color, 1.0));
}
