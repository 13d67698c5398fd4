//! Makes light agree where charts meet on a smooth surface. They are found by nearness, so it works across T-junctions
//! and between instances. Each pair of points is then drawn to its mean in turn: Kaczmarz, 1937.

use glam::{IVec3, Vec2, Vec3};
use rustc_hash::FxHashMap;

use super::charts::CREASE;
use super::instance::InstanceLightmap;

const ROUNDS: usize = 8;
/// In texels: between the points along an edge, and the widest gap that is a seam.
const STEP: f32 = 0.5;
const GAP: f32 = 0.02;
/// More edges than this within a texel or two are finer than a lightmap shows.
const MOST_NEAR: usize = 32;

/// On the border of a chart.
struct Edge {
    baked: usize,
    ends: [Vec3; 2],
    normals: [Vec3; 2],
    flat: [Vec2; 2],
}

/// A sheet, and four of its texels with their weights.
type Tap = (usize, [(usize, f32); 4]);

impl Edge {
    fn shares(&self) -> impl Iterator<Item = f32> + use<> {
        let count = (self.flat[0].distance(self.flat[1]) / STEP).ceil().max(1.0);
        (0..count as u32).map(move |it| (it as f32 + 0.5) / count)
    }

    /// None near a wall, which may stand on the seam.
    fn tap(&self, all_baked: &[InstanceLightmap], side: u32, share: f32) -> Option<Tap> {
        let (baked, at) = (&all_baked[self.baked], self.flat[0].lerp(self.flat[1], share));
        let size = baked.unwrapped.size;
        let first = at.as_uvec2().min(size - 2);
        let corners = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|step| {
            let texel = first + glam::UVec2::from(step);
            (((side * size.y + texel.y) * size.x + texel.x) as usize, at - texel.as_vec2())
        });
        let is_clear = corners.iter().all(|it| baked.clearance(it.0, it.1) > 0.1);
        is_clear.then(|| (self.baked, corners.map(|it| (it.0, (1.0 - it.1.abs()).element_product()))))
    }
}

pub(crate) fn stitch(all_baked: &mut [InstanceLightmap]) {
    let (origin, mut edges) = (all_baked.first().map_or(Vec3::ZERO, |it| it.static_mesh.stamp.point), Vec::new());
    for (baked, it) in all_baked.iter().enumerate() {
        let mesh = it.static_mesh.instance.mesh.read();
        for patch in it.unwrapped.patches.iter().filter(|it| it.borders.contains(&true)) {
            let placed = it.static_mesh.place(&mesh, patch, origin);
            for ends in (0..3).filter(|&it| patch.borders[it]).map(|it| [it, (it + 1) % 3]) {
                let (normals, flat) = (ends.map(|it| placed.normals[it]), ends.map(|it| patch.flat[it]));
                edges.push(Edge { baked, ends: ends.map(|it| placed.corners[it]), normals, flat });
            }
        }
    }
    let [metres, texels] = edges
        .iter()
        .fold([0.0; 2], |[a, b], it| [a + it.ends[0].distance(it.ends[1]), b + it.flat[0].distance(it.flat[1])]);
    let texel = metres / texels;
    let cell = |edge: &Edge, share: f32| {
        (edge.ends[0].lerp(edge.ends[1], share) / (2.0 * texel) + Vec3::new(0.31, 0.47, 0.59)).floor().as_ivec3()
    };
    let mut near = FxHashMap::<IVec3, Vec<usize>>::default();
    for (index, edge) in edges.iter().enumerate() {
        for share in edge.shares() {
            let list = near.entry(cell(edge, share)).or_default();
            list.extend((list.last() != Some(&index) && list.len() < MOST_NEAR).then_some(index));
        }
    }

    let mut pairs: Vec<[Tap; 2]> = Vec::new();
    for (index, edge) in edges.iter().enumerate() {
        for share in edge.shares() {
            let (point, normal) =
                (edge.ends[0].lerp(edge.ends[1], share), edge.normals[0].lerp(edge.normals[1], share).normalize());
            for other in near[&cell(edge, share)].iter().filter(|&&it| it != index).map(|&it| &edges[it]) {
                let along = ((point - other.ends[0]).dot(other.ends[1] - other.ends[0])
                    / other.ends[0].distance_squared(other.ends[1]))
                .clamp(0.0, 1.0);
                let meets = other.ends[0].lerp(other.ends[1], along).distance(point) < GAP * texel;
                if meets && other.normals[0].lerp(other.normals[1], along).normalize().dot(normal) > CREASE {
                    let sides = 0..all_baked[edge.baked].sides.min(all_baked[other.baked].sides);
                    pairs.extend(sides.filter_map(|side| {
                        Some([edge.tap(all_baked, side, share)?, other.tap(all_baked, side, along)?])
                    }));
                }
            }
        }
    }
    for pair in (0..ROUNDS).flat_map(|_| &pairs) {
        let [a, b] = pair.map(|(baked, taps)| taps.iter().map(|it| all_baked[baked].light[it.0] * it.1).sum::<Vec3>());
        let step = 0.5 * (b - a) / pair.iter().flat_map(|it| it.1).map(|it| it.1 * it.1).sum::<f32>();
        for (&(baked, taps), step) in pair.iter().zip([step, -step]) {
            taps.iter().for_each(|it| {
                all_baked[baked].light[it.0] = (all_baked[baked].light[it.0] + step * it.1).max(Vec3::ZERO)
            });
        }
    }
}
