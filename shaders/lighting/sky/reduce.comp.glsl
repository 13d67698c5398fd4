#version 460
// One mip level of a cube. Texels count by their solid angle, so that no energy is lost.

#include "lighting/sky/cube.glsl"

PARAMS {
    Texture below;
    Storage level;
    uint size;
} params;

void main() {
    ivec3 texel = own_texel(params.size);
    if (texel.x >= params.size || texel.z >= 6) return;
    vec4 sum = vec4(0.0);
    for (int corner = 0; corner < 4; corner++) {
        ivec2 from = texel.xy * 2 + ivec2(corner & 1, corner >> 1);
        sum += vec4(fetch_face(params.below, ivec3(from, texel.z)), 1.0) * solid_angle(on_cube(texel.z, vec2(from) + 0.5, params.size * 2));
    }
    store_face(params.level, texel, sum.rgb / sum.a);
}
