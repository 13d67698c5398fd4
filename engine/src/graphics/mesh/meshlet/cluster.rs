//! Cuts triangles into clusters, which become meshlets.

use glam::{Vec3, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::NONE;
use crate::base::Aabb;
use crate::graphics::mesh::Mesh;
use crate::graphics::mesh::lod::{PIECE, adapter};

/// Of vertices, and of triangles.
const MOST: usize = 128;
/// A cluster with so many triangles ends sooner than take one that lies far off.
const ENOUGH: usize = 64;
const CONE_WEIGHT: f32 = 0.25;
const SPLIT_FACTOR: f32 = 2.0;

/// One of the mesh's, and how much [thinning](crate::graphics::mesh::lod) has enlarged its element.
pub(super) type Vertex = (u32, f32);

#[derive(Clone)]
pub(super) struct Cluster {
    pub(super) vertices: Vec<Vertex>,
    pub(super) positions: Vec<Vec3>,
    pub(super) corners: Vec<u8>,
    /// Around it and all that it stands for; and how far it strays from that.
    pub(super) sphere: Vec4,
    pub(super) error: f32,
    /// The group that it was made from, or `NONE`.
    pub(super) refined: u32,
}

/// Some triangles with vertices of their own, so that work on them does not grow with the mesh.
pub(super) struct Patch {
    pub(super) vertices: Vec<Vertex>,
    pub(super) indices: Vec<u32>,
}

impl Cluster {
    pub(super) fn corners(&self) -> impl Iterator<Item = Vertex> {
        self.corners.iter().map(|&it| self.vertices[usize::from(it)])
    }

    pub(super) fn bounds(&self) -> Aabb {
        Aabb::around(self.positions.iter().copied()).expect("it has a triangle, and they are finite")
    }
}

impl Patch {
    pub(super) fn of(corners: impl Iterator<Item = Vertex>) -> Self {
        let (mut places, mut vertices) = (FxHashMap::default(), Vec::new());
        let place = |vertex: Vertex| {
            *places.entry(vertex.0).or_insert_with(|| {
                vertices.push(vertex);
                vertices.len() as u32 - 1
            })
        };
        let indices = corners.map(place).collect();
        Self { vertices, indices }
    }

    pub(super) fn split(&self, position: &impl Fn(Vertex) -> Vec3) -> Vec<Cluster> {
        if self.indices.is_empty() {
            return Vec::new();
        }
        let positions: Vec<Vec3> = self.vertices.iter().copied().map(position).collect();
        let all = meshopt::build_meshlets_flex(
            &self.indices,
            &adapter(&positions),
            MOST,
            ENOUGH,
            MOST,
            CONE_WEIGHT,
            SPLIT_FACTOR,
        );
        let cluster = |it: meshopt::Meshlet<'_>| {
            let mut cluster = Cluster {
                vertices: it.vertices.iter().map(|&it| self.vertices[it as usize]).collect(),
                positions: it.vertices.iter().map(|&it| positions[it as usize]).collect(),
                corners: it.triangles.to_vec(),
                sphere: Vec4::ZERO,
                error: 0.0,
                refined: NONE,
            };
            cluster.sphere = cluster.bounds().centre().extend(cluster.bounds().half_size().length());
            cluster
        };
        all.iter().map(cluster).collect()
    }

    /// Any number of a mesh's triangles, in pieces that share the cores.
    pub(super) fn split_all(mesh: &Mesh, indices: &[u32], position: &(impl Fn(Vertex) -> Vec3 + Sync)) -> Vec<Cluster> {
        let sorted =
            (indices.len() > PIECE).then(|| meshopt::spatial_sort_triangles(indices, &adapter(&mesh.positions)));
        let split = |piece: &[u32]| Self::of(piece.iter().map(|&it| (it, 1.0))).split(position);
        sorted.as_deref().unwrap_or(indices).par_chunks(PIECE).flat_map_iter(split).collect()
    }
}

/// One around some others.
pub(super) fn enclosing(spheres: impl Iterator<Item = Vec4> + Clone) -> Vec4 {
    let corners = spheres.clone().flat_map(|it| [it.truncate() - it.w, it.truncate() + it.w]);
    let centre = Aabb::around(corners).map_or(Vec3::ZERO, |it| it.centre());
    // The margin covers rounding, where a renderer measures to each.
    centre.extend(spheres.map(|it| it.truncate().distance(centre) + it.w).fold(0.0, f32::max) * 1.001)
}
