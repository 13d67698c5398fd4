//! Keeps surfaces that lie close over one another in their order at every level of detail, as a body under its clothes.
//!
//! Each mesh picks its level by itself, so neither may cross the middle of the gap. Where a level strays further than that,
//! its vertices are moved away from the other surface by the rest: outwards for the outer one, and inwards for the inner.

use glam::{Affine3A, Vec3, Vec3A};
use obvhs::aabb::Aabb as Bounds;
use rayon::prelude::*;

use super::islands::Islands;
use super::{Places, borders};
use crate::base::{Aabb, bvh};
use crate::graphics::mesh::Mesh;

/// Of each mesh, so many of the islands with the most triangles count, if they have the second many.
const MOST_SHEETS: usize = 32;
const FEWEST_TRIANGLES: usize = 48;
/// The points of a sheet from which another is looked for, and how many of them must find it.
const PROBES: usize = 24;
const LEAST_FOUND: usize = PROBES / 4;
/// The widest gap, as a share of the sheet's size. A level that strays further is drawn only a few pixels across.
const WIDEST_GAP: f32 = 0.03;
/// Layers face the same way, to within this cosine.
const ALIGNED: f32 = 0.7;

/// An island of a mesh: the place of the mesh, and the island's number.
type Sheet = (usize, u32);

/// A segment through a sheet, along its normal.
struct Probe {
    sheet: Sheet,
    point: Vec3,
    normal: Vec3,
    reach: f32,
}

/// Each mesh comes with its place among the others. Returns, for those that need it, a form whose levels keep their distance.
pub(crate) fn keep_apart(meshes: &[(&Mesh, Affine3A)]) -> Vec<(usize, Mesh)> {
    let islands = |it: &(&Mesh, Affine3A)| {
        (!it.0.lods.is_empty()).then(|| Islands::of(it.0, &Places::of(&it.0.positions).welded))?
    };
    let islands: Vec<Option<Islands>> = meshes.par_iter().map(islands).collect();
    let all = || {
        meshes
            .par_iter()
            .zip(&islands)
            .enumerate()
            .filter_map(|(place, (it, islands))| Some((place, it, islands.as_ref()?)))
    };
    let probes: Vec<Probe> = all().flat_map_iter(|(place, it, islands)| probes(place, it, islands)).collect();
    if probes.iter().all(|it| it.sheet == probes[0].sheet) {
        return Vec::new();
    }
    let tree = bvh::tree(&probes.iter().map(Probe::bounds).collect::<Vec<Bounds>>());

    // From each probe's sheet to another, with how far above that lies.
    let crossings = all().flat_map_iter(|(place, (mesh, placed), islands)| {
        let mut found: Vec<(Sheet, Sheet, f32)> = Vec::new();
        for corners in mesh.drawn_indices().as_chunks::<3>().0 {
            let (sheet, triangle) = ((place, islands.of_vertex[corners[0] as usize]), triangle(mesh, placed, corners));
            let bounds = Bounds::from_points(&triangle.map(Vec3A::from));
            tree.aabb_traverse(bounds, |tree, node| {
                let node = &tree.nodes[node as usize];
                let own = tree.primitive_indices.iter().skip(node.first_index as usize).take(node.prim_count as usize);
                let others = own.map(|&it| &probes[it as usize]).filter(|it| it.sheet != sheet);
                found.extend(others.filter_map(|it| Some((it.sheet, sheet, it.meet(triangle)?))));
                true
            });
        }
        found
    });
    let neighbours = neighbours(crossings.collect());
    let shifted = neighbours.par_chunk_by(|a, b| a.0.0 == b.0.0).filter_map(|own| {
        let (place, (mesh, placed)) = (own[0].0.0, &meshes[own[0].0.0]);
        let scale = placed.matrix3.determinant().abs().cbrt();
        let gap = |island: u32| own.binary_search_by_key(&island, |it| it.0.1).ok().map(|it| own[it].1 / scale);
        Some((place, shift_levels(mesh, islands[place].as_ref()?, gap)?))
    });
    shifted.collect()
}

/// Counter-clockwise from the front.
fn triangle(mesh: &Mesh, placed: &Affine3A, corners: &[u32; 3]) -> [Vec3; 3] {
    let [a, b, c] = corners.map(|it| placed.transform_point3(mesh.positions[it as usize]));
    if placed.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
}

fn probes(place: usize, (mesh, placed): &(&Mesh, Affine3A), islands: &Islands) -> Vec<Probe> {
    let mut largest: Vec<usize> = (0..islands.all.len()).filter(|&it| islands.all[it].1 >= FEWEST_TRIANGLES).collect();
    largest.sort_by_key(|&it| std::cmp::Reverse(islands.all[it].1));
    // For each island, the triangles until its next probe, and those between two.
    let (mut countdowns, mut probes) = (vec![(usize::MAX, 0); islands.all.len()], Vec::new());
    for (island, step) in largest.into_iter().take(MOST_SHEETS).map(|it| (it, islands.all[it].1 / PROBES)) {
        countdowns[island] = (step / 2, step);
    }
    for corners in mesh.drawn_indices().as_chunks::<3>().0 {
        let island = islands.of_vertex[corners[0] as usize];
        let (left, step) = &mut countdowns[island as usize];
        if *left == 0 {
            let ([a, b, c], size) =
                (triangle(mesh, placed, corners), islands.all[island as usize].0.transformed(placed).half_size());
            let (point, reach) = ((a + b + c) / 3.0, 2.0 * WIDEST_GAP * size.max_element());
            let normal = (b - a).cross(c - a).try_normalize().filter(|_| (point.length() + reach) < bvh::FARTHEST);
            probes.extend(normal.map(|normal| Probe { sheet: (place, island), point, normal, reach }));
            *left = *step;
        }
        *left -= 1;
    }
    probes
}

impl Probe {
    fn bounds(&self) -> Bounds {
        Bounds::from_points(&[-self.reach, self.reach].map(|it| Vec3A::from(self.point + self.normal * it)))
    }

    /// How far above it a triangle lies that faces the same way.
    fn meet(&self, corners: [Vec3; 3]) -> Option<f32> {
        let [a, b, c] = corners.map(|it| it - self.point);
        let face = (b - a).cross(c - a).try_normalize().filter(|it| it.dot(self.normal) > ALIGNED)?;
        let is_within = [(a, b), (b, c), (c, a)].iter().all(|(from, to)| from.cross(*to).dot(self.normal) >= 0.0);
        Some(face.dot(a) / face.dot(self.normal)).filter(|it| is_within && it.abs() <= self.reach && *it != 0.0)
    }
}

/// In order, each sheet that lies close to another, with how far above that one is. Of a sheet between two, it is the one
/// that more probes found.
fn neighbours(mut crossings: Vec<(Sheet, Sheet, f32)>) -> Vec<(Sheet, f32)> {
    crossings.sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(a.2.total_cmp(&b.2)));
    let mut found: Vec<(Sheet, usize, f32)> = Vec::new();
    for pair in crossings.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (below, above) = pair.split_at(pair.partition_point(|it| it.2 < 0.0));
        // Surfaces that pass through each other have no order to keep. A few probes may lie at a hem.
        let (most, rest) = if above.len() > below.len() { (above, below) } else { (below, above) };
        if most.len() >= LEAST_FOUND.max(4 * rest.len()) {
            let (own, other, gap) =
                most[if most[0].2 > 0.0 { most.len() / 8 } else { most.len() - 1 - most.len() / 8 }];
            found.extend([(own, most.len(), gap), (other, most.len(), -gap)]);
        }
    }
    found.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.cmp(&a.1)).then(a.2.abs().total_cmp(&b.2.abs())));
    found.dedup_by_key(|it| it.0);
    found.into_iter().map(|it| (it.0, it.2)).collect()
}

/// `gap` tells how far above an island the surface lies that it must not cross. None if no level comes near that.
fn shift_levels(mesh: &Mesh, islands: &Islands, gap: impl Fn(u32) -> Option<f32>) -> Option<Mesh> {
    let (Aabb { min, max }, Places { welded, .. }) = (mesh.bounds?, Places::of(&mesh.positions));
    // Vertices at one place go one way, and those of open borders stay, so nothing cracks.
    let (mut normals, borders) = (vec![Vec3::ZERO; welded.len()], borders(mesh.drawn_indices(), &welded));
    for corners in mesh.drawn_indices().as_chunks::<3>().0 {
        let [a, b, c] = triangle(mesh, &Affine3A::IDENTITY, corners);
        corners.iter().for_each(|&it| normals[welded[it as usize] as usize] += (b - a).cross(c - a));
    }
    let (mut order, mut positions): (Vec<u32>, _) = ((0..welded.len() as u32).collect(), mesh.positions.to_vec());
    let (mut lods, mut copies, mut least_error) = (mesh.lods.clone(), vec![0; order.len()], 0f32);
    for lod in &mut lods {
        let (first, mut furthest) = (order.len() as u32, 0f32);
        for index in lod.indices.to_mut() {
            let (vertex, island) = (*index as usize, islands.of_vertex[*index as usize]);
            let Some(gap) = gap(island).filter(|it| lod.error > 0.5 * it.abs() && !borders[vertex]) else { continue };
            if copies[vertex] < first {
                let size = 2.0 * islands.all[island as usize].0.half_size().max_element();
                let shift = (lod.error - 0.5 * gap.abs()).min(WIDEST_GAP * size);
                let away = normals[welded[vertex] as usize].normalize_or_zero() * -shift.copysign(gap);
                (copies[vertex], furthest) = (order.len() as u32, furthest.max(shift));
                order.push(*index);
                positions.push((positions[vertex] + away).clamp(min, max));
            }
            *index = copies[vertex];
        }
        least_error = least_error.max(lod.error + furthest);
        lod.error = least_error;
    }
    let shifted = (order.len() > welded.len()).then(|| Mesh {
        positions: positions.into(),
        indices: mesh.indices.clone(),
        lods,
        ..mesh.gather(&order)
    });
    shifted.map(Mesh::in_order_of_use)
}
