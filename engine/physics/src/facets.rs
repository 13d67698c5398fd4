//! Any shape as triangles, which is how characters, navigation and the debug drawing see it.

use glam::Vec3;
use rapier3d::parry::bounding_volume::{Aabb as Bounds, BoundingVolume};
use rapier3d::parry::shape::{Shape, TypedShape};
use rapier3d::prelude::{Pose, SharedShape, Vector};

use crate::place::Across;

/// The sides of what is round.
const SIDES: u32 = 24;

/// A shape for rapier, and the same for [`facets`]. They differ for hulls, whose own faces parry merges where they are
/// nearly flat.
#[derive(Clone)]
pub(crate) struct Geometry {
    pub(crate) shape: SharedShape,
    pub(crate) surface: SharedShape,
}

impl From<SharedShape> for Geometry {
    fn from(shape: SharedShape) -> Self {
        Self { surface: shape.clone(), shape }
    }
}

/// All that lies within `rounding` of a triangle. A ball's is a point, and a capsule's a line.
#[derive(Clone, Copy)]
pub(crate) struct Facet {
    pub(crate) corners: [Vec3; 3],
    pub(crate) rounding: f32,
}

/// Those of a placed surface that may lie within some bounds.
pub(crate) fn facets(shape: &dyn Shape, pose: &Pose, within: &Bounds, meet: &mut dyn FnMut(Facet)) {
    let local = within.transform_by(&pose.inverse());
    let mut add = |corners: [Vector; 3], rounding: f32| {
        if Bounds::from_points(corners).loosened(rounding).intersects(&local) {
            meet(Facet { corners: corners.map(|it| (pose * it).across()), rounding });
        }
    };
    let mut add_mesh = |(points, triangles): (Vec<Vector>, Vec<[u32; 3]>)| {
        triangles.iter().for_each(|it| add(it.map(|it| points[it as usize]), 0.0))
    };
    match shape.as_typed_shape() {
        TypedShape::Cuboid(it) => add_mesh(it.to_trimesh()),
        TypedShape::Cylinder(it) => add_mesh(it.to_trimesh(SIDES)),
        TypedShape::Ball(it) => add([Vector::ZERO; 3], it.radius),
        TypedShape::Capsule(it) => add([it.segment.a, it.segment.b, it.segment.b], it.radius),
        TypedShape::TriMesh(mesh) => {
            mesh.bvh().intersect_aabb(&local).for_each(|it| add(*mesh.triangle(it).vertices(), 0.0))
        }
        TypedShape::HeightField(it) => it.map_elements_in_local_aabb(&local, &mut |_, it| add(*it.vertices(), 0.0)),
        _ => unreachable!("no surface is of another shape"),
    }
}

/// Likewise, with balls and capsules made of flat triangles.
pub(crate) fn triangles(shape: &dyn Shape, pose: &Pose, within: &Bounds, meet: &mut dyn FnMut([Vec3; 3])) {
    let (points, triangles) = match shape.as_typed_shape() {
        TypedShape::Ball(it) => it.to_trimesh(SIDES / 2, SIDES / 3),
        TypedShape::Capsule(it) => it.to_trimesh(SIDES / 2, SIDES / 3),
        _ => return facets(shape, pose, within, &mut |it| meet(it.corners)),
    };
    triangles.iter().for_each(|it| meet(it.map(|it| (pose * points[it as usize]).across())));
}
