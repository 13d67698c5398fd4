// Plates of crust, with glowing cracks between them.

vec3 hash(vec3 cell) {
    return fract(sin(cell * mat3(127.1, 311.7, 74.7, 269.5, 183.3, 246.1, 113.5, 271.9, 124.6)) * 43758.5);
}

// How much nearer the nearest of some drifting points is than the next.
float from_crack(vec3 position, float time) {
    vec2 nearest = vec2(9.0);
    for (int index = 0; index < 27; index++) {
        vec3 cell = floor(position) + vec3(index % 3, index / 3 % 3, index / 9) - 1.0;
        float apart = distance(position, cell + 0.5 + 0.4 * sin(0.3 * time + 6.28 * hash(cell)));
        nearest = vec2(min(nearest.x, apart), clamp(apart, nearest.x, nearest.y));
    }
    return nearest.y - nearest.x;
}

void surface(inout Surface it, Point at) {
    float heat = exp(-45.0 * from_crack(at.local_position * parameters.cells, at.time));
    it.emissive = parameters.glow * heat;
    it.roughness = mix(it.roughness, 1.0, heat);
}

vec3 displace(Vertex at) {
    return at.normal * 0.05 * sin(4.0 * at.local_position.x + 2.0 * at.time) * cos(3.0 * at.local_position.z);
}
