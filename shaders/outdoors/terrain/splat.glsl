// Splat maps. A point has the numbers of four layers in one word, and their weights in the next. Each mip level has every
// other point of the one before.

#include "common/bindings.glsl"

uvec2 splat_level_size(uvec2 size, uint level) {
    return (size + (1u << level) - 2 >> level) + 1;
}

uvec2 load_splat(IN(uint) geometry, uint first, uvec2 size, uvec2 point) {
    point = min(point, size - 1);
    uint word = first + 2 * (point.y * size.x + point.x);
    return uvec2(geometry.at[word], geometry.at[word + 1]);
}

uvec4 bytes_of(uint word) {
    return uvec4(word) >> uvec4(0, 8, 16, 24) & 255;
}

// One more than the highest that a point has of the layers below `end`; or zero.
uint highest_layer(uvec2 point, uint end) {
    uvec4 layers = bytes_of(point.x), own = (layers + 1) * uvec4(lessThan(layers, uvec4(end))) * min(bytes_of(point.y), 1);
    return max(max(own.x, own.y), max(own.z, own.w));
}

float layer_weight(uvec2 point, uint layer) {
    return dot(unpackUnorm4x8(point.y), vec4(equal(bytes_of(point.x), uvec4(layer))));
}
