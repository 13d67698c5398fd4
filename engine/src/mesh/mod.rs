//! Triangle meshes, and the component that shows one.

mod shapes;

use glam::{Vec2, Vec3, Vec4};

use crate::{Aabb, Error, Handle, Material, Result};

/// Draws a mesh at its entity.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MeshInstance {
    /// Its shape.
    pub mesh: Handle<Mesh>,
    /// Its surface.
    pub material: Handle<Material>,
}

impl MeshInstance {
    /// Takes assets, or handles to share them.
    pub fn new(mesh: impl Into<Handle<Mesh>>, material: impl Into<Handle<Material>>) -> Self {
        Self { mesh: mesh.into(), material: material.into() }
    }
}

/// Indexed triangles, counter-clockwise from the front. Its parts always fit together.
#[derive(Clone, Debug, Default)]
pub struct Mesh {
    positions: Vec<Vec3>,
    indices: Vec<u32>,
    normals: Vec<Vec3>,
    tangents: Vec<Vec4>,
    uv_sets: Vec<Vec<Vec2>>,
    colors: Vec<Vec4>,
    bounds: Option<Aabb>,
}

impl Mesh {
    /// A mesh with flat faces. Fails unless the indices are whole triangles of these positions.
    pub fn new(positions: Vec<Vec3>, indices: Vec<u32>) -> Result<Self> {
        if !indices.len().is_multiple_of(3) {
            return Err(Error::Asset(format!("{} indices are not whole triangles", indices.len())));
        }
        if let Some(index) = indices.iter().max().filter(|&&index| index as usize >= positions.len()) {
            return Err(Error::Asset(format!("the index {index} is past its {} vertices", positions.len())));
        }
        Ok(Self { bounds: Aabb::around(positions.iter().copied()), positions, indices, ..Self::default() })
    }

    /// With a normal for each vertex.
    pub fn with_normals(self, normals: Vec<Vec3>) -> Result<Self> {
        Ok(Self { normals: self.per_vertex("normals", normals)?, ..self })
    }

    /// With a tangent for each vertex, whose `w` is the sign of the bitangent, as in glTF.
    /// Without them, normal maps follow each triangle's UVs.
    pub fn with_tangents(self, tangents: Vec<Vec4>) -> Result<Self> {
        Ok(Self { tangents: self.per_vertex("tangents", tangents)?, ..self })
    }

    /// With one more set of UVs, whose origin is a texture's top left corner.
    pub fn with_uvs(mut self, uvs: Vec<Vec2>) -> Result<Self> {
        self.uv_sets.push(self.per_vertex("UVs", uvs)?);
        Ok(self)
    }

    /// With a linear RGBA colour for each vertex, which multiplies the base colour.
    pub fn with_colors(self, colors: Vec<Vec4>) -> Result<Self> {
        Ok(Self { colors: self.per_vertex("colours", colors)?, ..self })
    }

    /// One for each vertex.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// Three for each triangle.
    pub fn indices(&self) -> &[u32] {
        &self.indices
    }

    /// One for each vertex, or none.
    pub fn normals(&self) -> &[Vec3] {
        &self.normals
    }

    /// One for each vertex, or none.
    pub fn tangents(&self) -> &[Vec4] {
        &self.tangents
    }

    /// Each set has one for each vertex.
    pub fn uv_sets(&self) -> impl ExactSizeIterator<Item = &[Vec2]> {
        self.uv_sets.iter().map(Vec::as_slice)
    }

    /// One for each vertex, or none.
    pub fn colors(&self) -> &[Vec4] {
        &self.colors
    }

    /// The box around its finite positions.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    fn per_vertex<T>(&self, what: &str, values: Vec<T>) -> Result<Vec<T>> {
        match values.len() == self.positions.len() {
            true => Ok(values),
            false => {
                Err(Error::Asset(format!("{} {what} do not match {} vertices", values.len(), self.positions.len())))
            }
        }
    }
}
