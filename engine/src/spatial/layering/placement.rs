//! Where one instance lies on another, in the space of that one's mesh.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use glam::{Affine3A, Vec3A};
use obvhs::aabb::Aabb as Bounds;
use rustc_hash::FxBuildHasher;

use crate::asset::Handle;
use crate::base::{Aabb, bvh};
use crate::graphics::Mesh;
use crate::model::SkinPose;

/// Of the smaller box's extent along each axis, this share lies in the larger.
const LEAST_OVERLAP: f32 = 0.5;
/// A rigid mesh that is more times the size of another is scenery to it, and no body.
const MOST_TIMES_LARGER: f32 = 32.0;
/// Placements count as one if they differ by less than this share of the smaller mesh's size.
const GRAIN: f32 = 1.0 / 512.0;
/// So many of a skin's largest joints are looked for among another's.
const VOTING_JOINTS: usize = 3;

/// From the smaller mesh to the larger, both at rest.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    /// Equal for those that are alike.
    pub(super) key: u64,
    pub(super) transform: Affine3A,
    pub(super) carrier: Carrier,
}

/// The joint by which one mesh would carry the other. The placement holds only for the vertices that it moves.
#[derive(Clone, Copy, Hash)]
pub(super) enum Carrier {
    None,
    Inner(u16),
    Outer(u16),
}

/// An instance of a mesh that may be a layer.
pub(super) struct Placed {
    /// Its id.
    pub(super) mesh: u64,
    /// Whether it has just been spawned, shown or given its mesh.
    pub(super) is_new: bool,
    transform: [f32; 12],
    /// If it is posed: its box, and a matrix for each joint.
    pose: Option<Box<(Option<Aabb>, Vec<Affine3A>)>>,
}

/// An instance with its mesh, and its box in the world.
#[derive(Clone, Copy)]
pub(super) struct Boxed<'a> {
    pub(super) placed: &'a Placed,
    mesh: &'a Mesh,
    revision: u64,
    pub(super) bounds: Bounds,
}

impl Placed {
    pub(super) fn new(mesh: &Handle<Mesh>, transform: &Affine3A, pose: Option<SkinPose<'_>>, is_new: bool) -> Self {
        let posed = |pose: SkinPose<'_>| {
            let mut palette = Vec::new();
            Box::new((pose.apply(&mesh.read(), &mut palette), palette))
        };
        Self { mesh: mesh.id(), is_new, transform: transform.to_cols_array(), pose: pose.map(posed) }
    }

    pub(super) fn boxed<'a>(&'a self, mesh: &'a Mesh, revision: u64) -> Option<Boxed<'a>> {
        let bounds = self.pose.as_ref().map_or(mesh.bounds(), |it| it.0)?;
        Some(Boxed { placed: self, mesh, revision, bounds: bvh::usable(bounds.transformed(&self.transform()))? })
    }

    fn transform(&self) -> Affine3A {
        Affine3A::from_cols_array(&self.transform)
    }
}

impl Boxed<'_> {
    /// If it is the smaller, and its box nests in the other's: their intersection as a share of their union.
    pub(super) fn nested_in(&self, outer: &Self) -> Option<f32> {
        let size = self.bounds.diagonal().max_element();
        // Flat boxes get some depth.
        let [sides, outer_sides, shared] =
            [self.bounds, outer.bounds, self.bounds.intersection(&outer.bounds)].map(|it| it.diagonal() + 0.03 * size);
        let [volume, outer_volume, common] = [sides, outer_sides, shared].map(Vec3A::element_product);
        let is_body = outer.placed.pose.is_some() || outer_sides.max_element() <= MOST_TIMES_LARGER * size;
        let is_smaller = (volume, self.placed.mesh) < (outer_volume, outer.placed.mesh);
        (is_body && is_smaller && shared.cmpge(LEAST_OVERLAP * sides).all())
            .then(|| common / (volume + outer_volume - common))
    }

    /// The ways in which it may be worn: as their instances lie, and as each joint of either would carry it.
    pub(super) fn placements_on(&self, outer: &Self) -> Vec<Placement> {
        let ([own, mut around], Some(own_bounds), Some(outer_bounds)) =
            ([self, outer].map(|it| it.placed.transform()), self.mesh.bounds(), outer.mesh.bounds())
        else {
            return Vec::new();
        };
        // They may be far from the origin.
        let offset = own.translation - std::mem::take(&mut around.translation);
        let plain = around.inverse() * Affine3A { translation: offset, ..own };
        let placement = |transform: Affine3A, carrier: Carrier| {
            let size = transform.matrix3.determinant().abs().cbrt();
            let step = GRAIN * 2.0 * size * own_bounds.half_size().max_element();
            let centre = (transform.transform_point3(own_bounds.centre()) / step).round().as_ivec3();
            let axes = transform.matrix3.to_cols_array().map(|it| (it / (GRAIN * size)).round() as i32);
            let scale = (size.ln() / GRAIN).round() as i32;
            let meshes = [self, outer].map(|it| (it.placed.mesh, it.revision));
            Placement { key: FxBuildHasher.hash_one((meshes, centre, axes, scale, carrier)), transform, carrier }
        };
        let touch = |a: Aabb, b: Aabb| a.min.cmple(b.max).all() && b.min.cmple(a.max).all();
        let mut all = vec![placement(plain, Carrier::None)];

        // Two skins may be bound in different spaces. Each joint that they share leads from one to the other in the same way.
        let mut largest: Vec<(Affine3A, Aabb)> = self.joints().collect();
        largest.sort_by(|a, b| b.1.half_size().length().total_cmp(&a.1.half_size().length()));
        let mut votes: BTreeMap<u64, (usize, Placement)> = BTreeMap::new();
        for (own_matrix, own_moved) in largest.into_iter().take(VOTING_JOINTS) {
            let through = outer.joints().map(|(matrix, moved)| (matrix.inverse() * plain * own_matrix, moved));
            for (transform, _) in through.filter(|(it, moved)| touch(own_moved.transformed(it), *moved)) {
                let it = placement(transform, Carrier::None);
                votes.entry(it.key).or_insert((0, it)).0 += 1;
            }
        }
        let most = votes.values().map(|it| it.0).max();
        all.extend(votes.into_values().filter(|it| Some(it.0) == most).map(|it| it.1));

        if most.is_none() || offset != Vec3A::ZERO {
            for (joint, (matrix, moved)) in (0..).zip(outer.joints()) {
                let it = matrix.inverse() * plain;
                all.extend(touch(own_bounds.transformed(&it), moved).then(|| placement(it, Carrier::Outer(joint))));
            }
            for (joint, (matrix, moved)) in (0..).zip(self.joints()) {
                let it = plain * matrix;
                all.extend(touch(moved.transformed(&it), outer_bounds).then(|| placement(it, Carrier::Inner(joint))));
            }
        }
        all.retain(|it| it.transform.is_finite() && it.transform.inverse().is_finite());
        all
    }

    /// The matrix of each, and the box of the vertices that it moves.
    fn joints(&self) -> impl Iterator<Item = (Affine3A, Aabb)> {
        self.placed.pose.iter().flat_map(|it| it.1.iter().copied().zip(self.mesh.joint_bounds()))
    }
}
