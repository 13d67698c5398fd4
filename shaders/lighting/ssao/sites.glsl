// The pixels at which occlusion is searched for: all of them, or with a `shift` of 1, one in each block of 2x2.

#include "common/view.glsl"

uvec2 site_count(View view, uint shift) {
    return view.size + shift >> shift;
}

// Neighbouring blocks take different pixels, so that no thin line is missed all along.
uvec2 site_pixel(View view, uvec2 site, uint shift) {
    return min((site << shift) + (site.yx & shift), view.size - 1);
}
