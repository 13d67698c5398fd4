// The four samples of a pixel in a multisampled visibility buffer.

#include "common/bindings.glsl"

// Vulkan's standard places, whose mean is the pixel's centre.
const vec2 SAMPLE_PLACES[4] = { vec2(0.375, 0.125), vec2(0.875, 0.375), vec2(0.125, 0.625), vec2(0.625, 0.875) };

// Those that show one triangle, or the background.
struct Coverage {
    uvec2 visible;
    uint samples;
    // Their mean place within the pixel, and their mean depth, which is the triangle's there.
    vec2 centre;
    float depth;
};

float fetch_depth(Texture depth, uvec2 pixel, uint index) {
    return texelFetch(sampled_textures[depth.index], ivec2(pixel), int(index)).x;
}

uvec2 fetch_visible(Texture visibility, uvec2 pixel, uint index) {
    return texelFetch(sampled_uint_textures[visibility.index], ivec2(pixel), int(index)).xy;
}

// That which includes the sample `first`.
Coverage coverage(Texture visibility, Texture depth, uvec2 pixel, uint first) {
    Coverage it = Coverage(fetch_visible(visibility, pixel, first), 0, vec2(0.0), 0.0);
    for (uint index = 0; index < 4; index++) {
        if (fetch_visible(visibility, pixel, index) != it.visible) continue;
        it.samples |= 1u << index;
        it.centre += SAMPLE_PLACES[index];
        it.depth += fetch_depth(depth, pixel, index);
    }
    it.centre /= float(bitCount(it.samples));
    it.depth /= float(bitCount(it.samples));
    return it;
}

// What is worked out once a pixel holds for its nearest sample. Of the 3×3 around, this is the pixel where that is closest to a depth.
uvec2 pixel_at_depth(Texture depths, uvec2 size, uvec2 pixel, float depth) {
    uvec2 best = pixel;
    float least = 1e30;
    // Its own comes first, and will do if it is within a hundredth.
    [[dont_unroll]] for (uint tap = 4; tap < 13 && least > 0.01 * depth; tap++) {
        uvec2 other = min(max(pixel + uvec2(tap % 3, tap / 3 % 3), 1) - 1, size - 1);
        float nearest = max(max(fetch_depth(depths, other, 0), fetch_depth(depths, other, 1)), max(fetch_depth(depths, other, 2), fetch_depth(depths, other, 3)));
        if (abs(nearest - depth) < least && nearest > 0.0) {
            least = abs(nearest - depth);
            best = other;
        }
    }
    return best;
}
