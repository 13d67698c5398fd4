// Darkens a pixel whose neighbours lie much further away, or face another way.

vec4 pass(Pixel at) {
    float edge = 0.0, depth = depth_at(at.uv);
    for (int side = 0; side < 8; side++) {
        vec2 uv = at.uv + 2.0 * vec2(cos(side * 0.785), sin(side * 0.785)) / vec2(at.size);
        if (depth_at(uv) > 1.05 * depth || distance(normal_at(uv), normal_at(at.uv)) > 0.7) edge = 1.0;
    }
    return mix(color_at(at.uv), vec4(parameters.ink, 1.0), edge);
}
