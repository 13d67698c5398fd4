//! MikkTSpace tangents, which is what tools bake normal maps against.

use bevy_mikktspace::{Geometry, TangentSpace};
use glam::{Vec2, Vec4};
use rustc_hash::FxHashMap;

use super::{Mesh, Topology};

impl Mesh {
    /// With MikkTSpace tangents for one of its UV sets, splitting vertices where they differ.
    ///
    /// A mesh without normals or that set, or one that has levels of detail already, stays as it is.
    pub fn with_generated_tangents(self, uv_set: u32) -> Self {
        let usable = self.topology == Topology::Triangles && !self.normals.is_empty() && self.lods.is_empty();
        let Some(uvs) = self.uv_sets.get(uv_set as usize).filter(|_| usable) else { return self };
        let mut corners =
            Corners { mesh: &self, uvs, tangents: vec![Vec4::new(1.0, 0.0, 0.0, 1.0); self.indices.len()] };
        if bevy_mikktspace::generate_tangents(&mut corners).is_err() {
            return self;
        }
        let (mut places, mut order, mut tangents) = (FxHashMap::default(), Vec::new(), Vec::new());
        let weld = |(&vertex, &tangent): (&u32, &Vec4)| {
            *places.entry((vertex, tangent.to_array().map(f32::to_bits))).or_insert_with(|| {
                order.push(vertex);
                tangents.push(tangent);
                order.len() as u32 - 1
            })
        };
        let indices = self.indices.iter().zip(&corners.tangents).map(weld).collect();
        Self { indices, tangents: tangents.into(), ..self.gather(&order) }
    }
}

struct Corners<'a> {
    mesh: &'a Mesh,
    uvs: &'a [Vec2],
    tangents: Vec<Vec4>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.mesh.indices[3 * face + corner] as usize
    }
}

/// The algorithm sorts by these values, which NaN would upset.
fn finite<const N: usize>(values: impl Into<[f32; N]>) -> [f32; N] {
    values.into().map(|value| if value.abs() < 1e18 { value } else { 0.0 })
}

impl Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        finite(self.mesh.positions[self.vertex(face, corner)])
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        finite(self.mesh.normals[self.vertex(face, corner)])
    }

    /// MikkTSpace has V up.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        finite(self.uvs[self.vertex(face, corner)] * Vec2::new(1.0, -1.0))
    }

    fn set_tangent(&mut self, space: Option<TangentSpace>, face: usize, corner: usize) {
        if let Some(space) = space {
            self.tangents[3 * face + corner] = space.tangent_encoded().into();
        }
    }
}
