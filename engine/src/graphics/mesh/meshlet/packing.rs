//! The words of a page. `shaders/gpu_scene/records.glsl` reads them.
//!
//! A page has a header, its tables, for a whole level its indices, and then its vertices. A table has the first corner of
//! triangle n as entry n. In a meshlet's, each entry is followed by a word with the entries of the other two corners, and how many
//! vertices on those lie. The word before it is the count of its triangles.
//!
//! Normals and tangents are quantised to 32 bits, colours to half floats, and UVs to 16 bits if none leaves the unit square.
//! Positions stay floats: meshes that meet have no grid in common, and would crack.

use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3, Vec4};
use half::f16;

use super::Meshlet;
use super::cluster::{Cluster, Patch};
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
}

impl VertexLayout {
    pub(super) fn of(mesh: &Mesh) -> Self {
        let is_short = mesh.uv_sets.iter().flatten().all(|it| it.clamp(Vec2::ZERO, Vec2::ONE) == *it);
        let (uv_words, mut stride) = (if is_short { 1 } else { 2 }, 3);
        let mut place = |is_missing: bool, words: u32| {
            stride += if is_missing { 0 } else { words };
            if is_missing { u32::MAX } else { stride - words }
        };
        let (normal, tangent) = (place(mesh.normals.is_empty(), 1), place(mesh.tangents.is_empty(), 1));
        let uvs = place(mesh.uv_sets.is_empty(), uv_words * mesh.uv_sets.len() as u32);
        let color = place(mesh.colors.is_empty(), 2);
        Self { stride, normal, tangent, uvs, uv_words, color }
    }

    /// By how much the numbers of neighbouring vertices differ.
    pub fn vertex_step(&self) -> u32 {
        self.stride.wrapping_mul(THIRD)
    }

    /// Readies a page for the word at which it will start. Returns the words at which its tables start and end.
    pub fn place(page: &mut [u32], start: u32) -> [u32; 2] {
        let (end, step) = (page[0], page[1] as usize);
        page[HEADER..end as usize].iter_mut().step_by(step).for_each(|it| *it = (start + *it).wrapping_mul(THIRD));
        [start + HEADER as u32, start + end]
    }

    fn add_vertex(&self, mesh: &Mesh, vertex: usize, position: Vec3, words: &mut Vec<u32>) {
        words.extend(position.to_array().map(f32::to_bits));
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
        vertices.iter().for_each(|it| self.add_vertex(mesh, it.0 as usize, mesh.positions[it.0 as usize], &mut words));
        words
    }

    pub(super) fn pack_meshlets<'a>(
        &self,
        mesh: &Mesh,
        clusters: impl Iterator<Item = &'a Cluster>,
    ) -> (Vec<u32>, Vec<Meshlet>) {
        let (mut words, mut vertices, mut meshlets) = (vec![0, 2], Vec::new(), Vec::new());
        for it in clusters {
            let indices: Vec<u32> = it.corners.iter().map(|&it| it.into()).collect();
            let (cone, bounds) = (meshopt::compute_cluster_bounds(&indices, &adapter(&it.positions)), it.bounds());
            let [x, y, z] = cone.cone_axis_s8;
            words.extend([0, indices.len() as u32 / 3]);
            meshlets.push(Meshlet {
                centre: bounds.centre(),
                half_size: bounds.half_size(),
                cone: [x, y, z, cone.cone_cutoff_s8],
                refined: it.refined,
                table: words.len() as u32,
            });
            let (indices, table) = meshopt::generate_provoking_indices(&indices, it.vertices.len());
            for (entry, &vertex) in table.iter().enumerate() {
                let others = indices.get(3 * entry + 1..3 * entry + 3).unwrap_or(&[0; 2]);
                let [second, third] = [0, 1].map(|corner| table[others[corner] as usize].wrapping_sub(vertex));
                let corners = u32::from_le_bytes([others[0], others[1], second, third].map(|it| it as u8));
                words.extend([vertices.len() as u32 + vertex * self.stride, corners]);
            }
            let own = it.vertices.iter().zip(&it.positions);
            own.for_each(|(vertex, &position)| self.add_vertex(mesh, vertex.0 as usize, position, &mut vertices));
        }
        let end = words.len() as u32;
        words[0] = end;
        words[HEADER..].iter_mut().step_by(2).for_each(|it| *it += end);
        words.extend(vertices);
        (words, meshlets)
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
