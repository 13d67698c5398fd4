//! Triangle meshes, and the component that shows one.

mod cooked;
mod deform;
mod duplicates;
mod hull;
mod lod;
mod meshlet;
mod probes;
mod shapes;
mod stored;
mod tangents;

use std::sync::{Arc, OnceLock};

pub use deform::Deformable;
use glam::{Vec2, Vec3, Vec4};
pub(crate) use hull::find_hulls;
pub(crate) use lod::{Gaps, Sheet, find_gaps, keep_apart, new_family};
pub use meshlet::{MeshPage, MeshPages, Meshlet, MeshletGroup, PagedLevel, VertexLayout, pack_direction, pack_tangent};
pub(crate) use probes::Probes;
use serde::{Deserialize, Serialize};

use super::material::Material;
use crate::asset::{Blob, Handle};
use crate::base::{Aabb, Error, Result, defaults};

/// Draws a mesh at its entity.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let mut scene = Scene::new();
/// // Clones share the mesh and the material.
/// let ball = MeshInstance::new(Mesh::sphere(0.5), Material::new([0.8, 0.1, 0.1]));
/// for x in [-2.0, 0.0, 2.0] {
///     scene.spawn((Transform::at(x, 0.0, 0.0), ball.clone()));
/// }
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MeshInstance {
    /// Its shape.
    pub mesh: Handle<Mesh>,
    /// Its surface.
    pub material: Handle<Material>,
    /// It is not drawn once its middle is further than this from the camera. Infinite by default.
    #[serde(default = "defaults::infinite")]
    pub draw_distance: f32,
    /// On by default. Glass and blended surfaces cast tinted and partial ones. Lines and points cast none.
    #[serde(default = "defaults::yes")]
    pub casts_shadows: bool,
    /// On by default.
    #[serde(default = "defaults::yes")]
    pub receives_shadows: bool,
}

impl MeshInstance {
    /// Takes assets, or handles to share them.
    pub fn new(mesh: impl Into<Handle<Mesh>>, material: impl Into<Handle<Material>>) -> Self {
        Self {
            mesh: mesh.into(),
            material: material.into(),
            draw_distance: f32::INFINITY,
            casts_shadows: true,
            receives_shadows: true,
        }
    }

    /// With this draw distance.
    pub fn with_draw_distance(self, draw_distance: f32) -> Self {
        Self { draw_distance, ..self }
    }
}

/// What a mesh's indices describe. Lines and points are one pixel wide, and unlit unless they have normals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Topology {
    /// Three to a triangle, counter-clockwise from the front.
    #[default]
    Triangles = 3,
    /// Two to a line.
    Lines = 2,
    /// One to a point.
    Points = 1,
}

/// A simpler version of a mesh, over the same vertices.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lod {
    /// Three for each triangle.
    pub indices: Blob<u32>,
    /// How far it strays from the full mesh, in the mesh's units.
    pub error: f32,
}

/// Indexed vertices. Its parts always fit together.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "stored::Stored", into = "stored::Stored")]
pub struct Mesh {
    positions: Blob<Vec3>,
    indices: Blob<u32>,
    /// So many of the last are not drawn. See [`duplicates`].
    covered: usize,
    normals: Blob<Vec3>,
    tangents: Blob<Vec4>,
    uv_sets: Vec<Blob<Vec2>>,
    colors: Blob<Vec4>,
    bounds: Option<Aabb>,
    topology: Topology,
    lods: Vec<Lod>,
    deformable: Deformable,
    /// Whether its meshlets are simplified part by part, and do not follow `lods`.
    has_hierarchy: bool,
    is_hull: bool,
    pages: OnceLock<Arc<MeshPages>>,
    /// Equal for the meshes of one import. See [`Layering`](crate::Layering).
    family: Option<u64>,
}

impl Mesh {
    /// A mesh with flat faces. Fails unless the indices are whole triangles of these positions.
    pub fn new(positions: Vec<Vec3>, indices: Vec<u32>) -> Result<Self> {
        Self::from_topology(Topology::Triangles, positions, indices)
    }

    /// Likewise for any topology.
    pub fn from_topology(topology: Topology, positions: Vec<Vec3>, indices: Vec<u32>) -> Result<Self> {
        if !indices.len().is_multiple_of(topology as usize) {
            return Err(Error::Asset(format!("{} indices are not whole {topology:?}", indices.len())));
        }
        if let Some(index) = indices.iter().max().filter(|&&index| index as usize >= positions.len()) {
            return Err(Error::Asset(format!("the index {index} is past its {} vertices", positions.len())));
        }
        let bounds = Aabb::around(positions.iter().copied());
        Ok(Self { bounds, positions: positions.into(), indices: indices.into(), topology, ..Self::default() })
    }

    /// With a normal for each vertex.
    pub fn with_normals(self, normals: Vec<Vec3>) -> Result<Self> {
        Ok(Self { normals: self.per_vertex("normals", normals)?.into(), pages: OnceLock::new(), ..self })
    }

    /// With a tangent for each vertex, whose `w` is the sign of the bitangent, as in glTF.
    /// Without them, normal maps follow each triangle's UVs.
    pub fn with_tangents(self, tangents: Vec<Vec4>) -> Result<Self> {
        Ok(Self { tangents: self.per_vertex("tangents", tangents)?.into(), pages: OnceLock::new(), ..self })
    }

    /// With one more set of UVs, whose origin is a texture's top left corner.
    pub fn with_uvs(mut self, uvs: Vec<Vec2>) -> Result<Self> {
        self.uv_sets.push(self.per_vertex("UVs", uvs)?.into());
        Ok(Self { pages: OnceLock::new(), ..self })
    }

    /// With a linear RGBA colour for each vertex, which multiplies the base colour.
    pub fn with_colors(self, colors: Vec<Vec4>) -> Result<Self> {
        Ok(Self { colors: self.per_vertex("colours", colors)?.into(), pages: OnceLock::new(), ..self })
    }

    /// One for each vertex.
    pub fn positions(&self) -> &[Vec3] {
        &self.positions
    }

    /// At full detail.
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
        self.uv_sets.iter().map(|it| &**it)
    }

    /// One for each vertex, or none.
    pub fn colors(&self) -> &[Vec4] {
        &self.colors
    }

    /// The box around its finite positions.
    pub fn bounds(&self) -> Option<Aabb> {
        self.bounds
    }

    /// What its indices describe.
    pub fn topology(&self) -> Topology {
        self.topology
    }

    /// Its simpler versions, by growing error.
    #[doc(hidden)]
    pub fn lods(&self) -> &[Lod] {
        &self.lods
    }

    /// Lines or points as two triangles each, over four vertices: the first end twice, then the last twice.
    /// A renderer spreads them out on screen. The topology still says what they were.
    #[doc(hidden)]
    pub fn to_quads(&self) -> Self {
        let ends = self.indices.chunks(self.topology as usize).map(|it| (it[0], it[it.len() - 1]));
        let order: Vec<u32> = ends.flat_map(|(first, last)| [first, first, last, last]).collect();
        let indices =
            (0..order.len() as u32).step_by(4).flat_map(|at| [at, at + 1, at + 2, at + 2, at + 1, at + 3]).collect();
        self.split(&order, indices)
    }

    /// About how much of the GPU's memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        if let Some(pages) = self.pages().filter(|_| self.is_paged()) {
            return pages.pages.iter().map(|it| 4 * it.words as usize).sum();
        }
        let Deformable { influences, morphs, paints, .. } = &self.deformable;
        11 * self.indices.len()
            + 28 * self.positions.len()
            + 4 * influences.len()
            + 24 * morphs.iter().chain(paints).map(Vec::len).sum::<usize>()
    }

    /// These vertices, with indices into them.
    pub(crate) fn split(&self, order: &[u32], indices: Vec<u32>) -> Self {
        Self { indices: indices.into(), covered: 0, ..self.gather(order) }
    }

    /// These vertices, to be given the same triangles.
    fn gather(&self, order: &[u32]) -> Self {
        fn pick<T: Copy>(values: &[T], order: &[u32]) -> Blob<T> {
            if values.is_empty() {
                Blob::default()
            } else {
                order.iter().map(|&vertex| values[vertex as usize]).collect()
            }
        }
        let positions = pick(&self.positions, order);
        Self {
            bounds: Aabb::around(positions.iter().copied()),
            positions,
            normals: pick(&self.normals, order),
            tangents: pick(&self.tangents, order),
            uv_sets: self.uv_sets.iter().map(|uvs| pick(uvs, order)).collect(),
            colors: pick(&self.colors, order),
            topology: self.topology,
            covered: self.covered,
            deformable: self.deformable.gather(order, self.positions.len()),
            ..Self::default()
        }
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

crate::impl_with!(MeshInstance);
crate::impl_bundle!(MeshInstance);
