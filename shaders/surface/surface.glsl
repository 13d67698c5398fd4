// The one function that lights a surface, whatever filled it in. It uses nothing that belongs to a shader stage.

#include "light/bins.glsl"
#include "surface/brdf.glsl"

struct Surface {
    // Relative to the eye.
    vec3 position;
    vec3 to_eye;
    vec3 normal;
    vec3 base_color;
    float metallic;
    float roughness;
    vec3 emissive;
    // The share of ambient light that arrives.
    float occlusion;
};

struct Lighting {
    LightBins bins;
    IN(VisibleLight) lights;
    // Radiance from every direction, not yet exposed.
    vec3 ambient;
    float exposure;
};

// The greatest half float.
const float BRIGHTEST = 65504.0;

// The exposed radiance that leaves the surface towards the eye. `tile` is the one that it lies in.
vec3 shade(Surface surface, Lighting lighting, uvec2 tile) {
    Brdf brdf = make_brdf(surface.base_color, surface.metallic, surface.roughness, surface.normal, surface.to_eye);
    vec3 ambient = lighting.ambient * reflectance(brdf) * surface.occlusion;
    vec3 radiance = (surface.emissive + ambient) * lighting.exposure;

    LightWalk walk = walk_lights(lighting.bins, tile);
    for (uint step = 0; step < walk.steps; step++) {
        uvec2 word = light_word(lighting.bins, walk, step);
        FOR_EACH_BIT(word.y, bit,
            VisibleLight light = lighting.lights.at[word.x * 32 + bit];
            vec3 to_light;
            float arriving = falloff(light, surface.position, to_light) * dot(surface.normal, to_light);
            if (arriving > 0.0) radiance += evaluate(brdf, to_light) * light.intensity * arriving;
        )
    }
    return clamp(mix(radiance, vec3(0.0), isnan(radiance)), 0.0, BRIGHTEST);
}
