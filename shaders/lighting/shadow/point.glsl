// Where a point lies in a light's shadow maps, for lookups that take many plain samples.

#include "lighting/shadow/lookup.glsl"

struct MapPoint {
    // In the atlas's texels.
    vec2 at;
    float depth;
    // The depth that a texel's width is worth there.
    float texel;
};

// `relative` is from the origin of the map, which is a cascade or a lamp's first.
MapPoint locate(ShadowMaps shadows, uint index, vec3 relative) {
    if (shadows.maps.at[index].faces == 6) index += cube_face(relative);
    mat4 to_clip = shadows.maps.at[index].to_clip;
    vec4 clip = to_clip * vec4(relative, 1.0);
    vec3 point = clip.xyz / clip.w;
    float size = float(shadows.maps.at[index].size);
    float texel = shadows.maps.at[index].texel * (to_clip[3].w == 1.0 ? length(vec3(to_clip[0].z, to_clip[1].z, to_clip[2].z)) : point.z);
    return MapPoint(clamp((point.xy * 0.5 + 0.5) * size, 4.0, size - 4.0) + vec2(shadows.maps.at[index].corner), point.z, texel);
}

// Of a light's maps, which start at `index`: a lamp's first, or the finest of a sun's that serves a point. NONE if there is none.
uint map_at(ShadowMaps shadows, uint index, vec3 position, out vec3 relative) {
    if (!HAS_SHADOWS || index == NONE) return NONE;
    bool is_within;
    do {
        relative = position + (shadows.eye - shadows.maps.at[index].origin);
        vec4 sphere = shadows.maps.at[index].sphere;
        is_within = shadows.maps.at[index].faces != 0 || distance(relative, sphere.xyz) < sphere.w;
    } while (!is_within && shadows.maps.at[index++].has_next != 0);
    return is_within ? index : NONE;
}

// That of the nearest opaque caster.
float caster_depth(ShadowMaps shadows, vec2 at) {
    return fetch(shadows.atlas, whole(at), 0).x;
}

// See `translucent_share`.
vec3 translucent_share(ShadowMaps shadows, MapPoint it, float own) {
    return HAS_TRANSLUCENT_SHADOWS ? translucent_share(shadows, it.at, vec3(0.0, 0.0, it.depth + 4.0 * it.texel), it.texel, own) : vec3(1.0);
}
