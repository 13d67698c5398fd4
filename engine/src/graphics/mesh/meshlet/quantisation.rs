//! The positions of meshlets in two words: 21 bits along each axis of the mesh's box.
//!
//! Meshes that meet have no grid in common, so a vertex of an open border stays exact. Its top bit is set, and its first word
//! leads to three floats.

use glam::Vec3;

use crate::base::Aabb;
use crate::graphics::mesh::Mesh;
use crate::graphics::mesh::lod::borders;

/// From the middle of the box to a side.
const STEPS: f32 = ((1 << 20) - 1) as f32;
/// The ends of a shorter edge stay exact too, or its triangle would tilt.
const LEAST_EDGE: f32 = 64.0;
/// In the mesh's units. A greater one could lift a wall through the poster on it.
const MOST_STEP: f32 = 1e-4;
/// With a greater share of exact vertices, too little is saved.
const MOST_EXACT: f32 = 0.25;
pub(super) const EXACT: u32 = 1 << 31;

pub(super) struct Quantiser {
    bounds: Aabb,
    /// For each vertex.
    is_exact: Vec<bool>,
}

impl Quantiser {
    /// `welded` is equal for vertices at one place. None for a mesh that is better left in floats, as foliage is.
    pub(super) fn new(mesh: &Mesh, welded: &[u32]) -> Option<Self> {
        let bounds = mesh.bounds.filter(|it| it.half_size().max_element() <= MOST_STEP * STEPS)?;
        let mut at_place = vec![false; welded.len()];
        let least = (LEAST_EDGE / STEPS * bounds.half_size().max_element()).powi(2);
        // A hierarchy keeps the borders of the full mesh.
        for indices in (0..=if mesh.has_hierarchy { 0 } else { mesh.lods.len() }).map(|it| mesh.level_indices(it)) {
            borders(indices, welded).into_iter().zip(welded).for_each(|(it, &place)| at_place[place as usize] |= it);
            for ends in indices.as_chunks().0.iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]) {
                let [from, to] = ends.map(|it| it as usize);
                if mesh.positions[from].distance_squared(mesh.positions[to]) < least {
                    [from, to].into_iter().for_each(|it| at_place[welded[it] as usize] = true);
                }
            }
        }
        let is_exact: Vec<bool> = welded.iter().map(|&it| at_place[it as usize]).collect();
        let share = is_exact.iter().filter(|it| **it).count() as f32 / is_exact.len() as f32;
        (share <= MOST_EXACT).then_some(Self { bounds, is_exact })
    }

    /// Along each axis, it moves a vertex by less.
    pub(super) fn step(&self) -> Vec3 {
        self.bounds.half_size() / STEPS
    }

    /// None if that vertex stays exact.
    pub(super) fn pack(&self, vertex: usize, position: Vec3) -> Option<[u32; 2]> {
        let steps = ((position - self.bounds.centre()) / self.step()).round().as_ivec3();
        let [x, y, z] = steps.to_array().map(|it| it.clamp(-STEPS as i32, STEPS as i32) as u32 & 0x1f_ffff);
        (!self.is_exact[vertex]).then_some([x | z << 21, y | z >> 11 << 21])
    }
}
