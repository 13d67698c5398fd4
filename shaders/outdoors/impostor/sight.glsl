// An impostor as one eye sees it: the card that covers it, where a ray meets it, and its surface there.

#include "outdoors/impostor/fade.glsl"
#include "shading/surface.glsl"

struct Sight {
    Impostor it;
    // From its own space to the eye's, and back.
    mat3 outward;
    mat3 inward;
    vec3 centre;
    // Of its box, in its own space.
    vec3 half_size;
    // The direction to the eye, in its own space.
    vec3 toward;
    // Of the mips. It is negative where a texel is nearly as large as a pixel.
    float level;
};

// `grain` is the metres that a pixel spans: anywhere, and besides that for each metre from the eye.
Sight sight_of(GpuSceneBuffers scene, View view, uint slot, vec2 grain) {
    uint mesh = scene.instances.at[slot].mesh;
    InstanceTransform transform = scene.transforms.at[slot];
    Impostor it;
    vec3 centre, half_size;
    SCALARIZE_LOADS(uint, mesh, same,
        it = scene.impostors.at[scene.meshes.at[same].colors];
        centre = scene.meshes.at[same].centre;
        half_size = scene.meshes.at[same].half_size;
    )
    mat3 outward = axes(transform) * it.radius, inward = inverse(outward);
    centre = to_relative(transform, view.eye, centre);
    float texels = (grain.x + grain.y * length(centre)) * it.side / (2.0 * it.radius * greatest_scale(transform));
    float level = clamp(log2(max(texels, 1e-9)) - 0.5, -0.9, log2(it.side) - 2.0);
    return Sight(it, outward, inward, centre, half_size / it.radius, safe_normalize(inward * direction_to_eye(view, centre)), level);
}

vec2 view_grain(View view) {
    return (view.parallel == vec3(0.0) ? vec2(0.0, view.scale) : vec2(view.scale, 0.0)) / view.focal_length;
}

// In its own space. The card lies before all of it, so it covers it under perspective too.
vec3 card_corner(Sight sight, uint corner) {
    mat3 frame = facing(sight.toward);
    vec3 reach = min(sight.half_size * mat3(abs(frame[0]), abs(frame[1]), abs(frame[2])), 1.0);
    return frame * (reach * vec3(vec2(corner & 1, corner >> 1) * 2.0 - 1.0, 1.0));
}

// The first column has its place in the atlas, and the X and Z of its right; the second has its back and its weight.
#define Picture mat2x4

// Heaviest first. One without weight has nothing else either.
struct Pictures {
    Picture first;
    Picture second;
    Picture third;
};

Picture picture_at(Impostor it, vec3 weighted) {
    if (weighted.z == 0.0) return Picture(0.0);
    mat3 frame = picture_axes(it, weighted.xy);
    return Picture(weighted.xy, frame[0].xz, frame[2], weighted.z);
}

mat3 axes(Picture picture) {
    vec3 right = vec3(picture[0].z, 0.0, picture[0].w);
    return mat3(right, cross(picture[1].xyz, right), picture[1].xyz);
}

void put_heavier_first(inout vec3 a, inout vec3 b) {
    bvec3 swaps = bvec3(b.z > a.z);
    vec3 heavier = mix(a, b, swaps);
    b = mix(b, a, swaps);
    a = heavier;
}

// The three around the direction to the eye. Where the model is small, the nearest alone is left.
Pictures nearest_pictures(Sight sight) {
    vec2 at = atlas_place(sight.it, sight.toward), cell = min(floor(at), sight.it.views - 2.0), within = at - cell;
    float more = max(within.x, within.y), less = min(within.x, within.y);
    vec3 weights = vec3(1.0 - more, more - less, less);
    weights = max(weights - max_component(weights) * clamp(sight.level, 0.0, 0.999), 0.0);
    weights /= weights.x + weights.y + weights.z;
    vec3 a = vec3(cell, weights.x), b = vec3(cell + (within.x > within.y ? vec2(1, 0) : vec2(0, 1)), weights.y), c = vec3(cell + 1.0, weights.z);
    put_heavier_first(a, b);
    put_heavier_first(a, c);
    put_heavier_first(b, c);
    return Pictures(picture_at(sight.it, a), picture_at(sight.it, b), picture_at(sight.it, c));
}

// `point` is along that picture's axes.
vec4 look_at_picture(Impostor it, uint image, vec2 picture, vec2 point, float level) {
    float edge = 1.0 - exp2(ceil(level)) / it.side;
    vec2 uv = (picture + 0.5 + clamp(point, -edge, edge) * vec2(0.5, -0.5)) / it.views;
    return textureLod(nonuniformEXT(sampler2D(textures[nonuniformEXT(image)], samplers[nonuniformEXT(it.sampler_index)])), uv, level);
}

// For voxels it is in the impostor's space, and the picture does not count.
vec4 look_at_map(Impostor it, uint image, vec2 picture, vec3 point, float level) {
    if (it.form != FORM_VOXELS) return look_at_picture(it, image, picture, point.xy, level);
    return textureLod(nonuniformEXT(sampler3D(volume_textures[nonuniformEXT(image)], samplers[nonuniformEXT(it.sampler_index)])), point * 0.5 + 0.5, level);
}

// How far along a ray it is met, before that ray's end; or a negative number.
float meet_voxels(Impostor it, float level, vec3 start, vec3 ray, vec2 span) {
    // Past a half, since a voxel is filled by the least part of a surface.
    const float SOLID = 0.75;
    float stride = exp2(floor(max(level, 0.0))) / it.side, along = span.x, before = 0.0, coverage;
    do {
        coverage = look_at_map(it, it.shape, vec2(0.0), start + ray * along, level).a;
        if (coverage >= SOLID) return max(along - stride * (coverage - SOLID) / (coverage - before), span.x);
        before = coverage;
        along += stride;
    } while (along < span.y);
    return -1.0;
}

// One texel that is smaller than a pixel does as well as a blend of eight.
vec4 shape_at(Impostor it, float level, Picture picture, vec2 point) {
    if (level < -0.4) return look_at_picture(it, it.shape, picture[0].xy, point, 0.0);
    int mip = int(whole(vec2(max(level - 1.0, 0.0))).x);
    float side = it.side * intBitsToFloat(127 - mip << 23);
    vec2 texel = picture[0].xy * side + clamp((point * vec2(0.5, -0.5) + 0.5) * side, 0.0, side - 1.0);
    return texelFetch(textures[nonuniformEXT(it.shape)], ivec2(whole(texel)), mip);
}

// It is looked up where the ray crosses its plane, and again where that reaches the depth found there. Returns how far
// along that is times a weight, and the weight.
vec2 meet_picture(Impostor it, float level, Picture picture, vec3 start, vec3 ray) {
    vec3 from = start * axes(picture), direction = ray * axes(picture);
    direction = vec3(direction.xy, 1.0) / max(-direction.z, 0.1);
    vec4 shape = shape_at(it, level, picture, from.xy + direction.xy * from.z);
    if (level < 1.5) shape = shape_at(it, level, picture, from.xy + direction.xy * (from.z + 1.0 - 2.0 * shape.r));
    return vec2(max((from.z + 1.0 - 2.0 * shape.r) * direction.z, 0.0), 1.0) * (shape.a * picture[1].w);
}

float meet_pictures(Impostor it, float level, Pictures pictures, vec3 start, vec3 ray) {
    vec2 sum = meet_picture(it, level, pictures.first, start, ray);
    // The others may be too light to make up for it.
    if (pictures.second[1].w > 0.0 && sum.y + pictures.second[1].w + pictures.third[1].w >= 0.5) {
        sum += meet_picture(it, level, pictures.second, start, ray);
        if (pictures.third[1].w > 0.0 && sum.y + pictures.third[1].w >= 0.5) sum += meet_picture(it, level, pictures.third, start, ray);
    }
    return sum.y >= 0.5 ? sum.x / sum.y : -1.0;
}

// What is met always lies in the box, which culling relies on. The ray goes one unit away from the card for each of its own.
float meet_impostor(Impostor it, float level, vec3 half_size, Pictures pictures, vec3 start, vec3 ray) {
    vec3 inverse = 1.0 / mix(ray, vec3(1e-9), lessThan(abs(ray), vec3(1e-9))), middle = -start * inverse, reach = half_size * abs(inverse);
    vec2 span = vec2(max(max_component(middle - reach), 0.0), -max_component(-middle - reach));
    if (!(span.x < span.y)) return -1.0;
    float along = it.form == FORM_VOXELS ? meet_voxels(it, level, start, ray, span) : meet_pictures(it, level, pictures, start, ray);
    return along < 0.0 ? along : clamp(along, span.x, span.y);
}

// As `terrain_surface`. A picture counts as far as it shows this very point.
void impostor_surface(GpuSceneBuffers scene, View view, uint slot, inout Surface surface) {
    Sight sight = sight_of(scene, view, slot, view_grain(view));
    Impostor it = sight.it;
    vec3 point = sight.inward * (surface.position - sight.centre);
    bool is_volume = it.form == FORM_VOXELS;
    Pictures pictures = nearest_pictures(sight);
    mat4 sum = mat4(0.0);
    float total = 0.0;
    do {
        Picture picture = pictures.first;
        pictures = Pictures(pictures.second, pictures.third, Picture(0.0));
        vec3 at = is_volume ? point : point * axes(picture);
        vec4 shape;
        if (is_volume) shape = look_at_map(it, it.shape, picture[0].xy, at, sight.level);
        else shape = shape_at(it, sight.level, picture, at.xy);
        float weight = is_volume ? 1.0 : picture[1].w * (shape.a + 0.01) / (0.05 + abs(2.0 * shape.r - 1.0 - at.z));
        vec4 glow = it.brightness > 0.0 ? look_at_map(it, it.glow, picture[0].xy, at, sight.level) : vec4(0.0);
        sum += mat4(shape, look_at_map(it, it.color, picture[0].xy, at, sight.level), look_at_map(it, it.normal, picture[0].xy, at, sight.level), glow) * weight;
        total += weight;
    } while (!is_volume && pictures.first[1].w > 0.0);
    sum /= total;
    vec3 normal = safe_normalize((sum[2].xyz * 2.0 - 1.0) * sight.inward);
    // A voxel may hold both sides of a leaf.
    surface.normal = surface.face = is_volume && dot(normal, surface.to_eye) < -0.2 ? -normal : normal;
    surface.footprint = onto_face(surface.footprint, surface.face, surface.to_eye);
    surface.base_color = sum[1].rgb;
    // Rounding to bytes shortens a normal by up to 0.007.
    surface.spread = max(0.993 - length(sum[2].xyz * 2.0 - 1.0), 0.0);
    surface.roughness = sum[0].g;
    surface.metallic = sum[0].b;
    surface.specular = sum[1].a;
    surface.occlusion = sum[2].a;
    surface.emissive = sum[3].rgb * it.brightness;
    // The light sees other pictures, whose depths differ by a texel or so.
    surface.bulge = 2.0 * exp2(max(sight.level, 0.0)) / it.side * length(sight.outward[1]);
}
