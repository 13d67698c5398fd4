// Glass that lies behind both layers is the tail, which is taken as thin and smooth. This is what its two draws share.
// It follows their parameters, which have `drawn`, `sorted`, and in `peeled` the depths of the second layer.

#ifdef VERTEX
invariant gl_Position;
// The slot, the triangle and the faces.
layout(location = 0) flat out uvec3 ids;

void main() {
    uint slot = params.sorted.at[gl_InstanceIndex].y;
    ids = uvec3(slot, gl_VertexIndex, peeled_faces(params.drawn.scene, slot));
    gl_Position = place_vertex(params.drawn.scene, params.drawn.view, slot, gl_VertexIndex);
}
#endif

#ifdef FRAGMENT
layout(early_fragment_tests) in;
layout(location = 0) flat in uvec3 ids;
layout(location = 0) out vec4 result;

Surface tail_surface() {
    if (!lies_behind(params.peeled, ids.z)) discard;
    return mesh_surface_at(params.drawn, ids.x, ids.y, gl_FragCoord.xy, gl_FragCoord.z, ALL_MAPS);
}
#endif
