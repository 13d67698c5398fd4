// What the two phases of culling share: an instance's box in clip space, and its sort key.

#include "scene/records.glsl"

// An instance's history. The early phase reads the first three, and leaves OUTSIDE or one of the last two.
const uint OUTSIDE = 0, HIDDEN = 1, SEEN = 2, PUT_OFF = 3, DRAWN = 4;

// How triangles are rasterised. Each state is one indirect draw.
EXPORT uint STATE_FRONTS = 0u;
EXPORT uint STATE_MIRRORED = 1u;
EXPORT uint STATE_BOTH_SIDES = 2u;
EXPORT uint STATES = 3u;

// Projection is linear before the divide, so the corners are exactly centre ± x ± y ± z.
struct ClipBox {
    vec4 centre;
    vec4 x;
    vec4 y;
    vec4 z;
};

ClipBox clip_box(Tables scene, View view, uint slot, uint mesh) {
    Placement placement = scene.placements.at[slot];
    vec3 half_size = scene.meshes.at[mesh].half_size;
    vec3 centre = to_relative(placement, view.eye, scene.meshes.at[mesh].centre);
    mat3x4 spans = mat3x4(view.clip_from_relative) * axes(placement);
    return ClipBox(view.clip_from_relative * vec4(centre, 1.0), spans[0] * half_size.x, spans[1] * half_size.y, spans[2] * half_size.z);
}

// How far the box reaches from its centre along a clip-space plane's normal.
float reach(ClipBox box, vec4 plane) {
    return abs(dot(box.x, plane)) + abs(dot(box.y, plane)) + abs(dot(box.z, plane));
}

const vec4 NEAR_PLANE = vec4(0, 0, -1, 1);

// Instances with equal keys become one command.
uint draw_key(Tables scene, uint slot, uint mesh_slots) {
    Instance instance = scene.instances.at[slot];
    uint state = is_mirrored(scene.placements.at[slot]) ? STATE_MIRRORED : STATE_FRONTS;
    if ((scene.materials.at[instance.material].flags & DOUBLE_SIDED) != 0) state = STATE_BOTH_SIDES;
    return state * mesh_slots + instance.mesh;
}
