// The list of all that is blended, furthest first. Where users' shaders need draws of their own, it is cut into slices
// of depth, and each slice is drawn class by class. A key is then a state: the slice times the classes, plus the class.
// All quads are of the first class, whose program has all their shaders in it, so their order is exact.
//
// A value is an instance's slot, or `QUAD` plus a quad's number.

#include "common/bindings.glsl"

EXPORT uint DEPTH_KEY_BITS = 30u;
// One command draws at most this many.
EXPORT uint QUADS_AT_ONCE = 4096u;

// These also mark the first instance of a command. After `QUAD` the vertices count through the list. After `TWO_SIDES`,
// instance 2n is the backs of the nth and 2n + 1 its fronts. Otherwise instance n is the nth.
const uint QUAD = 1u << 30, TWO_SIDES = 1u << 29;

// Positive floats sort as their bits do.
uint depth_key(vec4 clip) {
    return floatBitsToUint(clip.w > 0.0 ? clamp(clip.z / clip.w, 1e-30, 1.0) : 1.0) & (1u << DEPTH_KEY_BITS) - 1;
}
