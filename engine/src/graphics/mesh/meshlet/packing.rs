//! The words of a page. `shaders/gpu_scene/records.glsl` reads them.
//!
//! A page has a header, its tables, for a whole level its indices, and then its vertices. A table has the first corner of
//! triangle n as entry n. In a meshlet's, each entry is followed by a word with the entries of the other two corners, and how many
//! vertices on those lie. The word before it is the count of its triangles.
//!
//! Normals and tangents are quantised to 32 bits, colours to half floats, and UVs to 16 bits if none leaves the unit square.
//! A meshlet's vertex with a [quantised position](super::quantisation) counts as starting a word early, so that its
//! attributes lie where a whole level's do.
//!
//! The meshlets of a deformable mesh have no vertices: their entries lead to the mesh's own, and the third byte after each is
//! its number. Their tables are followed by how far morph targets can move each meshlet, the count of its joints, and those.

use std::collections::BTreeSet;

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use half::f16;

use super::Meshlet;
use super::cluster::{Cluster, Patch};
use super::quantisation::{EXACT, Quantiser};
use crate::graphics::mesh::Mesh;
use crate::graphics::mesh::lod::adapter;

/// Where the tables end, and the words of an entry.
const HEADER: usize = 2;
/// Shaders find a vertex at three times its number. This undoes that, modulo 2³², so that one may lie at any word.
const THIRD: u32 = 0xAAAA_AAAB;

/// Where each attribute lies among a vertex's words, after its position; or all ones.
#[derive(Clone, Copy, Pod, Zeroable)]
#[doc(hidden)]
#[repr(C)]
pub struct VertexLayout {
    pub stride: u32,
    pub normal: u32,
    pub tangent: u32,
    pub uvs: u32,
    /// Of each set.
    pub uv_words: u32,
    pub color: u32,
    /// The words of a meshlet's vertex: one fewer if its position is quantised, and none if the mesh is deformable.
    pub meshlet_stride: u32,
}

/// Packs the meshlets of one mesh.
pub(super) struct Packer<'a> {
    mesh: &'a Mesh,
    pub(super) layout: VertexLayout,
    quantiser: Option<Quantiser>,
    /// For each vertex of a deformable mesh.
    morph_reaches: Vec<f32>,
}

impl VertexLayout {
    fn of(mesh: &Mesh, is_quantised: bool) -> Self {
        let is_short = mesh.uv_sets.iter().flatten().all(|it| it.clamp(Vec2::ZERO, Vec2::ONE) == *it);
        let (uv_words, mut stride) = (if is_short { 1 } else { 2 }, 3);
        let mut place = |is_missing: bool, words: u32| {
            stride += if is_missing { 0 } else { words };
            if is_missing { u32::MAX } else { stride - words }
        };
        let (normal, tangent) = (place(mesh.normals.is_empty(), 1), place(mesh.tangents.is_empty(), 1));
        let uvs = place(mesh.uv_sets.is_empty(), uv_words * mesh.uv_sets.len() as u32);
        let color = place(mesh.colors.is_empty(), 2);
        let meshlet_stride = if mesh.deformable.is_rigid() { stride - u32::from(is_quantised) } else { 0 };
        Self { stride, normal, tangent, uvs, uv_words, color, meshlet_stride }
    }

    /// By how much the numbers of a meshlet's neighbouring vertices differ.
    pub fn vertex_step(&self) -> u32 {
        self.meshlet_stride.wrapping_mul(THIRD)
    }

    pub fn is_quantised(&self) -> bool {
        self.meshlet_stride + 1 == self.stride
    }

    /// Readies a page for the word at which it will start, and for the number of a deformable mesh's first vertex. Returns
    /// the words at which its tables start and end.
    pub fn place(&self, page: &mut [u32], start: u32, first_vertex: u32) -> [u32; 2] {
        let (end, step) = (page[0], page[1] as usize);
        let number =
            |it: u32| if self.meshlet_stride == 0 { first_vertex + it } else { (start + it).wrapping_mul(THIRD) };
        page[HEADER..end as usize].iter_mut().step_by(step).for_each(|it| *it = number(*it));
        [start + HEADER as u32, start + end]
    }

    fn add_attributes(&self, mesh: &Mesh, vertex: usize, words: &mut Vec<u32>) {
        words.extend(mesh.normals.get(vertex).copied().map(pack_direction));
        words.extend(mesh.tangents.get(vertex).copied().map(pack_tangent));
        for uv in mesh.uv_sets.iter().map(|it| it[vertex]) {
            match self.uv_words {
                1 => words.push(bytemuck::cast((uv * 65_535.0 + 0.5).to_array().map(|it| it as u16))),
                _ => words.extend(uv.to_array().map(f32::to_bits)),
            }
        }
        let color = mesh.colors.get(vertex).map(|it| bytemuck::cast::<_, [u32; 2]>(it.to_array().map(f16::from_f32)));
        words.extend(color.into_iter().flatten());
    }

    pub(super) fn pack_level(&self, mesh: &Mesh, indices: &[u32]) -> Vec<u32> {
        let Patch { vertices, indices } = Patch::of(indices.iter().map(|&it| (it, 1.0)));
        let (indices, table) = meshopt::generate_provoking_indices(&indices, vertices.len());
        let (end, first_vertex) = (HEADER + table.len(), (HEADER + table.len() + indices.len()) as u32);
        let mut words = vec![end as u32, 1];
        words.extend(table.iter().map(|it| first_vertex + it * self.stride).chain(indices));
        for vertex in vertices.iter().map(|it| it.0 as usize) {
            words.extend(mesh.positions[vertex].to_array().map(f32::to_bits));
            self.add_attributes(mesh, vertex, &mut words);
        }
        words
    }
}

impl<'a> Packer<'a> {
    pub(super) fn new(mesh: &'a Mesh, quantiser: Option<Quantiser>) -> Self {
        let morph_reaches = if mesh.deformable.is_rigid() { Vec::new() } else { mesh.morph_reaches() };
        Self { mesh, layout: VertexLayout::of(mesh, quantiser.is_some()), quantiser, morph_reaches }
    }

    pub(super) fn pack_meshlets<'b>(&self, clusters: impl Iterator<Item = &'b Cluster>) -> (Vec<u32>, Vec<Meshlet>) {
        let (mut words, mut rest, mut meshlets) = (vec![0, 2], Vec::new(), Vec::new());
        let (stride, is_rigid) = (self.layout.meshlet_stride, self.mesh.deformable.is_rigid());
        for it in clusters {
            let indices: Vec<u32> = it.corners.iter().map(|&it| it.into()).collect();
            let (cone, bounds) = (meshopt::compute_cluster_bounds(&indices, &adapter(&it.positions)), it.bounds());
            let ([x, y, z], first) = (cone.cone_axis_s8, rest.len() as u32);
            words.extend([0, indices.len() as u32 / 3]);
            meshlets.push(Meshlet {
                centre: bounds.centre(),
                half_size: bounds.half_size() + self.quantiser.as_ref().map_or(Vec3::ZERO, Quantiser::step),
                cone: [x, y, z, cone.cone_cutoff_s8],
                refined: it.refined,
                table: words.len() as u32,
                movers: first,
            });
            let (indices, table) = meshopt::generate_provoking_indices(&indices, it.vertices.len());
            for (entry, &vertex) in table.iter().enumerate() {
                let others = indices.get(3 * entry + 1..3 * entry + 3).unwrap_or(&[0; 2]);
                let (place, [third, fourth]) = match is_rigid {
                    true => (first + vertex * stride, [0, 1].map(|it| table[others[it] as usize].wrapping_sub(vertex))),
                    false => (it.vertices[vertex as usize].0, [entry as u32, 0]),
                };
                words.extend([place, u32::from_le_bytes([others[0], others[1], third, fourth].map(|it| it as u8))]);
            }
            if is_rigid { self.add_vertices(it, &mut rest) } else { self.add_movers(it, &mut rest) }
        }
        let end = words.len() as u32;
        words[0] = end;
        let first_vertex = if is_rigid { end - u32::from(self.layout.is_quantised()) } else { 0 };
        words[HEADER..].iter_mut().step_by(2).for_each(|it| *it += first_vertex);
        meshlets.iter_mut().for_each(|it| it.movers += end - it.table);
        words.extend(rest);
        (words, meshlets)
    }

    fn add_vertices(&self, cluster: &Cluster, words: &mut Vec<u32>) {
        let (stride, mut exact) = (self.layout.meshlet_stride as usize, Vec::new());
        for (index, (vertex, &position)) in cluster.vertices.iter().zip(&cluster.positions).enumerate() {
            let floats = position.to_array().map(f32::to_bits);
            match self.quantiser.as_ref().map(|it| it.pack(vertex.0 as usize, position)) {
                None => words.extend(floats),
                Some(Some(packed)) => words.extend(packed),
                Some(None) => {
                    words.extend([(1 + (cluster.vertices.len() - index) * stride + exact.len()) as u32, EXACT]);
                    exact.extend(floats);
                }
            }
            self.layout.add_attributes(self.mesh, vertex.0 as usize, words);
        }
        words.extend(exact);
    }

    fn add_movers(&self, cluster: &Cluster, words: &mut Vec<u32>) {
        let vertices = cluster.vertices.iter().map(|it| it.0 as usize);
        let joints: BTreeSet<u16> = vertices.clone().flat_map(|it| self.mesh.joints_of(it)).collect();
        words.extend([vertices.map(|it| self.morph_reaches[it]).fold(0.0, f32::max).to_bits(), joints.len() as u32]);
        words.extend(joints.into_iter().map(u32::from));
    }
}

/// Projects onto an octahedron and folds its lower half out over a square.
#[doc(hidden)]
pub fn pack_direction(direction: Vec3) -> u32 {
    let point = direction / direction.abs().element_sum();
    let flat = point.truncate();
    let square = if point.z >= 0.0 { flat } else { (1.0 - Vec2::new(flat.y, flat.x).abs()).copysign(flat) };
    bytemuck::cast((square * 32767.0).round().to_array().map(|side| side as i16))
}

/// Likewise. The lowest bit is set where the bitangent is negated.
#[doc(hidden)]
pub fn pack_tangent(tangent: Vec4) -> u32 {
    pack_direction(tangent.truncate()) & !1 | u32::from(tangent.w < 0.0)
}
