// What a frame tells the CPU that it needed, for streaming. See `src/render/gpu_scene/streaming`.

#include "gpu_scene/tint.glsl"

// The first words hold the most meshlets that any list wanted, and the most of their triangles that any left to the rasteriser:
// for cameras, and then for shadow maps. A word for each page follows.
EXPORT uint PEAK_MESHLETS = 0u;
EXPORT uint PEAK_TRIANGLES = 1u;
EXPORT uint SHADOW_PEAKS = 2u;
EXPORT uint FIRST_REQUEST = 4u;
// A page's word has this bit if a shadow map asked for it, and another for how much it matters.
EXPORT uint FOR_SHADOWS = 1u;

// An instance takes the room of at least so many.
EXPORT uint LEAST_MESHLETS = 8u;

// A material's pixels are counted by how many texels across a unit of UV they need, in powers of two.
EXPORT uint TEXEL_BINS = 16u;

// A list of draws admits instances to be drawn as meshlets while it has room for the most that they may come to.
struct Paging {
    ATOMIC(uint) requests;
    ATOMIC(uint) admitted;
    uint capacity;
    uint is_full_grown;
    // The first of the words for its peaks.
    uint peaks;
    // Their keys start here, by state.
    uint first_key;
};

// `excess` is how many times the error that is allowed a picture has without it. A page that only may show, by the sphere of its
// group, matters less than any that does.
void request_page(ATOMIC(uint) requests, uint page, float excess, bool shows, uint asker) {
    // Two steps to each doubling.
    uint steps = floatBitsToUint(clamp(excess, 1.0, 1024.0)) - floatBitsToUint(1.0) >> 22;
    uint bits = (shows ? 2048u << steps : 2u << steps / 3) | asker;
    if ((requests.at[FIRST_REQUEST + page] & bits) != bits) atomicOr(requests.at[FIRST_REQUEST + page], bits);
}

// That which stands in for a level until its page is there: the next finer, which a receding instance had, or else a coarser.
uint resident_level(GpuSceneBuffers scene, uint level) {
    if (!SCENE_USES(PAGED) || scene.lods.at[level].indices != NONE) return level;
    // A mesh's first level has no error.
    if (scene.lods.at[level].error > 0.0 && scene.lods.at[level - 1].indices != NONE) return level - 1;
    do level++;
    while (scene.lods.at[level].indices == NONE);
    return level;
}

// No part of a whole level can be drawn without the rest, so it matters more than most groups of meshlets; and the more
// so, the further the next one strays past what is `allowed`, as that of a room may lack a wall.
void request_level(GpuSceneBuffers scene, ATOMIC(uint) requests, uint level, float allowed, uint asker) {
    if (!SCENE_USES(PAGED) || scene.lods.at[level].page == NONE) return;
    float excess = clamp(scene.lods.at[level + 1].error / max(allowed, 1e-30), 4.0, 256.0);
    request_page(requests, scene.lods.at[level].page, excess, true, asker);
    // Until it is there, and in case it never fits, one of a quarter of its size matters far more. The last has no page.
    if (scene.lods.at[level].indices != NONE || scene.lods.at[level + 1].page == NONE) return;
    request_page(requests, scene.lods.at[scene.lods.at[level + 2].page == NONE ? level + 1 : level + 2].page, max(4.0 * excess, 64.0), true, asker);
}

// Whether an instance that wants a level is drawn as meshlets instead. If not, this asks for the level.
bool claim_detail(GpuSceneBuffers scene, Paging paging, Instance instance, uint level, float allowed, uint asker) {
    uint meshlets = scene.lods.at[level].meshlets;
    bool suits = meshlets != 0 && paging.capacity != 0 && !is_transparent(scene, instance);
    if (suits && !LOADS_AND_USES(scene.materials.at[instance.material].flags, VERTEX_LIT)) {
        meshlets = max(meshlets, LEAST_MESHLETS);
        if (atomicAdd(paging.admitted.at[0], meshlets) + meshlets <= paging.capacity) return true;
        // The CPU will make room.
        if (paging.is_full_grown == 0) return false;
    }
    request_level(scene, paging.requests, level, allowed, asker);
    return false;
}
