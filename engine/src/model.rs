//! Models: whole files, placed under one entity.

use std::path::Path;
use std::sync::Arc;

use crate::{Camera, Clip, Handle, Light, MeshInstance, Name, Result, Transform};

/// Places a file's nodes under its entity, as child entities, at the next [`Scene::update`](crate::Scene::update).
///
/// They are despawned when the component is removed or replaced.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Model {
    /// What it shows.
    pub data: Handle<ModelData>,
}

impl Model {
    /// Every model made from one handle shares its meshes, materials and textures.
    pub fn new(data: impl Into<Handle<ModelData>>) -> Self {
        Self { data: data.into() }
    }
}

/// The default scene of a glTF file, with its clips.
pub struct ModelData {
    /// Parents come before their children.
    pub(crate) nodes: Vec<Node>,
    pub(crate) clips: Arc<[Clip]>,
    /// Each camera's name and node.
    pub(crate) cameras: Vec<(String, usize)>,
}

impl ModelData {
    /// Reads a `.gltf` or `.glb` file.
    pub fn load(path: impl AsRef<Path>) -> Result<Handle<Self>> {
        crate::gltf::load(path.as_ref()).map(Handle::new)
    }

    /// Its animations, in the file's order.
    pub fn clips(&self) -> &[Clip] {
        &self.clips
    }

    /// The cameras that its nodes carry, in the file's order: each one's name, else its node's, and the node's number
    /// for [`Scene::model_node`](crate::Scene::model_node).
    pub fn cameras(&self) -> impl Iterator<Item = (&str, usize)> {
        self.cameras.iter().map(|(name, node)| (name.as_str(), *node))
    }
}

/// What becomes one entity.
pub(crate) struct Node {
    pub(crate) name: Name,
    pub(crate) parent: Option<usize>,
    pub(crate) transform: Transform,
    pub(crate) content: Option<Content>,
    /// Whether a clip writes its transform.
    pub(crate) animated: bool,
}

#[derive(Clone)]
pub(crate) enum Content {
    Mesh(MeshInstance),
    Light(Light),
    Camera(Camera),
}
