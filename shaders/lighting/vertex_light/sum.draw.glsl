#version 460
// Sums the lights at each vertex, and spreads that over the pixels that its triangles won.

#include "shading/shade.glsl"
#include "geometry/visibility/pixel.glsl"

TARGET(R16G16B16A16_SFLOAT, NONE, 1, Nearest)
FOR_EACH_USERS_SHADER(ROLE_VERTEX_LIT)

PARAMS {
    Drawn drawn;
    IN(uvec2) sorted;
    Lighting lighting;
    // Every light of the scene, and for each whether culling kept it.
    IN(Light) lights;
    IN(uvec2) light_keys;
    uint light_slots;
    Texture visibility;
} params;

#ifdef VERTEX
// It must cover the very pixels that the visibility buffer gave it.
invariant gl_Position;
layout(location = 0) flat out uvec2 ids;
// Irradiance over pi, on the front and on the back; and the share of the sky's that probes stand in for.
layout(location = 1) out mat2x4 sums;

void add(Surface at, VisibleLight light) {
    vec3 to_light;
    float share = falloff(light, at.position, to_light);
    // Without normals, a mesh faces every light.
    if (at.normal == vec3(0.0)) at.normal = to_light;
    bool behind = dot(at.normal, to_light) < 0.0;
    if (behind && !USES(at.flags, DOUBLE_SIDED)) return;
    at.normal = at.face = behind ? -at.normal : at.normal;
    if (!may_reach(light, at)) return;
    vec3 received = light.intensity * (arriving(at, params.lighting.shadows, light, to_light) * (share * dot(at.normal, to_light) / PI));
    sums += outerProduct(vec4(received, 0.0), vec2(!behind, behind));
}

void main() {
    GpuSceneBuffers scene = params.drawn.scene;
    View view = params.drawn.view;
    uint slot = params.sorted.at[gl_InstanceIndex].y;
    ids = uvec2(slot + 1, gl_VertexIndex);
    gl_Position = place_vertex(scene, view, slot, gl_VertexIndex);

    Instance instance = scene.instances.at[slot];
    InstanceTransform transform = scene.transforms.at[slot];
    uint vertex = scene.geometry.at[gl_VertexIndex] - scene.meshes.at[instance.mesh].first_vertex, normals = scene.meshes.at[instance.mesh].normals;
    Surface at;
    at.position = to_relative(transform, view.eye, vertex_position(scene, view, slot, instance, vertex));
    at.normal = normals == NONE ? vec3(0.0) : safe_normalize(cofactors(axes(transform)) * unpack_direction(scene.geometry.at[attribute_word(scene.meshes.at[instance.mesh], normals, 1, vertex)]));
    if (is_mirrored(transform)) at.normal = -at.normal;
    at.bulge = 0.0;
    at.layers = instance.layers;
    at.flags = instance.flags | scene.materials.at[instance.material].flags;

    // A vertex in view uses the block that a pixel there would. Any other uses every light.
    vec4 clip = gl_Position;
    bool in_view = all(lessThan(abs(clip.xy), clip.ww)) && clip.z >= 0.0 && clip.z <= clip.w;
    LightBins bins = params.lighting.bins;
    if (!in_view) bins.grid.tiles.x = 0;
    LightWalk walk = walk_lights(bins, Tile(min(uvec2(max(clip.xy / clip.w * 0.5 + 0.5, 0.0) * vec2(view.size)), view.size - 1) / TILE_SIZE, true));
    sums = mat2x4(0.0);
    for (uint side = 0; HAS_LIGHT_PROBES && !HAS_LIVE_GI && side < (USES(at.flags, DOUBLE_SIDED) ? 2 : 1); side++) {
        vec3 normal = side == 0 ? at.normal : -at.normal;
        sums += outerProduct(baked_light(params.lighting.probes, at.position, normal, normal, at.layers) * vec4(vec3(view.exposure), 1.0), vec2(1 - side, side));
    }
    FOR_EACH_LIGHT(walk, index, add(at, params.lighting.lights.at[index]);)
    for (uint index = 0; !in_view && index < params.light_slots; index++) {
        Light light = params.lights.at[IN_RANGE(index, params.light_slots)];
        if (light.range > 0.0 && params.light_keys.at[IN_RANGE(index, params.light_slots)].x == NONE) add(at, accumulate(light, ShadowedLight(index, NONE, 0.0), view.eye, view.exposure));
    }
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uvec2 ids;
layout(location = 1) in mat2x4 sums;
layout(location = 0) out vec4 result;

void main() {
    if (fetch_uint(params.visibility, whole(gl_FragCoord.xy)).xy != ids) discard;
    vec4 sum = gl_FrontFacing != is_mirrored(params.drawn.scene.transforms.at[ids.x - 1]) ? sums[0] : sums[1];
    result = vec4(storable(sum.rgb), sum.a);
}
#endif
