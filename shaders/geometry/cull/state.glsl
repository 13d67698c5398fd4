// The states that instances are sorted by. A key is the first of its state, plus a level.

#include "common/bindings.glsl"

// How triangles are rasterised. Each state but those of specks is one indirect draw.
EXPORT uint STATE_SOFT_RASTER = 0u;
EXPORT uint STATE_FRONTS = 1u;
EXPORT uint STATE_MIRRORED = 2u;
EXPORT uint STATE_BOTH_SIDES = 3u;
// Added for what needs the shader that masks, displaces and widens.
EXPORT uint STATE_SPECIAL = 3u;
EXPORT uint STATE_IMPOSTOR = 7u;
// Impostors that are specks. Their keys go by depth and not by level, since near ones save the work of those they hide.
EXPORT uint STATE_SOFT_RASTER_CARD = 8u;
EXPORT uint SOFT_RASTER_CARD_KEYS = 256u;
// From here on come those of each draw class: see `gpu_scene/material_class.glsl`.
EXPORT uint STATE_USERS = 9u;

uint first_key_of(uint state, uint lod_slots) {
    return state * lod_slots + (state >= STATE_USERS ? SOFT_RASTER_CARD_KEYS : 0);
}
