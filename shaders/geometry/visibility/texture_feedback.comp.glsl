#version 460
// Counts each material's pixels by the resolution that they need of its textures, for streaming.

#include "geometry/visibility/pixel.glsl"
#include "gpu_scene/streaming/requests.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    Drawn drawn;
    // TEXEL_BINS for each material.
    ATOMIC(uint) histogram;
    Texture visibility;
    Texture depth;
    // One pixel of each square of this side is looked at, and all in turn. It is a power of two.
    uint step;
    uint frame;
} params;

// The most by which a sampler filters anisotropically.
EXPORT uint MOST_ANISOTROPY = 8u;

void main() {
    // Each square starts its turns at random, or a thin line would go unseen for frames on end.
    uvec2 square = thread_pixel();
    uint place = 7 * params.frame + ((square.x * 0x9e3779b1u ^ square.y * 0x85ebca77u) * 0xc2b2ae3du >> 24);
    uvec2 pixel = square * params.step + (uvec2(place, place >> findMSB(params.step)) & params.step - 1);
    GpuSceneBuffers scene = params.drawn.scene;
    View view = params.drawn.view;
    if (any(greaterThanEqual(pixel, view.size))) return;
    uvec2 visible = fetch_uint(params.visibility, pixel).xy;
    if (visible.x == 0) return;
    uint slot = visible.x - 1;
    if (kind_of(scene, scene.instances.at[slot]) != 0 || scene.materials.at[scene.instances.at[slot].material].map_mask == 0) return;
    vec2 centre = vec2(pixel) + 0.5;
    float depth = fetch(params.depth, pixel, 0).x;
    Hit hit = find_hit(params.drawn, slot, visible.y, unproject(view, centre, depth));
    mat2 gradients = uv_gradients(hit, hit.corners.uvs, footprint_at(view, hit, centre, depth));
    vec2 lengths = vec2(length(gradients[0]), length(gradients[1]));
    float width = max(min(lengths.x, lengths.y), max(lengths.x, lengths.y) / float(MOST_ANISOTROPY));
    uint bin = uint(clamp(ceil(-log2(max(width, 1e-9))), 0.0, float(TEXEL_BINS - 1)));
    atomicAdd(params.histogram.at[hit.instance.material * TEXEL_BINS + bin], params.step * params.step);
}
