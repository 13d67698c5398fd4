#version 460
// Keys the quads that reach into the frustum by depth, after the instances.

#include "geometry/cull/group.glsl"
#include "transparency/blend/order.glsl"
#include "vfx/particle/records.glsl"

layout(local_size_x = 64) in;

PARAMS {
    Quads quads;
    View view;
    OUT(uvec2) keys;
    // For each run of them, as for an instance group.
    OUT(uint) keyed;
    uint first_key;
    uint count;
} params;

void main() {
    uint number = thread_index();
    if (number >= params.count) return;
    Quad it = quad_at(params.quads, params.view, number);
    vec4 centre = params.view.clip_from_relative * vec4(it.centre, 1.0);
    vec4 reach = 0.5 * (abs(params.view.clip_from_relative * vec4(it.right, 0.0)) + abs(params.view.clip_from_relative * vec4(it.down, 0.0)));
    // NaN fails too.
    bool shows = all(lessThanEqual(abs(centre.xyz) - reach.xyz, vec3(centre.w + reach.w))) && reach.x * reach.y > 0.0 && it.color.a > 0.0;
    shows = shows && (it.layers & params.view.layers) != 0;
    params.keys.at[params.first_key + number] = uvec2(shows ? depth_key(centre) : NONE, QUAD + number);
    if (shows) params.keyed.at[(params.first_key + number) / INSTANCE_GROUP_SLOTS] = 1;
}
