//! The BLAS of a mesh, over a level of detail that is good enough for indirect light.

use std::collections::BTreeMap;

use bytemuck::Zeroable;
use glam::{Affine3A, UVec3, Vec2, Vec3, Vec4};
use half::f16;
use scoria_engine::{Aabb, Mesh, Topology};

use crate::render::gi::bvh::{Bvh, triangles};
use crate::render::shaders::{BVH_MAX_DEPTH, NONE, Triangle, TriangleUvs, WideNode};

/// How far the level may stray: in metres, and as a share of the mesh's width.
const MOST_ERROR: f32 = 0.015;
const MOST_ERROR_SHARE: f32 = 0.02;
/// How far rigid pieces are taken to stray from a skin, likewise.
const SKIN_ERROR_SHARE: f32 = 0.01;

/// Its indices count from its own first node and triangle.
#[derive(Clone)]
pub(super) struct Blas {
    pub(super) nodes: Vec<WideNode>,
    pub(super) triangles: Vec<Triangle>,
    pub(super) uvs: Vec<TriangleUvs>,
    pub(super) parts: Vec<Part>,
    /// That of its level, in the mesh's units; and the scale of the instance that this was chosen for.
    pub(super) error: f32,
    pub(super) scale: f32,
    /// How far each morph target moves a vertex at most.
    pub(super) morphs: Vec<f32>,
}

/// A tree of its own. A skinned mesh has one for each joint, which moves it as a rigid piece.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) root: u32,
    pub(super) bounds: Aabb,
    pub(super) joint: Option<u16>,
}

/// The indices of the level for an instance of this scale, and its error.
pub(super) fn level(mesh: &Mesh, scale: f32) -> (&[u32], f32) {
    let width = mesh.bounds().map_or(0.0, |it| 2.0 * it.half_size().max_element());
    let allowed = (MOST_ERROR / scale).min(MOST_ERROR_SHARE * width);
    let level = mesh.lods().iter().take_while(|it| it.error <= allowed).last();
    level.map_or((mesh.indices(), 0.0), |it| (&it.indices, it.error))
}

impl Blas {
    /// None if no ray can meet it. For ray queries each part has one node, which only says where its triangles start.
    pub(super) fn new(mesh: &Mesh, scale: f32, for_ray_queries: bool) -> Option<Self> {
        let (indices, error) = level(mesh, scale);
        let indices = if mesh.topology() == Topology::Triangles { indices.as_chunks::<3>().0 } else { &[] };
        let corners: Vec<[Vec3; 3]> = indices.iter().map(|it| it.map(|it| mesh.positions()[it as usize])).collect();
        let mut by_joint = BTreeMap::<Option<u16>, Vec<Triangle>>::new();
        for it in triangles(&corners, Affine3A::IDENTITY, NONE) {
            by_joint.entry(main_joint(mesh, indices[it.number as usize])).or_default().push(it);
        }
        let (mut bvh, mut depth) = (Bvh::default(), 0);
        let part = |(joint, own): (Option<u16>, Vec<Triangle>)| {
            if for_ray_queries {
                let corners = own.iter().flat_map(|it| [it.corner, it.corner + it.edge_1, it.corner + it.edge_2]);
                let bounds = corners.map(|it| Aabb { min: it, max: it }).reduce(Aabb::union)?;
                bvh.nodes.push(WideNode { first_leaf: bvh.triangles.len() as u32, ..Zeroable::zeroed() });
                bvh.triangles.extend(own);
                return Some(Part { root: bvh.nodes.len() as u32 - 1, bounds, joint });
            }
            let (root, bounds) = bvh.add_triangles(own, &mut depth)?;
            Some(Part { root, bounds: Aabb { min: bounds.min.into(), max: bounds.max.into() }, joint })
        };
        let parts: Vec<Part> = by_joint.into_iter().filter_map(part).collect();
        let bounds = parts.iter().map(|it| it.bounds).reduce(Aabb::union)?;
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
        let error =
            error + if parts.len() > 1 { SKIN_ERROR_SHARE * 2.0 * bounds.half_size().max_element() } else { 0.0 };
        let reach = |morph: &Vec<(u32, [Vec3; 3])>| morph.iter().map(|it| it.1[0].length()).fold(0.0, f32::max);
        let morphs = mesh.deformable().morphs.iter().map(reach).collect();
        Some(Self { morphs, nodes: bvh.nodes, triangles: bvh.triangles, uvs, parts, error, scale })
    }

    /// The triangles of each part, of one that is for ray queries.
    pub(super) fn corners(&self) -> impl Iterator<Item = Vec<[[f32; 3]; 3]>> {
        let ends = self.nodes.iter().skip(1).map(|it| it.first_leaf as usize).chain([self.triangles.len()]);
        let corners = |it: &Triangle| [it.corner, it.corner + it.edge_1, it.corner + it.edge_2].map(Vec3::into);
        self.nodes
            .iter()
            .zip(ends)
            .map(move |(node, end)| self.triangles[node.first_leaf as usize..end].iter().map(corners).collect())
    }
}

/// The place in a palette of the one that moves a triangle most.
fn main_joint(mesh: &Mesh, vertices: [u32; 3]) -> Option<u16> {
    let influences = &mesh.deformable().influences;
    let width = influences.len() / mesh.positions().len();
    let own = || vertices.iter().flat_map(|&it| &influences[it as usize * width..][..width]);
    own().map(|it| it[0]).max_by_key(|&joint| own().filter(|it| it[0] == joint).map(|it| u32::from(it[1])).sum::<u32>())
}

/// Moved by whole repeats towards zero, where half floats are finest. An even number suits a mirrored map too.
fn pack_uvs(uvs: [Vec2; 3]) -> TriangleUvs {
    let shift = 2.0 * (uvs[0] / 2.0).trunc();
    TriangleUvs { corners: UVec3::from(uvs.map(|it| bytemuck::cast((it - shift).to_array().map(f16::from_f32)))) }
}
