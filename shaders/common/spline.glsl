// Of a cubic B-spline, for the four texels around a point that lies `t` past the second.
vec4 spline_weights(float t) {
    vec2 ends = vec2(1.0 - t, t), cubes = ends * ends * ends, middles = (3.0 * ends - 6.0) * ends * ends + 4.0;
    return vec4(cubes.x, middles.yx, cubes.y) / 6.0;
}
