// The light that arrives at a point, but for what comes straight from punctual lights. Whoever includes this defines
// `receive` and `end_sample` first.

#include "gi/path_tracer/path.glsl"

// Of a way. A `normal` of zero takes light from all round.
float sensor_pdf(vec3 normal, vec3 direction) {
    return normal == vec3(0.0) ? 0.25 / PI : max(dot(normal, direction), 0.0) / PI;
}

void sense(World world, Site site, vec3 normal, Random random, uint samples) {
    const Backdrop NO_BACKDROP = Backdrop(vec4(0.0), vec3(0.0), SkySource(0, 0, 0, 0.0, vec3(0.0)));
    uint end = random.index + samples;
    TracedFog clear;
    clear.volumes = FogVolumeIn(uvec2(0));
    clear.layers = 0;
    Path path;
    vec3 direction;
    bool goes_on = false;
    do {
        if (!goes_on) {
            FOR_EACH_BIT(world.sources & (1u << SOURCE_EMITTERS | 1u << SOURCE_SKY), source,
                LightSample it = sample_light(world, source, site, normal, random, source);
                float rival = sensor_pdf(normal, it.direction);
                if (max_component(it.light) * rival > 0.0) receive(normal, it.direction, it.light * mis_weight(it.pdf, rival) * unshadowed(world, it, site, false));
            )
            vec2 shares = draw(random, WAY_PAIR);
            direction = normal == vec3(0.0) ? sphere_direction(shares) : orthonormal_basis(normal) * cosine_direction(shares);
            // Where the shading normal leans, the surface itself is not to hide the light.
            vec3 onward = onto_side(direction, site.face);
            path = sensor_path(random, leave(site, onward, false), onward, sensor_pdf(normal, direction));
        }
        goes_on = advance(world, NO_BACKDROP, clear, vec3(0.0), path);
        if (!goes_on) {
            receive(normal, direction, path.light / max(sensor_pdf(normal, direction), 1e-6));
            end_sample();
            random.index++;
        }
    } while (random.index < end);
}
