// What pipelines are specialised for, so that what a scene lacks costs nothing. The build gives each its bit, wherever
// it is declared: see `glsl/src/number.rs`.
//
// A flag is of a material, a mesh or an instance, and lies in its record. Each is branched on, so a material does not
// pay for its neighbour's. A switch is of a frame or a view, and is a `bool`.

#include "common/bindings.glsl"

// A specialised pipeline has them as constants. A general one is given them as it runs, and so serves any scene.
layout(constant_id = 0) const uint CONSTANT_FLAGS = 0;
layout(constant_id = 2) const uint CONSTANT_SWITCHES = 0;
layout(constant_id = 3) const bool IS_GENERAL = false;
layout(push_constant) uniform Pushed { uint flags; uint switches; } pushed;

// Those of some flags that anything in the scene has. The build finds from these calls which bits a program depends on.
uint flags_in_use(const uint any) {
    return (IS_GENERAL ? pushed.flags : CONSTANT_FLAGS) & any;
}

uint switches_on(const uint any) {
    return (IS_GENERAL ? pushed.switches : CONSTANT_SWITCHES) & any;
}

#define SCENE_USES(any) (flags_in_use(any) != 0)
#define USES(flags, any) (((flags) & flags_in_use(any)) != 0)
// The same for flags that have to be loaded first.
#define LOADS_AND_USES(flags, any) (SCENE_USES(any) && ((flags) & (any)) != 0)

// Of a material.
FLAG(DOUBLE_SIDED);
FLAG(MAPPED);
FLAG(MASKED);
FLAG(BLENDED);
// Of a blended one.
FLAG(ADDITIVE);
FLAG(UNLIT);
// It is emissive or unlit.
FLAG(GLOWING);
FLAG(VERTEX_LIT);
// Any of: the index of refraction, the specular weight and colour, a glossiness map.
FLAG(SPECULAR);
FLAG(CLEARCOAT);
FLAG(SHEEN);
FLAG(TRANSMISSION);
FLAG(DIFFUSE_TRANSMISSION);
FLAG(IRIDESCENT);
FLAG(ANISOTROPIC);
FLAG(CUSTOM);
FLAG(DISPLACED);
// Some of its textures have yet to load.
FLAG(INCOMPLETE);
// It shows what a camera or a pass draws.
FLAG(LIVE);
// It reflects what is on screen in any view, as water does.
FLAG(MIRRORS_SCREEN);

// Of a mesh of lines or points, each a quad that the vertex shader spreads over one pixel.
FLAG(THIN);
// Of one that has no back: both sides are drawn at once, and its normals turn to the eye.
FLAG(RIBBON);
// Of chunks of a terrain, and of impostors. Neither has vertices of its own.
FLAG(TERRAIN);
FLAG(IMPOSTOR);

// Of one that is streamed in pages; of such a one whose UVs have 16 bits; and of one whose meshlets' positions have 21.
FLAG(PAGED);
FLAG(SHORT_UVS);
FLAG(QUANTISED);
// Of one that may be skinned or morphed, and has meshlets over its own vertices.
FLAG(DEFORMABLE);

// Of an instance that casts no shadow, and of one that receives none. On a mesh, the first marks an inverted hull.
FLAG(SHADOWLESS);
FLAG(UNSHADOWED);

// Of the surface of a particle or a sprite.
FLAG(BILLBOARD);

// Some instance has vertices of its own: it is skinned, morphed or extruded.
SWITCH(HAS_DEFORMED);
SWITCH(HAS_SHADOWS);
SWITCH(HAS_LIGHTMAPS);
SWITCH(HAS_MSAA);
SWITCH(HAS_SSAO);
SWITCH(HAS_SSR);
