#version 460
// A matt ball at each probe of a volume, lit by that alone.

#include "gi/probe/lookup.glsl"

TARGET(R16G16B16A16_SFLOAT, D32_SFLOAT, 1, Nearest)

PARAMS {
    Probes probes;
    uint volume;
    View view;
} params;

#ifdef VERTEX
layout(location = 0) flat out uint probe;
// On a disc of radius 1; and the ball, relative to the eye.
layout(location = 1) out vec2 place;
layout(location = 2) flat out vec4 ball;

void main() {
    Volume volume = params.probes.volumes.at[params.volume];
    probe = gl_VertexIndex / 6;
    uint corner = 0x312210u >> 4 * (gl_VertexIndex % 6);
    place = vec2(corner & 1, corner >> 1 & 1) * 2.0 - 1.0;
    vec4 own = probe_place(params.probes, volume, probe);
    ball = vec4(own.xyz * inverse(rows(volume.zone)) + (volume.zone.origin - params.view.eye), 0.12 * volume.spacing * own.w / length(volume.zone.x));
    vec3 to_eye = direction_to_eye(params.view, ball.xyz);
    gl_Position = params.view.clip_from_relative * vec4(ball.xyz + orthonormal_basis(to_eye) * vec3(place * ball.w, 0.0), 1.0);
}
#endif

#ifdef FRAGMENT
layout(location = 0) flat in uint probe;
layout(location = 1) in vec2 place;
layout(location = 2) flat in vec4 ball;
layout(location = 0) out vec4 result;

void main() {
    if (dot(place, place) > 1.0) discard;
    Volume volume = params.probes.volumes.at[params.volume];
    vec3 normal = orthonormal_basis(direction_to_eye(params.view, ball.xyz)) * vec3(place, sqrt(1.0 - dot(place, place)));
    vec4 clip = params.view.clip_from_relative * vec4(ball.xyz + normal * ball.w, 1.0);
    gl_FragDepth = clamp(clip.z / clip.w, 0.0, 1.0);
    result = vec4(storable(probe_light(params.probes, volume, probe, harmonics(safe_normalize(normal * rows(volume.zone)))) * params.view.exposure), 1.0);
}
#endif
