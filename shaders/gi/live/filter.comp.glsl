#version 460
// One pass of an à-trous filter over the sites: Dammertz and others, "Edge-Avoiding À-Trous Wavelet Transform", 2010.

#include "gi/live/sites.glsl"

layout(local_size_x = 8, local_size_y = 8) in;

PARAMS {
    View view;
    Sites sites;
    Storage far;
    // Only the first pass filters this. The last puts all the light here.
    Storage near;
    Storage tilt;
    uvec2 size;
    uint spacing;
    uint step;
    uint is_last;
} params;

void main() {
    uvec2 site = thread_pixel();
    if (any(greaterThanEqual(site, params.size))) return;
    vec4 place = fetch(params.sites.places, site, 0);
    if (place.w < 0.0) return;
    vec3 normal = coded_normal(place.w);
    float reach = float(params.spacing * params.step) * pixel_size(params.view, place.xyz), total = 0.0;
    vec4 far = vec4(0.0), near = vec4(0.0), tilt = vec4(0.0);
    uint tap = 0;
    do {
        ivec2 offset = ivec2(tap % 3, tap / 3) - 1;
        uvec2 other = uvec2(ivec2(site) + offset * int(params.step));
        if (all(lessThan(other, params.size))) {
            float weight = site_weight(fetch(params.sites.places, other, 0), place.xyz, normal, reach) * (offset.x == 0 ? 1.0 : 0.7) * (offset.y == 0 ? 1.0 : 0.7);
            if (weight > 0.0) {
                far += fetch(params.sites.far, other, 0) * weight;
                tilt += fetch(params.sites.tilt, other, 0) * weight;
                if (params.step == 1) near += fetch(params.sites.near, other, 0) * weight;
                total += weight;
            }
        }
    } while (++tap < 9);
    near = params.step == 1 ? near / total : fetch(params.sites.near, site, 0);
    far /= total;
    tilt /= total;
    if (params.is_last != 0) {
        near.rgb += far.rgb * ((1.0 - near.a) / max(far.a, 1e-3));
        // As a share of the light at the site's own normal.
        tilt.xyz /= max(dot(tilt, vec4(normal, 1.0)), max(0.5 * length(tilt.xyz), 1e-6));
        tilt.w = 1.0 - dot(tilt.xyz, normal);
    }
    store(params.far, site, far);
    store(params.near, site, near);
    store(params.tilt, site, tilt);
}
