// Live GI, as shading takes it. See `src/render/gi/live`.

#include "common/flags.glsl"
#include "shading/surface.glsl"

SWITCH(HAS_LIVE_GI);

// Exposed irradiance over pi. Both are stand-ins unless the view has live GI.
struct LiveLight {
    // Of each pixel's opaque surface.
    Texture opaque;
    // Its mean over each part of the picture.
    Texture ambient;
    vec2 pixel_share;
    float inverse_exposure;
    uint sampler_index;
};

// It takes the place of all that was baked, and of a terrain's own shading of the sky.
void take_live_light(LiveLight live, uvec2 pixel, bool is_opaque, inout Surface surface) {
    if (!HAS_LIVE_GI) return;
    vec3 light = is_opaque ? fetch(live.opaque, pixel, 0).rgb : sample_flat(live.ambient.index, live.sampler_index, (vec2(pixel) + 0.5) * live.pixel_share, 0.0).rgb;
    surface.baked = vec4(light * live.inverse_exposure, 1.0);
    surface.baked_direct = 0.0;
    if (USES(surface.flags, TERRAIN)) surface.occlusion = 1.0;
}
