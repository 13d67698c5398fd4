//! Short segments through a surface, along its normals, which find the triangles that lie close over or under it.

use glam::{Affine3A, Vec3, Vec3A};
use obvhs::aabb::Aabb as Bounds;
use obvhs::bvh2::Bvh2;

use super::Mesh;
use crate::base::{Aabb, bvh};

/// A probe meets the triangles that face its own way, to within this cosine.
const ALIGNED: f32 = 0.7;

pub(super) struct Probe<T> {
    pub(super) owner: T,
    pub(super) point: Vec3,
    pub(super) normal: Vec3,
    /// To either side.
    pub(super) reach: f32,
}

/// In a BVH.
pub(crate) struct Probes<T> {
    all: Vec<Probe<T>>,
    tree: Bvh2,
}

impl<T: Copy> Probes<T> {
    pub(super) fn new(all: Vec<Probe<T>>) -> Self {
        Self { tree: bvh::tree(&all.iter().map(Probe::bounds).collect::<Vec<Bounds>>()), all }
    }

    pub(crate) fn bounds(&self) -> Option<Aabb> {
        self.tree.nodes.first().map(|it| Aabb { min: it.aabb().min.into(), max: it.aabb().max.into() })
    }

    /// Visits the owner of each that meets a triangle, with how far above it that lies.
    pub(super) fn each_meeting(&self, triangle: [Vec3; 3], mut visit: impl FnMut(T, f32)) {
        bvh::each_touching(&self.tree, Bounds::from_points(&triangle.map(Vec3A::from)), |index| {
            self.all[index].meet(triangle).into_iter().for_each(|gap| visit(self.all[index].owner, gap));
            true
        });
    }
}

impl<T> Probe<T> {
    fn bounds(&self) -> Bounds {
        Bounds::from_points(&[-self.reach, self.reach].map(|it| Vec3A::from(self.point + self.normal * it)))
    }

    fn meet(&self, corners: [Vec3; 3]) -> Option<f32> {
        let [a, b, c] = corners.map(|it| it - self.point);
        let face = (b - a).cross(c - a).try_normalize().filter(|it| it.dot(self.normal) > ALIGNED)?;
        let is_within = [(a, b), (b, c), (c, a)].iter().all(|(from, to)| from.cross(*to).dot(self.normal) >= 0.0);
        Some(face.dot(a) / face.dot(self.normal)).filter(|it| is_within && it.abs() <= self.reach && *it != 0.0)
    }
}

pub(super) fn triangle(mesh: &Mesh, placed: &Affine3A, corners: &[u32; 3]) -> [Vec3; 3] {
    transformed(corners.map(|it| mesh.positions[it as usize]), placed)
}

/// It stays counter-clockwise from the front.
pub(super) fn transformed(triangle: [Vec3; 3], placed: &Affine3A) -> [Vec3; 3] {
    let [a, b, c] = triangle.map(|it| placed.transform_point3(it));
    if placed.matrix3.determinant() < 0.0 { [a, c, b] } else { [a, b, c] }
}
