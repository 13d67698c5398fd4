// From a rasterised pixel to the surface that it shows.

#include "outdoors/impostor/sight.glsl"
#include "shading/material.glsl"
#include "outdoors/terrain/surface.glsl"

// The scene, as one view drew it.
struct Drawn {
    // Not last, since Metal cannot pack a member into the padding at a struct's end.
    View view;
    GpuSceneBuffers scene;
    IN(SelectedLod) selected_lods;
};

// From a point to the next pixels right and down, at the same depth. `centre` is its place in the picture.
mat2x3 steps_at(View view, vec3 position, vec2 centre, float depth) {
    return view.footprint * mat2x3(unproject(view, centre + vec2(1.0, 0.0), depth) - position, unproject(view, centre + vec2(0.0, 1.0), depth) - position);
}

mat2x3 footprint_at(View view, Hit hit, vec2 centre, float depth) {
    return onto_face(steps_at(view, hit.position, centre, depth), hit.face, hit.to_eye);
}

// At the level of detail that was drawn.
Hit find_hit(Drawn drawn, uint slot, uint triangle, vec3 position) {
    HitInstance owner;
    SCALARIZE_LOADS(uint, slot, same, owner = load_hit_instance(drawn.scene, same, drawn.selected_lods.at[same].level);)
    return find_hit(drawn.scene, drawn.view, slot, owner, triangle, position);
}

// Of an instance that is known to be neither a terrain nor an impostor.
Surface mesh_surface_at(Drawn drawn, uint slot, uint triangle, vec2 centre, float depth, uint wanted_maps) {
    Hit hit = find_hit(drawn, slot, triangle, unproject(drawn.view, centre, depth));
    return material_surface(drawn.scene, drawn.view, hit, footprint_at(drawn.view, hit, centre, depth), wanted_maps);
}

Surface surface_at(Drawn drawn, uint slot, uint triangle, vec2 centre, float depth, uint wanted_maps) {
#ifdef USERS_SHADER
    return mesh_surface_at(drawn, slot, triangle, centre, depth, wanted_maps);
#else
    Instance instance = drawn.scene.instances.at[slot];
    uint kind = kind_of(drawn.scene, instance);
    if (!IS_TERRAIN_CLASS && (!SCENE_USES(TERRAIN | IMPOSTOR) || kind == 0)) return mesh_surface_at(drawn, slot, triangle, centre, depth, wanted_maps);
    vec3 position = unproject(drawn.view, centre, depth);
    Surface it = plain_surface(position, direction_to_eye(drawn.view, position), instance.layers, instance.flags | kind | SPECULAR);
    it.footprint = steps_at(drawn.view, position, centre, depth);
    if (USES(kind, TERRAIN)) terrain_surface(drawn.scene, drawn.view, slot, instance, wanted_maps, it);
    else if (SCENE_USES(IMPOSTOR)) impostor_surface(drawn.scene, drawn.view, slot, it);
    apply_tint(drawn.scene, instance, it);
    return it;
#endif
}
