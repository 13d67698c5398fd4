// Depth peeling: Everitt, "Interactive Order-Independent Transparency", 2001. A draw keeps only the glass that lies behind
// the layer before.

#include "gpu_scene/records.glsl"

SWITCH(IS_PEELING);

// Which of an instance's faces are peeled. A volume is seen through once, from its front.
const uint PEELS_CLOCKWISE = 1, PEELS_COUNTER_CLOCKWISE = 2;

uint peeled_faces(GpuSceneBuffers scene, uint slot) {
    if (!(scene.materials.at[scene.instances.at[slot].material].thickness > 0.0)) return PEELS_CLOCKWISE | PEELS_COUNTER_CLOCKWISE;
    return is_mirrored(scene.transforms.at[slot]) ? PEELS_CLOCKWISE : PEELS_COUNTER_CLOCKWISE;
}

#ifdef FRAGMENT
// The margin covers the layer before itself, which another program may have drawn.
bool lies_behind(Texture before, uint faces) {
    return (faces & (gl_FrontFacing ? PEELS_COUNTER_CLOCKWISE : PEELS_CLOCKWISE)) != 0 && gl_FragCoord.z < fetch(before, whole(gl_FragCoord.xy), 0).x * 0.999996;
}
#endif
