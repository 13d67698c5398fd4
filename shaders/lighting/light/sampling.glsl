// Picks a point on a light, and finds where a ray meets one. An area light glows evenly: a sphere, a tube along its X axis with
// dark ends, or a rectangle that faces -Z.

#include "lighting/light/cookie.glsl"

// The light that comes from one point.
struct Arrival {
    vec3 direction;
    // Zero for a sun.
    float reach;
    // Of the light's intensity. For an area light it is for each steradian.
    float share;
    // By solid angle, of picking that point. Zero unless the light has an area.
    float pdf;
};

// One less the cosine of the angle from a sphere's middle to its rim.
float sphere_cap(float radius, vec3 from) {
    float sine_squared = min(radius * radius / dot(from, from), 0.9999);
    return sine_squared / (1.0 + sqrt(1.0 - sine_squared));
}

// The sine of the angle round a tube's axis from the nearest line on it to the last that shows.
float tube_sine(float radius, vec3 from) {
    return sqrt(max(1.0 - radius * radius / dot(from.yz, from.yz), 0.0));
}

// `from` and `way` are in the light's own space, and that ray meets it at `reach`.
Arrival arrival_along(VisibleLight light, vec3 from, vec3 way, float reach) {
    uint shape = shape_of(light.form);
    vec2 size = half_size_of(light.form), across = from.yz + way.yz * reach;
    float pdf = shape == LIGHT_SPHERE ? 0.5 / (PI * sphere_cap(size.x, from)) : reach * reach / (4.0 * size.x * size.y * way.z);
    if (shape == LIGHT_TUBE) pdf = reach * reach * dot(across, normalize(from.yz)) / (4.0 * size.x * size.y * tube_sine(size.y, from) * -dot(across, way.yz));
    bool is_met = reach > 0.0 && pdf > 0.0 && pdf < 1e30;
    return Arrival(axes_of(light.form, light.direction) * way, reach, is_met ? within_range(light, dot(from, from)) / projected_area(light.form) : 0.0, is_met ? pdf : 1.0);
}

// The nearer root of the distance to a sphere, or to a circle.
float to_round(vec3 from, vec3 way, float radius) {
    float squared = dot(way, way), nearest = -dot(from, way) / squared;
    vec3 aside = from + way * nearest;
    float depth = radius * radius - dot(aside, aside);
    return depth >= 0.0 ? nearest - sqrt(depth / squared) : 0.0;
}

// Of an area light. Its share is zero if the ray misses.
Arrival meet_light(VisibleLight light, vec3 position, vec3 direction) {
    mat3 axes = axes_of(light.form, light.direction);
    vec3 from = (position - light.position) * axes, way = direction * axes, mask = vec3(shape_of(light.form) != LIGHT_TUBE, 1.0, 1.0);
    vec2 size = half_size_of(light.form);
    float reach = shape_of(light.form) == LIGHT_RECTANGLE ? -from.z / way.z : to_round(from * mask, way * mask, size.y);
    return arrival_along(light, from, way, all(lessThanEqual(abs(from.xy + way.xy * reach), 1.0001 * size)) ? reach : 0.0);
}

// Of any light, with its share divided by its pdf.
Arrival sample_arrival(VisibleLight light, vec3 position, vec2 randoms) {
    Arrival it = Arrival(vec3(0.0), distance(light.position, position) * light.w, 0.0, 0.0);
    if (!is_area(light.form)) {
        it.share = falloff(light, position, it.direction);
        return it;
    }
    vec3 from = (position - light.position) * axes_of(light.form, light.direction), way;
    vec2 size = half_size_of(light.form), place = 2.0 * randoms - 1.0;
    float reach;
    if (shape_of(light.form) == LIGHT_SPHERE) {
        float fall = randoms.y * sphere_cap(size.x, from), sine_squared = fall * (2.0 - fall), squared = dot(from, from);
        way = orthonormal_basis(safe_normalize(-from)) * vec3(vec2(cos(PI * place.x), sin(PI * place.x)) * sqrt(sine_squared), 1.0 - fall);
        reach = max(sqrt(squared) * (1.0 - fall) - sqrt(max(size.x * size.x - squared * sine_squared, 0.0)), 1e-6);
    } else {
        vec3 point = vec3(place * size, 0.0);
        if (shape_of(light.form) == LIGHT_TUBE) {
            vec2 nearest = normalize(from.yz);
            float sine = place.y * tube_sine(size.y, from);
            point.yz = size.y * (nearest * sqrt(1.0 - sine * sine) + vec2(-nearest.y, nearest.x) * sine);
        }
        reach = distance(point, from);
        way = (point - from) / reach;
    }
    it = arrival_along(light, from, way, reach);
    it.share /= it.pdf;
    return it;
}
