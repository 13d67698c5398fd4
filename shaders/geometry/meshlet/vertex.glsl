// The vertices of meshlets. The rasteriser and the compute passes snap them by the same arithmetic, so that a triangle drawn by
// one meets its neighbour drawn by the other.

#include "gpu_scene/records.glsl"

vec4 exact_clip(mat4 to_clip, InstanceTransform transform, vec3 eye, vec3 position) {
    precise vec3 at = fma(transform.x, position.xxx, fma(transform.y, position.yyy, fma(transform.z, position.zzz, transform.origin - eye)));
    precise vec4 clip = fma(to_clip[0], at.xxxx, fma(to_clip[1], at.yyyy, fma(to_clip[2], at.zzzz, to_clip[3])));
    return clip;
}

// In 256ths of a pixel from the picture's middle.
vec2 snapped(vec4 clip, vec2 size) {
    precise vec2 place = clip.xy * (1.0 / clip.w) * (128.0 * size);
    return roundEven(place);
}

#ifdef VERTEX
struct DrawnVertex {
    // Its instance's key, unless it is a meshlet's; and its value.
    uvec2 listed;
    // The place of its entry in a table, and the triangle that it names as a first corner.
    uint index;
    uint triangle;
};

// An index is an item, and in the low byte an entry. Items for whose indices there was no room are instances instead, from 1.
DrawnVertex drawn_vertex(IN(uvec2) list, IN(uint) geometry) {
    if (!IS_MESHLET_DRAW) return DrawnVertex(list.at[gl_InstanceIndex], gl_VertexIndex, gl_VertexIndex);
    uvec2 item = list.at[gl_InstanceIndex == 0 ? gl_VertexIndex >> 8 : gl_InstanceIndex - 1];
    uint entry = gl_VertexIndex & 255;
    if (gl_InstanceIndex != 0) {
        uint triangle = gl_VertexIndex / 3, corner = gl_VertexIndex % 3;
        entry = triangle >= geometry.at[item.x - 1] ? 0 : corner == 0 ? triangle : geometry.at[item.x + 2 * triangle + 1] >> 8 * (corner - 1) & 255;
    }
    return DrawnVertex(item, item.x + 2 * entry, item.x + 2 * entry + IN_MESHLET);
}

vec4 place_meshlet_vertex(mat4 to_clip, InstanceTransform transform, vec3 eye, vec3 position, uvec2 size) {
    vec4 clip = exact_clip(to_clip, transform, eye, position);
    return all(lessThan(abs(clip.xy), vec2(4.0 * clip.w))) ? vec4(snapped(clip, vec2(size)) / (128.0 * vec2(size)) * clip.w, clip.zw) : clip;
}
#endif
