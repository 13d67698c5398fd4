//! Finds inverted hulls: inside-out copies of a model, a little larger, whose far sides show as its outline.
//!
//! A hull encloses its model. If it stopped light as other surfaces do, the model would be in the dark.

use glam::{Affine3A, Vec2, Vec3};
use rayon::prelude::*;

use super::lod::Islands;
use super::probes::{Probe, Probes, triangle};
use super::{Mesh, Topology};
use crate::base::bvh;

/// They are spread evenly over a mesh's area. Nearly all of a hull's face another mesh, which a room's do not.
const PROBES: usize = 256;
const LEAST_FOUND: usize = PROBES * 4 / 5;
/// The widest outline, as a share of the longest side of the hull's box, and of the shortest. A low hall's floor is further.
const WIDEST_GAP: [f32; 2] = [0.05, 0.4];

/// Each mesh comes with its place among the others. Returns the indices of the hulls. Blended meshes do not count.
pub(crate) fn find_hulls(meshes: &[(&Mesh, Affine3A)], is_blended: impl Fn(usize) -> bool + Sync) -> Vec<usize> {
    let all = || meshes.par_iter().enumerate().filter(|it| it.1.0.topology == Topology::Triangles && !is_blended(it.0));
    let probes = Probes::new(all().flat_map_iter(|(index, it)| probes(index, it).unwrap_or_default()).collect());
    if probes.bounds().is_none() {
        return Vec::new();
    }
    let meet = |(index, (mesh, placed)): (usize, &(&Mesh, Affine3A))| {
        let mut found = Vec::new();
        for corners in mesh.drawn_indices().as_chunks::<3>().0 {
            probes.each_meeting(triangle(mesh, placed, corners), |owner, gap| {
                found.extend((gap < 0.0).then_some((owner, -gap, index)));
            });
        }
        found
    };
    let mut met: Vec<((usize, usize), f32, usize)> = all().flat_map_iter(meet).collect();
    met.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
    met.dedup_by_key(|it| it.0);
    // A thin thing that is merely inside out meets itself first.
    let found: Vec<(usize, usize)> = met.into_iter().filter(|it| it.0.0 != it.2).map(|it| it.0).collect();
    let facing = found.chunk_by(|a, b| a.0 == b.0).filter(|it| it.len() >= LEAST_FOUND).map(|it| it[0].0);
    // A model faces its hull too, and one that is open may seem inside out as a whole.
    facing.filter(|&it| has_concave_parts(meshes[it].0)).collect()
}

/// Whether its connected components are inside out, on average over its area.
fn has_concave_parts(mesh: &Mesh) -> bool {
    let Some(Islands { all, of_vertex }) = Islands::find(mesh) else { return false };
    let convexity = |corners: &[u32; 3]| {
        let ([a, b, c], (bounds, _)) =
            (triangle(mesh, &Affine3A::IDENTITY, corners), all[of_vertex[corners[0] as usize] as usize]);
        f64::from((b - a).cross(c - a).dot(a - bounds.centre()) / bounds.half_size().max_element())
    };
    mesh.drawn_indices().as_chunks::<3>().0.iter().map(convexity).filter(|it| it.is_finite()).sum::<f64>() < 0.0
}

/// They point out of its back. None unless it is inside out.
fn probes(index: usize, (mesh, placed): &(&Mesh, Affine3A)) -> Option<Vec<Probe<(usize, usize)>>> {
    let bounds = mesh.bounds?.transformed(placed);
    let (centre, size) = (bounds.centre(), 2.0 * bounds.half_size().max_element());
    bvh::usable(bounds)?;
    let faces = || {
        let triangles = mesh.drawn_indices().as_chunks::<3>().0.iter().map(|it| triangle(mesh, placed, it));
        triangles.map(|it @ [a, b, c]: [Vec3; 3]| (it, (b - a).cross(c - a))).filter(|it| it.1.is_finite())
    };
    let (volume, area) = faces().fold((0.0, 0.0), |(volume, area), ([point, ..], face)| {
        (volume + f64::from(face.dot(point - centre)), area + f64::from(face.length()))
    });
    // A flat mesh has no inside, though rounding may give it one.
    if volume >= -1e-4 * area * f64::from(size) {
        return None;
    }
    let reach = (WIDEST_GAP[0] * size).min(WIDEST_GAP[1] * 2.0 * bounds.half_size().min_element());
    let (mut probes, mut so_far) = (Vec::new(), 0.0);
    for ([a, b, c], face) in faces() {
        so_far += f64::from(face.length());
        while (probes.len() as f64 + 0.5) * area < so_far * PROBES as f64 {
            // Successive multiples of these are spread evenly (Roberts, 2018).
            let shares = (Vec2::new(0.754_877_7, 0.569_840_3) * (probes.len() + 1) as f32).fract();
            let point = a.lerp(b.lerp(c, shares.x), shares.y.sqrt());
            let (owner, normal) = ((index, probes.len()), -face.normalize_or_zero());
            probes.push(Probe { owner, point, normal, reach });
        }
    }
    Some(probes)
}

impl Mesh {
    /// Whether its file has it as the inverted hull of another mesh.
    #[doc(hidden)]
    pub fn is_hull(&self) -> bool {
        self.is_hull
    }

    pub(crate) fn mark_as_hull(&mut self) {
        self.is_hull = true;
    }
}
