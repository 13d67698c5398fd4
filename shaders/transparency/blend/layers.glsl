// OIT, order-independent transparency, by a k-buffer: Bavoil and others, "Multi-Fragment Effects on the GPU using the
// k-Buffer", 2007, filled by the 32-bit atomics of Liu and others, "FreePipe", 2010.
//
// One pass finds the depths of each pixel's nearest blended triangles. A second shades every fragment: it stores those,
// and blends the rest, the tail, in the order of drawing. The stored layers are then laid over that. Neither what is
// stored nor what is in the tail depends on the order in which threads run.

#include "common/flags.glsl"
#include "common/view.glsl"

// There are blended meshes, and not only quads.
SWITCH(HAS_LAYERS);

// Those that are stored. A pixel has a key for each and for the one behind them, nearest first. It is the bits of a
// depth, or zero; and its lowest is set once the layer has been stored.
EXPORT uint BLEND_LAYERS = 3u;

// What has less alpha is not worth a layer. The two passes work alpha out in different ways, so only what has twice
// this claims one.
const float LEAST_LAYER_ALPHA = 0.002;

uint first_layer_key(View view, uvec2 pixel) {
    return (pixel.y * view.size.x + pixel.x) * (BLEND_LAYERS + 1);
}

uint layer_key(float depth) {
    return floatBitsToUint(depth) & ~1u;
}

// Surfaces whose keys differ by no more lie in one plane, and rounding alone would order them.
uint coplanar_keys(View view) {
    return view.parallel == vec3(0.0) ? 512 : 16;
}

struct PixelLayers {
    uint keys[BLEND_LAYERS];
    // From the first that shares its plane with the next, all are left to the tail, so the order of drawing decides.
    uint count;
    // The key of the last that counts; or NONE.
    uint furthest;
};

PixelLayers layers_at(IN(uint) keys, View view, uvec2 pixel) {
    PixelLayers it;
    it.count = 0;
    it.furthest = NONE;
    uint first = first_layer_key(view, pixel), next = keys.at[first];
    [[unroll]] for (uint layer = 0; layer < BLEND_LAYERS; layer++) {
        it.keys[layer] = next;
        next = keys.at[first + layer + 1];
        if (it.count == layer && (it.keys[layer] & ~1u) - (next & ~1u) > coplanar_keys(view)) {
            it.count++;
            it.furthest = it.keys[layer] & ~1u;
        }
    }
    return it;
}

// The premultiplied colour of all the stored layers whose keys are at least `key`.
vec4 layers_before(PixelLayers it, Texture colors[BLEND_LAYERS], uvec2 pixel, uint key) {
    vec4 sum = vec4(0.0);
    [[unroll]] for (uint layer = 0; layer < BLEND_LAYERS; layer++) {
        if (layer < it.count && it.keys[layer] % 2 == 1 && it.keys[layer] >= key) sum += fetch(colors[layer], pixel, 0) * (1.0 - sum.a);
    }
    return sum;
}
