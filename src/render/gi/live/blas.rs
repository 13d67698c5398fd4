//! The BLAS of a mesh, over a level of detail that is good enough for indirect light.

use glam::{Affine3A, UVec3, Vec2, Vec3, Vec4};
use half::f16;
use scoria_engine::{Aabb, Mesh, Topology};

use crate::render::gi::bvh::{Bvh, triangles};
use crate::render::shaders::{BVH_MAX_DEPTH, NONE, Triangle, TriangleUvs, WideNode};

/// How far the level may stray: in metres, and as a share of the mesh's width.
const MOST_ERROR: f32 = 0.015;
const MOST_ERROR_SHARE: f32 = 0.02;

/// Its indices count from its own first node and triangle.
#[derive(Clone)]
pub(super) struct Blas {
    pub(super) nodes: Vec<WideNode>,
    pub(super) triangles: Vec<Triangle>,
    pub(super) uvs: Vec<TriangleUvs>,
    pub(super) bounds: Aabb,
    /// That of its level, in the mesh's units.
    pub(super) error: f32,
}

/// The indices of the level for an instance of this scale, and its error.
pub(super) fn level(mesh: &Mesh, scale: f32) -> (&[u32], f32) {
    let width = mesh.bounds().map_or(0.0, |it| 2.0 * it.half_size().max_element());
    let allowed = (MOST_ERROR / scale).min(MOST_ERROR_SHARE * width);
    let level = mesh.lods().iter().take_while(|it| it.error <= allowed).last();
    level.map_or((mesh.indices(), 0.0), |it| (&it.indices, it.error))
}

impl Blas {
    /// None if no ray can meet it.
    pub(super) fn new(mesh: &Mesh, scale: f32) -> Option<Self> {
        let (indices, error) = level(mesh, scale);
        let indices = if mesh.topology() == Topology::Triangles { indices.as_chunks::<3>().0 } else { &[] };
        let corners: Vec<[Vec3; 3]> = indices.iter().map(|it| it.map(|it| mesh.positions()[it as usize])).collect();
        let (mut bvh, mut depth) = (Bvh::default(), 0);
        let (_, bounds) = bvh.add_triangles(triangles(&corners, Affine3A::IDENTITY, NONE).collect(), &mut depth)?;
        if depth > BVH_MAX_DEPTH / 2 {
            log::warn!("live GI leaves out a mesh, as too many of its triangles lie in one place");
            return None;
        }
        let mut uvs = Vec::with_capacity(bvh.triangles.len());
        for it in &mut bvh.triangles {
            let vertices = indices[it.number as usize].map(|it| it as usize);
            let color: Vec4 = vertices.iter().map(|&it| mesh.colors().get(it).copied().unwrap_or(Vec4::ONE)).sum();
            it.spare = u32::from_le_bytes((color * (255.0 / 3.0) + 0.5).to_array().map(|it| it as u8));
            uvs.push(pack_uvs(mesh.uv_sets().next().map_or([Vec2::ZERO; 3], |all| vertices.map(|it| all[it]))));
        }
        let bounds = Aabb { min: bounds.min.into(), max: bounds.max.into() };
        Some(Self { nodes: bvh.nodes, triangles: bvh.triangles, uvs, bounds, error })
    }
}

/// Moved by whole repeats towards zero, where half floats are finest. An even number suits a mirrored map too.
fn pack_uvs(uvs: [Vec2; 3]) -> TriangleUvs {
    let shift = 2.0 * (uvs[0] / 2.0).trunc();
    TriangleUvs { corners: UVec3::from(uvs.map(|it| bytemuck::cast((it - shift).to_array().map(f16::from_f32)))) }
}
