// One shadow map: a cascade of a sun, a spot's cone or a face of a point light. It is a square of the atlas, with
// reversed depth, and is kept up to date in pages.

#include "common/flags.glsl"

// Along a map's side, at most: one bit for each in a word.
EXPORT uint SHADOW_PAGES = 32u;
EXPORT uint LEAST_PAGE_SIZE = 16u;
// The texels at a map's edge that only the filter reaches.
EXPORT uint SHADOW_MARGIN = 6u;

// What lets light through is drawn into a translucent shadow map, of half the atlas's size. It has the optical depth of
// all that lies before the opaque casters, over this; and beside it their span: the nearest one's depth, and the inverted bits
// of the farthest one's, each with that caster's own mean code in the low byte.
SWITCH(HAS_TRANSLUCENT_SHADOWS);
const float MOST_OPTICAL_DEPTH = 5.0;
// From this alpha on, a blended surface is an opaque caster.
const float SOLID_ALPHA = 0.97;

struct ShadowMap {
    // From the world, less `origin`.
    mat4 to_clip;
    vec3 origin;
    // The sphere that it serves, relative to `origin`.
    vec4 sphere;
    // From the middle of an area light to the end of its longer axis. Zero for any other.
    vec3 source;
    // How many maps its light has; zero for a cascade.
    uint faces;
    // Of a cascade: whether its sun has a wider one, which is the next map.
    uint has_next;
    uint layers;
    // The metres that a texel covers where clip-space w is 1.
    float texel;
    uvec2 corner;
    uint size;

    // Where its still casters' depths start in the store, or NONE if they are not kept. They wrap round at `scroll`.
    uint store;
    uvec2 scroll;
    // The columns and the rows of pages that the store lacks.
    uvec2 lacking;
    // Whether it has moved in the atlas, so that no page there is right.
    uint shifted;
};
BUFFERS(ShadowMap);

uint page_size(uint size) {
    return max(size / SHADOW_PAGES, LEAST_PAGE_SIZE);
}

uint store_index(ShadowMap map, uvec2 texel) {
    uvec2 wrapped = texel + map.scroll & map.size - 1;
    return map.store + wrapped.y * map.size + wrapped.x;
}

// What a frame finds out about one map.
struct Damage {
    // For each row, the pages whose still casters have to be drawn again; and those that a moving caster has touched.
    // Once the frame is planned, the second has all the pages that are reset.
    uint still[SHADOW_PAGES];
    uint trodden[SHADOW_PAGES];
    // The columns and the rows that have any of the first kind, and whether there are any of the second.
    uvec2 extent;
    uint is_reset;
    uint is_counted;
};
BUFFERS(Damage);

// The corners of what a draw covers of a map, in its texels. For still casters that is the rectangle around the damaged pages.
vec4 drawn_area(IN(Damage) damage, uint map, uint size, bool is_still) {
    if (!is_still) return vec4(0, 0, size, size);
    uvec2 extent = damage.at[map].extent;
    return vec4(ivec4(findLSB(extent), findMSB(extent) + 1) * page_size(size));
}

struct Page {
    uint map;
    uvec2 place;
    uint is_damaged;
};
BUFFERS(Page);

// As a view's, for so many texels.
vec2 map_tolerance(ShadowMap map, float texels) {
    return texels * map.texel * (map.faces == 0 ? vec2(1.0, 0.0) : vec2(0.0, 1.0));
}
