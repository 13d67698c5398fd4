// Live GI, as shading takes it. See `src/render/gi/live`.

#include "common/flags.glsl"
#include "shading/surface.glsl"

SWITCH(HAS_LIVE_GI);

// Exposed irradiance over pi. Both are stand-ins unless the view has live GI.
struct LiveLight {
    // Of each pixel's opaque surface.
    Texture opaque;
    // The slices of the translucency volume, one below another, and the size of each. Those that face away follow those that face the eye.
    Texture volume;
    uvec2 volume_size;
    vec2 pixel_share;
    float inverse_exposure;
    uint sampler_index;
};

EXPORT uint VOLUME_SLICES = 16u;

// In metres from the eye.
float slice_distance(float slice) {
    return 0.5 * exp2(slice / 1.5);
}

// `share` is the place in the picture, from 0 to 1.
vec4 volume_light(LiveLight live, vec2 share, float remoteness, bool faces_away) {
    float slice = clamp(1.5 * log2(2.0 * remoteness), 0.0, float(VOLUME_SLICES) - 1.001), edge = 0.5 / float(live.volume_size.y);
    vec2 uv = vec2(share.x, (floor(slice) + clamp(share.y, edge, 1.0 - edge)) / float(2 * VOLUME_SLICES) + (faces_away ? 0.5 : 0.0));
    vec4 nearer = sample_flat(live.volume.index, live.sampler_index, uv, 0.0);
    return mix(nearer, sample_flat(live.volume.index, live.sampler_index, uv + vec2(0.0, 0.5 / float(VOLUME_SLICES)), 0.0), fract(slice));
}

// It takes the place of all that was baked, and of a terrain's own shading of the sky.
void take_live_light(LiveLight live, uvec2 pixel, bool is_opaque, inout Surface surface) {
    if (!HAS_LIVE_GI) return;
    vec3 light = is_opaque ? fetch(live.opaque, pixel, 0).rgb : volume_light(live, (vec2(pixel) + 0.5) * live.pixel_share, length(surface.position), false).rgb;
    surface.baked = vec4(light * live.inverse_exposure, 1.0);
    surface.baked_direct = 0.0;
    if (USES(surface.flags, TERRAIN)) surface.occlusion = 1.0;
}
