#version 460
// Culls the items' triangles, and draws the small ones, masked or not.

#include "geometry/soft_raster/triangle.glsl"
#include "geometry/meshlet/triangles.glsl"
#include "shading/alpha_test.glsl"

PARAMS {
    TriangleCulling triangles;
    INOUT(uvec2) pixels;
    INOUT(uint) covered;
    // The high bits of its pixels' ids.
    uint phase_bits;
    // Of a triangle's box.
    float most_pixels;
} params;

ivec4 span;
// Of the triangle at hand, if it is masked: what its corners pass on over their w, and the gradients of its UVs.
bool is_masked;
mat3x4 alpha_corners;
mat2 gradients;

bool is_covered(int at, float depth, vec2 weights) {
    if (floatBitsToUint(depth) < params.pixels.at[at].y) return false;
    if (!SCENE_USES(MASKED) || !is_masked) return true;
    vec4 point = alpha_corners * vec3(1.0 - weights.x - weights.y, weights);
    alpha_point = point.xyz / point.w;
    return raw_alpha(params.triangles.scene, gradients) >= alpha_factors().y;
}

void prepare_mask(Instance instance, ScreenTriangle triangle) {
    GpuSceneBuffers scene = params.triangles.scene;
    uint table = params.triangles.listed.at[triangle.item].x, others = scene.geometry.at[table + 2 * triangle.number + 1];
    uvec3 entries = uvec3(triangle.number, others & 255, others >> 8 & 255);
    mat3x2 uvs;
    [[unroll]] for (uint corner = 0; corner < 3; corner++) {
        pass_alpha(scene, instance, table + 2 * entries[corner]);
        alpha_corners[corner] = vec4(alpha_point, 1.0) / triangle.w[corner];
        uvs[corner] = alpha_point.xy;
    }
    mat2 edges = transpose(mat2(triangle.x.yz - triangle.x.x, triangle.y.yz - triangle.y.x));
    gradients = mat2(uvs[1] - uvs[0], uvs[2] - uvs[0]) * inverse(edges) * (256.0 * params.triangles.view.footprint);
}

bool draw_in_compute(uint slot, ScreenTriangle triangle) {
    GpuSceneBuffers scene = params.triangles.scene;
    Instance instance = scene.instances.at[slot];
    View view = params.triangles.view;
    is_masked = LOADS_AND_USES(scene.materials.at[instance.material].flags, MASKED);
    if (triangle.span.x * triangle.span.y > params.most_pixels || max(triangle.span.x, triangle.span.y) > SOFT_RASTER_SPAN) return false;
    if (draw_class_of(scene, instance, SHAPING_ROLES) != 0 || opacity_of(scene, instance) < 1.0 || stand_in_share(scene, instance, view.eye, view.tolerance) > 0.0) return false;
    if (is_masked) prepare_mask(instance, triangle);
    uint id = params.phase_bits | triangle.item * MESHLET_TRIANGLES | triangle.number;
    draw_triangle(ivec3(triangle.x), ivec3(triangle.y), triangle.z / triangle.w, triangle.hidden, id, Pixels(uint64_t(params.pixels)), ivec2(view.size), span);
    return true;
}

void main() {
    span = ivec4(params.triangles.view.size, 0, 0);
    cull_triangles(params.triangles);
    if (span.x <= span.z) cover(params.covered, span.xy, span.zw);
}
