// Light sampling: picks a point on a light. Lamps and glowing triangles are found down a tree, by what each branch may give here:
// Conty and Kulla, "Importance Sampling of Many Lights with Adaptive Tree Splitting", 2018.

#include "gi/random.glsl"
#include "gi/path_tracer/surface.glsl"

// Light that would arrive if nothing were in its way.
struct LightSample {
    vec3 direction;
    float reach;
    // Exposed, and divided by the pdf with which it was picked.
    vec3 light;
    // What weighs it against a path that finds the same light; zero if none can.
    float pdf;
    // Of a light with an area, which no path meets: its slot, or NONE; the pdf of the point on it; and the chance that it was picked.
    uint area_light;
    float area_pdf;
    float chance;
};

LightSample plain_sample(vec3 direction, float reach, vec3 light, float pdf) {
    return LightSample(direction, reach, light, pdf, NONE, 0.0, 1.0);
}

// Veach's power heuristic. A technique without a pdf has no rival.
float mis_weight(float own, float rival) {
    float ratio = rival / own;
    return own > 0.0 ? 1.0 / (1.0 + ratio * ratio) : 1.0;
}

// As if emitters were picked by their power alone. Weights need only sum to one, so this spares a second walk of the tree.
float emitter_pdf(World world, uint slot, float distance, float cosine) {
    float glow = max_component(world.scene.materials.at[world.scene.instances.at[slot].material].emissive);
    return slot < world.first_unsampled && glow > 0.0 ? glow * distance * distance / (world.emitter_power * max(cosine, 1e-6)) : 0.0;
}

vec3 sky_light(World world, vec3 direction) {
    return world.ibl.ambient + (HAS_SKY ? world.ibl.scale * storable(sky_radiance(world.sky, direction, 0.0)) : vec3(0.0));
}

// The sum before an entry of a row, and the sum with it.
vec2 sky_span(World world, uint first, uint index) {
    return vec2(index > 0 ? uintBitsToFloat(world.sky_sums.at[first + max(index, 1) - 1]) : 0.0, uintBitsToFloat(world.sky_sums.at[first + index]));
}

float cell_pdf(World world, vec2 span) {
    return (span.y - span.x) / uintBitsToFloat(world.sky_sums.at[(SKY_COLUMNS + 1) * SKY_ROWS - 1]) * (float(SKY_COLUMNS * SKY_ROWS) / (4.0 * PI));
}

float sky_pdf(World world, vec3 direction) {
    if (!HAS_SKY) return 0.0;
    vec2 randoms = vec2(direction.xz == vec2(0.0) ? 0.0 : fract(atan(direction.z, direction.x) / (2.0 * PI)), 0.5 * direction.y + 0.5);
    uvec2 cell = min(uvec2(max(randoms, 0.0) * vec2(SKY_COLUMNS, SKY_ROWS)), uvec2(SKY_COLUMNS, SKY_ROWS) - 1);
    return cell_pdf(world, sky_span(world, cell.y * SKY_COLUMNS, cell.x));
}

// The entry of a row in which a share of its total lies. The share becomes that within the entry.
uint search_sky(World world, uint first, uint count, inout float fraction, out vec2 span) {
    float wanted = fraction * uintBitsToFloat(world.sky_sums.at[first + count - 1]);
    uint index = 0;
    [[unroll]] for (uint step = count / 2; step > 0; step /= 2) index += uintBitsToFloat(world.sky_sums.at[first + index + step - 1]) <= wanted ? step : 0;
    span = sky_span(world, first, index);
    fraction = clamp((wanted - span.x) / max(span.y - span.x, 1e-30), 0.0, 1.0);
    return index;
}

LightSample sample_sky(World world, vec2 randoms) {
    vec2 span;
    uint row = search_sky(world, SKY_COLUMNS * SKY_ROWS, SKY_ROWS, randoms.y, span), column = search_sky(world, row * SKY_COLUMNS, SKY_COLUMNS, randoms.x, span);
    vec3 direction = sphere_direction((vec2(column, row) + randoms) / vec2(SKY_COLUMNS, SKY_ROWS));
    float pdf = cell_pdf(world, span);
    return plain_sample(direction, FAR, pdf > 0.0 ? sky_light(world, direction) / pdf : vec3(0.0), pdf);
}

VisibleLight light_in(World world, uint slot) {
    return accumulate(world.lights.at[slot], ShadowedLight(slot, NONE, 0.0), world.view.eye, world.view.exposure);
}

LightSample sample_lamp(World world, uint slot, float chance, Site site, vec2 randoms) {
    VisibleLight light = light_in(world, slot);
    Arrival it = sample_arrival(light, site.position, randoms);
    vec3 arriving = light.intensity * cookie(light, site.position, 0.0) * ((light.layers & site.layers) != 0 ? it.share / chance : 0.0);
    return LightSample(it.direction, light.w > 0.0 ? it.reach * 0.9999 : FAR, arriving, 0.0, is_area(light.form) ? slot : NONE, it.pdf, chance);
}

// `normal` is zero where light from any side counts.
float importance(World world, uint source, LightNode node, Site site, vec3 normal) {
    if (source != SOURCE_EMITTERS && node.child >= LEAF) {
        if (dot(node.centre - site.position, node.centre - site.position) > node.range * node.range) return 0.0;
        VisibleLight light = light_in(world, node.child - LEAF);
        vec3 direction;
        float share = falloff(light, site.position, direction) * max_component(light.intensity), lean = is_area(light.form) ? node.radius / distance(light.position, site.position) : 0.0;
        return share > 0.0 && (light.layers & site.layers) != 0 ? share * (normal == vec3(0.0) ? 1.0 : clamp(dot(normal, direction) + lean, 0.0, 1.0)) : 0.0;
    }
    if (source == SOURCE_SUNS) return node.power * world.view.exposure;
    vec3 offset = node.centre - site.position;
    float squared = max(dot(offset, offset), max(0.5 * node.radius * node.radius, 1e-12)), within = dot(offset, offset) / (node.range * node.range);
    float facing = normal == vec3(0.0) ? 1.0 : clamp((dot(normal, offset) + node.radius) * inversesqrt(squared), 0.0, 1.0);
    return node.power * world.view.exposure * facing * max(1.0 - within, 0.0) / squared;
}

LightSample sample_light(World world, uint source, Site site, vec3 normal, Random random, uint pair) {
    vec2 randoms = draw(random, pair);
    if (HAS_SKY && source == SOURCE_SKY) return sample_sky(world, randoms);

    // All nodes of the cut are weighed. Threads read them together, and among a few lamps that is exact.
    uint index = 0, count = world.cut_sizes[source], child = NONE;
    float total = 0.0, wanted = FAR, sum = 0.0, chance = 0.0;
    [[dont_unroll]] do {
        LightNode node = world.light_nodes.at[world.cuts[source] + (index < count ? index : index - count)];
        float weight = importance(world, source, node, site, normal);
        if (weight > 0.0 && sum <= wanted) {
            child = node.child;
            chance = weight;
            randoms.x = index < count ? randoms.x : min((wanted - sum) / weight, 0.99999994);
        }
        sum += weight;
        // The first round finds their sum, and the second the one that it falls on.
        if (++index == count) {
            wanted = randoms.x * (total = sum);
            sum = 0.0;
        }
    } while (index < count || index < 2 * count && count > 1 && total > 0.0 && sum <= wanted);
    if (!(total > 0.0)) return plain_sample(normal, 0.0, vec3(0.0), 0.0);
    float left = chance /= total;
    if (child < LEAF) do {
        // Each choice uses up digits of the share.
        if (left < 1e-3) {
            randoms.x = to_share(hash(hash(random.seed + pair + child) + random.index));
            left = 1.0;
        }
        vec2 weights = vec2(0.0);
        uvec2 children = uvec2(0);
        LightNode node, sibling;
        SCALARIZE_LOADS(uint, child, same,
            node = LightNodeAligned(world.light_nodes).at[same];
            sibling = LightNodeAligned(world.light_nodes).at[same + 1];
        )
        for (uint side = 0; side < 2; side++) {
            weights = vec2(weights.y, importance(world, source, node, site, normal));
            children = uvec2(children.y, node.child);
            node = sibling;
        }
        if (!(weights.x + weights.y > 0.0)) return plain_sample(normal, 0.0, vec3(0.0), 0.0);
        float first = weights.x / (weights.x + weights.y), taken = randoms.x < first ? first : 1.0 - first;
        child = randoms.x < first ? children.x : children.y;
        randoms.x = min((randoms.x < first ? randoms.x : randoms.x - first) / taken, 0.99999994);
        chance *= taken;
        left *= taken;
    } while (child < LEAF);
    if (source != SOURCE_EMITTERS) return sample_lamp(world, child - LEAF, chance, site, randoms);

    Triangle it;
    uint flags;
    vec3 glow;
    SCALARIZE_LOADS(uint, child, same,
        it = TriangleAligned(world.emitters).at[same - LEAF];
        flags = world.scene.materials.at[world.scene.instances.at[it.slot].material].flags;
        glow = world.scene.materials.at[world.scene.instances.at[it.slot].material].emissive;
    )
    // Heitz, "A Low-Distortion Map Between Triangle and Square", 2019.
    randoms -= 0.5 * min(randoms.x, randoms.y);
    vec3 point = it.corner + it.edge_1 * randoms.x + it.edge_2 * randoms.y, area = 0.5 * cross(it.edge_1, it.edge_2);
    vec3 direction = safe_normalize(point - site.position);
    if (USES(flags, MAPPED | MASKED | BLENDED | CUSTOM)) {
        Surface skin = skin_met(world, it.slot, it.number, point, direction);
        glow = skin.emissive * skin.alpha;
    }
    float reach = distance(point, site.position), seen = is_back(flags, area, direction) ? 0.0 : abs(dot(area, direction)), cosine = seen / length(area);
    vec3 light = reach > site.margin ? glow * (world.view.exposure * seen / (chance * reach * reach)) : vec3(0.0);
    return plain_sample(direction, reach, light, emitter_pdf(world, it.slot, reach, cosine));
}

// How much of it gets to a site.
vec3 unshadowed(World world, LightSample it, Site site, bool goes_through) {
    vec3 start = leave(site, it.direction, goes_through), direction = it.direction;
    float reach = it.reach;
    if (reach < FAR) {
        vec3 span = site.position - start + direction * reach;
        direction = safe_normalize(span);
        reach = length(span) * 0.9995 - site.margin;
    }
    return transmittance(world, start, direction, reach, it.pdf == 0.0);
}

// NaN, as from a user's shader, counts as no light.
vec3 finite(vec3 light) {
    return all(lessThan(abs(light), vec3(1e18))) ? max(light, 0.0) : vec3(0.0);
}
