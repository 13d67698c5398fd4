//! Keeps surfaces that lie close over one another in their order at every level of detail, as a body under its clothes.
//!
//! Each mesh picks its level by itself, so neither may cross the middle of the gap. Where a level strays further than that,
//! its vertices are moved away from the other surface by the rest: outwards for the outer one, and inwards for the inner.
//! One that lies between two can go neither way, and keeps such levels for when it is small.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{Affine3A, Vec3};
use rayon::prelude::*;

use super::islands::Islands;
use super::{Places, borders};
use crate::base::{Aabb, bvh};
use crate::graphics::mesh::Mesh;
use crate::graphics::mesh::probes::{Probe, Probes, transformed, triangle};

/// Of each mesh, so many of the islands with the most triangles count, if they have the second many.
const MOST_SHEETS: usize = 32;
const FEWEST_TRIANGLES: usize = 48;
/// The points of a sheet from which another is looked for, and how many of them must find it.
const PROBES: usize = 24;
const LEAST_FOUND: usize = PROBES / 4;
/// The widest gap, as a share of the sheet's size. A level that strays further is drawn only a few pixels across.
const WIDEST_GAP: f32 = 0.03;

/// An island of a mesh: the place of the mesh, and the island's number.
pub(crate) type Sheet = (usize, u32);

/// For each island of a mesh that lies close to other surfaces: how far below it the nearest is, and how far above, in the
/// mesh's units. They are infinite where there is none.
#[derive(Clone, Default)]
pub(crate) struct Gaps(BTreeMap<u32, [f32; 2]>);

/// A number for meshes that have been [kept apart](keep_apart) from each other.
pub(crate) fn new_family() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// Each mesh comes with its place among the others. Returns, for those that need it, a form whose levels keep their distance.
pub(crate) fn keep_apart(meshes: &[(&Mesh, Affine3A)]) -> Vec<(usize, Mesh)> {
    let gaps = find_gaps(meshes, |_, _| true);
    gaps.par_iter().enumerate().filter_map(|(place, it)| Some((place, it.kept_by(meshes[place].0)?))).collect()
}

/// Those of each mesh, to the meshes that `counts` pairs it with.
pub(crate) fn find_gaps(meshes: &[(&Mesh, Affine3A)], counts: impl Fn(usize, usize) -> bool + Sync) -> Vec<Gaps> {
    let (islands, mut gaps): (Vec<Option<Islands>>, _) =
        (meshes.par_iter().map(|it| islands(it.0)).collect(), vec![Gaps::default(); meshes.len()]);
    let all = || {
        meshes
            .par_iter()
            .zip(&islands)
            .enumerate()
            .filter_map(|(place, (it, islands))| Some((place, it, islands.as_ref()?)))
    };
    let probes: Vec<Probe<Sheet>> = all().flat_map_iter(|(place, it, islands)| probes(place, it, islands)).collect();
    if probes.iter().all(|it| it.owner == probes[0].owner) {
        return gaps;
    }
    let probes = Probes::new(probes);

    // From each probe's sheet to another, with how far above that lies.
    let crossings = all().flat_map_iter(|(place, (mesh, placed), islands)| {
        let mut found: Vec<(Sheet, Sheet, f32)> = Vec::new();
        for corners in mesh.drawn_indices().as_chunks::<3>().0 {
            let sheet = (place, islands.of_vertex[corners[0] as usize]);
            probes.each_meeting(triangle(mesh, placed, corners), |own, gap| {
                found.extend((own != sheet && counts(own.0, place)).then_some((own, sheet, gap)));
            });
        }
        found
    });
    for ((place, island), gap) in neighbours(crossings.collect()) {
        let mut sides = [f32::INFINITY; 2];
        sides[usize::from(gap > 0.0)] = gap.abs() / meshes[place].1.matrix3.determinant().abs().cbrt();
        gaps[place].narrow(&Gaps([(island, sides)].into()));
    }
    gaps
}

/// None unless it has levels of detail.
fn islands(mesh: &Mesh) -> Option<Islands> {
    (!mesh.lods.is_empty()).then(|| Islands::find(mesh))?
}

fn probes(place: usize, (mesh, placed): &(&Mesh, Affine3A), islands: &Islands) -> Vec<Probe<Sheet>> {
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
            probes.extend(normal.map(|normal| Probe { owner: (place, island), point, normal, reach }));
            *left = *step;
        }
        *left -= 1;
    }
    probes
}

impl Probes<Sheet> {
    /// In the mesh's space.
    pub(crate) fn of(mesh: &Mesh) -> Self {
        Self::new(islands(mesh).map(|it| probes(0, &(mesh, Affine3A::IDENTITY), &it)).unwrap_or_default())
    }

    /// Whether enough of one sheet's meet these triangles on one side. If not, [`find_gaps`] finds no gap by them.
    pub(crate) fn find_layer(&self, mut triangles: impl Iterator<Item = [Vec3; 3]>, placed: &Affine3A) -> bool {
        let (mut counts, mut most) = (BTreeMap::<(Sheet, bool), usize>::new(), 0);
        triangles.any(|triangle| {
            self.each_meeting(transformed(triangle, placed), |sheet, gap| {
                most = most.max(*counts.entry((sheet, gap > 0.0)).and_modify(|it| *it += 1).or_insert(1));
            });
            most >= LEAST_FOUND
        })
    }
}

/// Each sheet that lies close to another, with how far above that one is.
fn neighbours(mut crossings: Vec<(Sheet, Sheet, f32)>) -> Vec<(Sheet, f32)> {
    crossings.sort_unstable_by(|a, b| (a.0, a.1).cmp(&(b.0, b.1)).then(a.2.total_cmp(&b.2)));
    let mut found: Vec<(Sheet, f32)> = Vec::new();
    for pair in crossings.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)) {
        let (below, above) = pair.split_at(pair.partition_point(|it| it.2 < 0.0));
        // Surfaces that pass through each other have no order to keep. A few probes may lie at a hem.
        let (most, rest) = if above.len() > below.len() { (above, below) } else { (below, above) };
        if most.len() >= LEAST_FOUND.max(4 * rest.len()) {
            let (own, other, gap) =
                most[if most[0].2 > 0.0 { most.len() / 8 } else { most.len() - 1 - most.len() / 8 }];
            found.extend([(own, gap), (other, -gap)]);
        }
    }
    found
}

impl Gaps {
    /// To the nearer of each. Returns whether any has narrowed by more than measuring it again might.
    pub(crate) fn narrow(&mut self, others: &Self) -> bool {
        let mut has_narrowed = false;
        for (&island, other) in &others.0 {
            let own = self.0.entry(island).or_insert([f32::INFINITY; 2]);
            has_narrowed |= (0..2).any(|side| other[side] < 0.95 * own[side]);
            *own = [0, 1].map(|side| own[side].min(other[side]));
        }
        has_narrowed
    }

    /// A form of the mesh whose levels cross the middle of none. None if no level comes near that.
    pub(crate) fn kept_by(&self, mesh: &Mesh) -> Option<Mesh> {
        let narrowest = self.0.values().flatten().copied().reduce(f32::min)?;
        mesh.lods.last().filter(|it| it.error > 0.5 * narrowest)?;
        let (Aabb { min, max }, Places { welded, .. }) = (mesh.bounds?, Places::of(&mesh.positions));
        let islands = Islands::of(mesh, &welded)?;
        // Vertices at one place go one way, and those of open borders stay, so nothing cracks.
        let (mut normals, borders) = (vec![Vec3::ZERO; welded.len()], borders(mesh.drawn_indices(), &welded));
        for corners in mesh.drawn_indices().as_chunks::<3>().0 {
            let [a, b, c] = triangle(mesh, &Affine3A::IDENTITY, corners);
            corners.iter().for_each(|&it| normals[welded[it as usize] as usize] += (b - a).cross(c - a));
        }
        let (mut order, mut positions): (Vec<u32>, _) = ((0..welded.len() as u32).collect(), mesh.positions.to_vec());
        let (mut lods, mut copies, mut least_error) = (mesh.lods.clone(), vec![0; order.len()], 0f32);
        for lod in &mut lods {
            let (first, mut error) = (order.len() as u32, lod.error);
            for index in lod.indices.to_mut() {
                let (vertex, island) = (*index as usize, islands.of_vertex[*index as usize]);
                let Some(&[below, above]) = self.0.get(&island) else { continue };
                let widest = 2.0 * WIDEST_GAP * islands.all[island as usize].0.half_size().max_element();
                let excess = lod.error - 0.5 * below.min(above);
                if excess <= 0.0 || borders[vertex] {
                    continue;
                }
                if lod.error + excess > 0.5 * below.max(above) {
                    error = error.max(widest);
                    continue;
                }
                if copies[vertex] < first {
                    let shift = excess.min(widest);
                    let away = normals[welded[vertex] as usize].normalize_or_zero() * shift.copysign(above - below);
                    (copies[vertex], error) = (order.len() as u32, error.max(lod.error + shift));
                    order.push(*index);
                    positions.push((positions[vertex] + away).clamp(min, max));
                }
                *index = copies[vertex];
            }
            least_error = least_error.max(error);
            lod.error = least_error;
        }
        let is_changed = lods.iter().zip(&mesh.lods).any(|(new, old)| new.error != old.error);
        let shifted = is_changed.then(|| Mesh {
            positions: positions.into(),
            indices: mesh.indices.clone(),
            lods,
            ..mesh.gather(&order)
        });
        shifted.map(Mesh::in_order_of_use)
    }
}
