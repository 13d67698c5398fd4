// Lights, with the falloff of KHR_lights_punctual. All kinds share one record.

#include "common/flags.glsl"

SWITCH(HAS_AREA_LIGHTS);

// A light's traits: its shape, if it has an area; whether lightmaps of all light hold it; and its cookie's layout, sampler and image.
EXPORT uint LIGHT_SPHERE = 1u;
EXPORT uint LIGHT_TUBE = 2u;
EXPORT uint LIGHT_RECTANGLE = 3u;
EXPORT uint LIGHT_SHAPES = 3u;
EXPORT uint LIGHT_BAKED = 4u;
EXPORT uint COOKIE_SHIFT = 3u;
EXPORT uint SAMPLER_SHIFT = 8u;
EXPORT uint IMAGE_SHIFT = 16u;

// Only a light with an area or a cookie has more than its traits.
struct LightForm {
    uint traits;
    // Its X axis, on an octahedron.
    uint right;
    // Half floats: along X and Y for its area, or for a sun's cookie; or the tangent of a spot's cookie.
    uint half_size;
    // Where a sun's cookie has the origin.
    uint shift;
};

// A slot of the scene's table. Its range is zero if it gives no light.
struct Light {
    // For a sun, the direction towards it.
    vec3 position;
    // 0 for a sun, else 1: `position` is a homogeneous point.
    float w;
    vec3 intensity;
    // Finite, and small enough to square, even for a light that has none.
    float range;
    vec3 direction;
    // Maps the cosine of the angle from `direction` to the cone's factor. (0, 1) lets everything through.
    vec2 cone;
    uint layers;
    LightForm form;
};
BUFFERS(Light);

// A light in the frustum: relative to the eye, and exposed.
struct VisibleLight {
    vec3 position;
    float w;
    vec3 intensity;
    float inverse_range_squared;
    vec3 direction;
    vec2 cone;
    uint layers;
    LightForm form;
    // Its first shadow map, or NONE; and how dark its shadows are.
    uint shadow;
    float darkness;
};
BUFFERS(VisibleLight);

struct ShadowedLight {
    uint slot;
    uint shadow;
    float darkness;
};
BUFFERS(ShadowedLight);

uint shape_of(LightForm form) {
    return form.traits & LIGHT_SHAPES;
}

bool is_area(LightForm form) {
    return HAS_AREA_LIGHTS && shape_of(form) != 0;
}

vec2 half_size_of(LightForm form) {
    return unpackHalf2x16(form.half_size);
}

mat3 axes_of(LightForm form, vec3 direction) {
    vec3 right = from_octahedron(unpackSnorm2x16(form.right));
    return mat3(right, cross(right, direction), -direction);
}

// Around its area.
float outer_radius(LightForm form) {
    return is_area(form) ? length(half_size_of(form)) : 0.0;
}

// The most that shows of it. Its radiance is its intensity over this.
float projected_area(LightForm form) {
    return half_size_of(form).x * half_size_of(form).y * (shape_of(form) == LIGHT_SPHERE ? PI : 4.0);
}

// The half axes of the rectangle, or for a sphere of the disc, that an area light looks like from a point.
mat2x3 outline_span(VisibleLight light, vec3 position) {
    mat3 axes = axes_of(light.form, light.direction);
    vec2 size = half_size_of(light.form);
    if (shape_of(light.form) == LIGHT_RECTANGLE) return mat2x3(axes[0] * size.x, axes[1] * size.y);
    vec3 aside = shape_of(light.form) == LIGHT_TUBE ? cross(axes[0], light.position - position) : light.position - position;
    float radius = size.y * inversesqrt(max(1.0 - size.y * size.y / dot(aside, aside), 0.01));
    aside = safe_normalize(aside);
    return shape_of(light.form) == LIGHT_TUBE ? mat2x3(axes[0] * size.x, aside * radius) : mat2x3(orthonormal_basis(aside)) * radius;
}

VisibleLight accumulate(Light light, ShadowedLight shadowed, vec3 eye, float exposure) {
    if (light.w == 0.0 && light.form.half_size != 0) {
        vec2 tiles = (eye * axes_of(light.form, light.direction)).xy * vec2(0.5, -0.5) / half_size_of(light.form);
        light.form.shift = packUnorm2x16(fract(unpackUnorm2x16(light.form.shift) + tiles));
    }
    return VisibleLight(light.position - eye * light.w, light.w, light.intensity * exposure, 1.0 / (light.range * light.range),
                        light.direction, light.cone, light.layers, light.form, shadowed.shadow, shadowed.darkness);
}

// From a point to the light. For a sun it is of unit length.
vec3 direction_to(VisibleLight light, vec3 position) {
    return fma(position, vec3(-light.w), light.position);
}

float within_range(VisibleLight light, float distance_squared) {
    float reach = distance_squared * light.inverse_range_squared;
    return max(1.0 - reach * reach, 0.0);
}

// The share of the light's intensity that reaches `position`. For an area light it holds from afar, and stays finite nearby.
float falloff(VisibleLight light, vec3 position, out vec3 to_light) {
    vec3 direction = direction_to(light, position);
    float distance_squared = max(dot_fma(direction, direction), 1e-12);
    float inverse_distance = inversesqrt(distance_squared);
    to_light = direction * inverse_distance;
    if (is_area(light.form)) {
        vec3 local = to_light * axes_of(light.form, light.direction);
        float facing = shape_of(light.form) == LIGHT_RECTANGLE ? max(local.z, 0.0) : shape_of(light.form) == LIGHT_TUBE ? length(local.yz) : 1.0;
        float squared = projected_area(light.form) / PI;
        return within_range(light, distance_squared) * facing / (shape_of(light.form) == LIGHT_SPHERE ? max(distance_squared, squared) : distance_squared + squared);
    }
    float cone = clamp(light.cone.y - dot_fma(light.direction, direction) * light.cone.x * inverse_distance, 0.0, 1.0) * inverse_distance;
    return within_range(light, distance_squared) * cone * cone;
}

// The smallest sphere around all that it lights, relative to the eye, and a little more to cover rounding.
vec4 bounding_sphere(Light light, vec3 eye) {
    vec2 ahead_radius = vec2(0.0, 1.0);
    float cosine = light.cone.x > 0.0 ? -light.cone.y / light.cone.x : 0.0;
    // A narrow cone has its tip and its rim on the sphere; a wide one has its rim as the equator.
    if (cosine > 0.7071) ahead_radius = vec2(0.5 / cosine);
    else if (cosine > 0.0) ahead_radius = vec2(cosine, sqrt(1.0 - cosine * cosine));
    vec3 centre = light.position - eye * light.w + light.direction * (ahead_radius.x * light.range);
    return vec4(centre, ahead_radius.y * light.range * 1.001);
}
