// Rough reflections. A lobe that is too wide for one ray a pixel is gathered at sites, as diffuse light is.

// Between these, a pixel's own ray gives way to the sites.
const float SMOOTHEST_GATHERED = 0.18, ROUGHEST_TRACED = 0.35;

// `mirrored` has the share of its surroundings that a pixel reflects, and its roughness. The faint, wide lobe of a matt surface
// is left to its diffuse light.
bool is_gathered(vec4 mirrored) {
    return mirrored.a > SMOOTHEST_GATHERED && max(mirrored.r, max(mirrored.g, mirrored.b)) > (mirrored.a < 0.6 ? 0.0 : 0.1);
}
