// Cookies and IES profiles: a texture that multiplies a light.

#include "lighting/light/records.glsl"

SWITCH(HAS_COOKIES);

// How a light's texture is laid out. Zero is for none.
EXPORT uint COOKIE_TILED = 1u;
EXPORT uint COOKIE_PROJECTED = 2u;
EXPORT uint COOKIE_PANORAMA = 3u;
EXPORT uint COOKIE_CUBE = 4u;

// It is averaged over about `width` metres.
vec3 cookie(VisibleLight light, vec3 position, float width) {
    uint layout_kind = light.form.traits >> COOKIE_SHIFT & 7, image = light.form.traits >> IMAGE_SHIFT, sampler_index = light.form.traits >> SAMPLER_SHIFT & 255;
    if (!HAS_COOKIES || layout_kind == 0) return vec3(1.0);
    vec3 local = (position - light.position * light.w) * axes_of(light.form, light.direction);
    if (layout_kind == COOKIE_CUBE) {
        float texels = 0.5 * float(textureSize(cube_textures[nonuniformEXT(image)], 0).x) * width / length(local);
        return textureLod(nonuniformEXT(samplerCube(cube_textures[nonuniformEXT(image)], samplers[nonuniformEXT(sampler_index)])), local, log2(max(texels, 1.0))).rgb;
    }
    // The metres that its width covers.
    float span = 2.0 * half_size_of(light.form).x * (layout_kind == COOKIE_TILED ? 1.0 : max(-local.z, 1e-6));
    vec2 uv = vec2(local.x, -local.y) / span + unpackUnorm2x16(light.form.shift) + 0.5;
    if (layout_kind == COOKIE_PANORAMA) {
        span = 2.0 * PI * length(local);
        uv = vec2(0.5 + atan(local.z, local.x + 1e-20) / (2.0 * PI), atan(length(local.xz), local.y) / PI);
    }
    float texels = float(textureSize(textures[nonuniformEXT(image)], 0).x) * width / span;
    return textureLod(nonuniformEXT(sampler2D(textures[nonuniformEXT(image)], samplers[nonuniformEXT(sampler_index)])), uv, log2(max(texels, 1.0))).rgb;
}
