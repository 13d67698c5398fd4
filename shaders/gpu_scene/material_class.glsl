// Material classes: the kinds of surface that have programs of their own. Meshes are one, terrain another, and each
// user's shader a further one. So no pixel pays the registers of another's kind, and a user's shader compiles alone.
//
// A compute pass runs once for each class, over the tiles that show it. A draw runs once for each draw class, which
// numbers only those shaders that shape or blend their meshes.

#include "gpu_scene/records.glsl"

EXPORT uint CLASS_MESH = 0u;
EXPORT uint CLASS_TERRAIN = 1u;
EXPORT uint FIRST_USERS_CLASS = 2u;
EXPORT uint MOST_CLASSES = 2048u;

// The roles of a material that has a user's shader. They say which programs have to be compiled for that.
EXPORT uint ROLE_OPAQUE = 1u;
EXPORT uint ROLE_GLASS = 2u;
EXPORT uint ROLE_BLENDED = 4u;
EXPORT uint ROLE_MASKED = 8u;
EXPORT uint ROLE_DISPLACED = 16u;
// Lit at vertices that it displaces.
EXPORT uint ROLE_VERTEX_LIT = 32u;
// On particles or sprites.
EXPORT uint ROLE_QUAD = 64u;
// Opaque, on an instance that a tint may fade.
EXPORT uint ROLE_FADED = 128u;
// Those that a mesh needs in order to be drawn at all.
EXPORT uint MESH_ROLES = ROLE_QUAD - 1;
// Any that has a say in which pixels an opaque mesh covers, and in which any mesh does.
EXPORT uint CUTTING_ROLES = ROLE_MASKED | ROLE_DISPLACED;
EXPORT uint SHAPING_ROLES = ROLE_BLENDED | CUTTING_ROLES;
// Any in which a mesh is drawn with the blended list, and any in which it lets light through.
EXPORT uint BLENDING_ROLES = ROLE_BLENDED | ROLE_FADED;
EXPORT uint TRANSLUCENT_ROLES = BLENDING_ROLES | ROLE_GLASS;

// A program with this line is compiled again for each user's shader that has any of these roles, with USERS_SHADER
// defined. All other surfaces are left to the engine's own form of it.
#define FOR_EACH_USERS_SHADER(roles) const uint OWN_ROLES = roles;

// There is more than one class to tell apart.
SWITCH(HAS_CLASSES);
// All that this pipeline meets is terrain.
SWITCH(IS_TERRAIN_CLASS);

// In a pass for these roles. `visible` is one more than the instance's slot, or zero for the background.
uint material_class_of(GpuSceneBuffers scene, uint visible, uint roles) {
    if (visible == 0) return CLASS_MESH;
    Instance instance = scene.instances.at[visible - 1];
    if ((scene.meshes.at[instance.mesh].flags & TERRAIN) != 0) return (roles & ROLE_OPAQUE) != 0 ? CLASS_TERRAIN : CLASS_MESH;
    return (scene.materials.at[instance.material].roles & roles) != 0 ? scene.materials.at[instance.material].material_class : CLASS_MESH;
}

// What has a user's shader is not drawn until the programs for its roles are ready.
bool is_pending(GpuSceneBuffers scene, uint material, uint roles) {
    return LOADS_AND_USES(scene.materials.at[material].flags, CUSTOM) && (scene.materials.at[material].roles & roles) == 0;
}

bool is_pending(GpuSceneBuffers scene, Instance instance) {
    return SCENE_USES(CUSTOM) && kind_of(scene, instance) == 0 && is_pending(scene, instance.material, MESH_ROLES);
}

// Zero for the engine's own draws.
uint draw_class_of(GpuSceneBuffers scene, uint material, uint roles) {
    return SCENE_USES(CUSTOM) && (scene.materials.at[material].roles & roles) != 0 ? scene.materials.at[material].draw_class : 0;
}

uint draw_class_of(GpuSceneBuffers scene, Instance instance, uint roles) {
    return kind_of(scene, instance) == 0 ? draw_class_of(scene, instance.material, roles) : 0;
}
