// The texels of a cube. Threads lie in a grid one face wide and six high.

#include "common/bindings.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

// A thread may lie outside a small level. What it stores is dropped.
ivec3 own_texel(uint size) {
    return ivec3(gl_GlobalInvocationID.x, gl_GlobalInvocationID.y % size, gl_GlobalInvocationID.y / size);
}

// The point on the cube from -1 to 1. `at` is in texels from the face's corner.
vec3 on_cube(int face, vec2 at, uint size) {
    vec2 st = at * (2.0 / float(size)) - 1.0;
    float side = (face & 1) == 0 ? 1.0 : -1.0;
    return face < 2 ? vec3(side, -st.y, -st.x * side) : face < 4 ? vec3(st.x, side, st.y * side) : vec3(st.x * side, -st.y, side);
}

// In proportion to the solid angle of a texel there.
float solid_angle(vec3 point) {
    float inverse_distance = inversesqrt(dot(point, point));
    return inverse_distance * inverse_distance * inverse_distance;
}

// Smith's share of the facets that light from this height reaches.
float unmasked(float cosine, float alpha_squared) {
    return 2.0 * cosine / (cosine + sqrt(mix(cosine * cosine, 1.0, alpha_squared)));
}

vec3 fetch_face(Texture level, ivec3 texel) {
    return texelFetch(array_textures[level.index], texel, 0).rgb;
}

void store_face(Storage level, ivec3 texel, vec3 radiance) {
    imageStore(array_storages[level.index], texel, vec4(storable(radiance), 1.0));
}
