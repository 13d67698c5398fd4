#version 460
// The last pass: tone maps, and encodes for the target.

#include "post/tone.glsl"

// The target takes sRGB codes; or it encodes them itself; or it takes radiance, which is not tone mapped.
EXPORT uint OUTPUT_CODES = 0u;
EXPORT uint OUTPUT_SRGB_TARGET = 1u;
EXPORT uint OUTPUT_RADIANCE = 2u;

PARAMS {
    Texture color;
    uint tone;
    uint encoding;
    // Set for a picture, whose alpha is straight. A window shows premultiplied colour, as if over black.
    uint straight;
} params;

#ifdef VERTEX
void main() {
    gl_Position = vec4(vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1) * 4.0 - 1.0, 0.0, 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) out vec4 result;

vec3 to_srgb(vec3 linear) {
    return mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, lessThanEqual(linear, vec3(0.0031308)));
}

// Under half a code either way: it breaks up bands, and leaves exact codes such as black alone.
// Jimenez's interleaved gradient noise, 2014.
float dither() {
    return (fract(52.9829189 * fract(dot(gl_FragCoord.xy, vec2(0.06711056, 0.00583715)))) - 0.5) * (0.9 / 255.0);
}

void main() {
    result = fetch(params.color, uvec2(gl_FragCoord.xy), 0);
    if (params.straight != 0 && result.a > 0.0) result.rgb /= result.a;
    if (params.encoding == OUTPUT_RADIANCE) return;
    result.rgb = tone_map(result.rgb, params.tone);
    if (params.encoding == OUTPUT_CODES) result.rgb = to_srgb(result.rgb) + (params.tone == TONE_NONE ? 0.0 : dither());
}
#endif
