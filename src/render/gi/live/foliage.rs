//! The upper tree of the scattered copies around the eye. A worker builds it again once the eye has moved on, or the ground has changed.

use glam::Vec3;
use rustc_hash::FxHashSet;
use scoria_engine::ScatterPoints;

use super::meshes::{BUILDER, Blases};
use super::tlas::{Leaf, Tlas, greatest_scale};
use crate::render::common::Pending;
use crate::render::outdoors::Sowing;

/// It has the copies of a square of so many cells of each scatter, counted once for each part. So trees reach further than grass.
const CELLS: f32 = 8192.0;
/// The share of that square's side by which the eye may leave its middle.
const SLACK: f32 = 0.1;

/// The `slot` of each of its leaves numbers a part, among those of all scatters.
#[derive(Default)]
pub(super) struct Foliage {
    /// What the last tree to be begun is of: the scatters, the slots of their parts' BLASes, the eye and the origin.
    sowings: Vec<Sowing>,
    meshes: Vec<usize>,
    eye: Vec3,
    origin: Vec3,
    next: Option<Pending<Tlas>>,
}

/// In cells.
fn side(sowing: &Sowing) -> f32 {
    (CELLS / sowing.parts.len().max(2) as f32).sqrt()
}

impl Foliage {
    /// Asks for the BLASes, before those are updated. Returns their slots.
    pub(super) fn require(sowings: &[Sowing], blases: &mut Blases) -> Vec<usize> {
        let mut slots = Vec::new();
        for Sowing { scatter, world, parts, .. } in sowings {
            let scale = greatest_scale(world) * scatter.scales[0].max(scatter.scales[1]);
            slots.extend(parts.iter().map(|(mesh, placed)| blases.slot(mesh, scale * greatest_scale(placed))));
        }
        slots
    }

    /// Returns the tree that is to take the place of the last, if any. `renewed` has the BLASes that have come or gone.
    pub(super) fn update(
        &mut self,
        (sowings, meshes): (Vec<Sowing>, Vec<usize>),
        (blases, renewed): (&Blases, &FxHashSet<usize>),
        [eye, origin]: [Vec3; 2],
        waits: bool,
    ) -> Option<Tlas> {
        let is_void = meshes != self.meshes || origin != self.origin || meshes.iter().any(|it| renewed.contains(it));
        let is_left = |it: &Sowing| {
            eye.distance(self.eye) > SLACK * side(it) * greatest_scale(&it.world) / it.scatter.density.sqrt()
        };
        if is_void || (self.next.is_none() && (sowings != self.sowings || sowings.iter().any(is_left))) {
            let parts = meshes
                .iter()
                .map(|&it| blases.get(it).map(|it| it.parts.clone()).unwrap_or_default())
                .collect::<Vec<_>>();
            let (sown, for_ray_queries) = (sowings.clone(), blases.has_ray_queries);
            let build = move || {
                let (mut leaves, mut parts) = (Vec::new(), parts.iter().enumerate());
                for it in &sown {
                    let middle = it.world.inverse().transform_point3(eye);
                    let mut copies: Vec<_> = ScatterPoints::around(&it.scatter, &it.terrain, middle, side(it))
                        .map(|copy| it.world * copy.to_affine())
                        .collect();
                    copies.retain(|copy| eye.distance(copy.translation.into()) < it.scatter.draw_distance);
                    for ((_, within), (slot, own)) in it.parts.iter().zip(parts.by_ref()) {
                        for (copy, part) in copies.iter().flat_map(|copy| own.iter().map(move |part| (copy, part))) {
                            leaves.push(Leaf { slot, placed: *copy * *within, root: part.root, bounds: part.bounds });
                        }
                    }
                }
                Tlas::new(&leaves, origin, for_ray_queries)
            };
            let next = (!meshes.is_empty()).then(|| BUILDER.start(build));
            *self = Self { sowings, meshes, eye, origin, next };
        }
        let built = self.next.as_mut().and_then(|it| it.take(waits));
        self.next.take_if(|_| built.is_some());
        built.or_else(|| is_void.then(Tlas::default))
    }
}
