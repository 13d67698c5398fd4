// The G-buffer's normals: octahedral, in two half floats.

#include "common/bindings.glsl"

// Zero, which the background has, lies outside the square.
vec4 encode_normal(vec3 normal) {
    return vec4(normal == vec3(0.0) ? vec2(2.0) : to_octahedron(normal.xzy), 0.0, 0.0);
}

vec3 decode_normal(vec4 texel) {
    return texel.x > 1.5 ? vec3(0.0) : from_octahedron(texel.xy).xzy;
}

vec3 fetch_normal(Texture normals, uvec2 pixel) {
    return decode_normal(fetch(normals, pixel, 0));
}
