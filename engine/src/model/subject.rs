//! What is scattered, or baked.

use serde::{Deserialize, Serialize};

use super::Model;
use super::data::ModelData;
use crate::asset::Handle;
use crate::graphics::MeshInstance;

/// The meshes of one thing. A [`Model`], a handle to one's data, and one or several [`MeshInstance`]s convert to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Subject {
    /// The meshes of a file.
    Model(Model),
    /// All in one space.
    Meshes(Vec<MeshInstance>),
}

impl Subject {
    /// It grows when the model's file is read.
    #[doc(hidden)]
    pub fn revision(&self) -> u64 {
        if let Self::Model(model) = self { model.data.revision() } else { 0 }
    }
}

impl From<Model> for Subject {
    fn from(model: Model) -> Self {
        Self::Model(model)
    }
}

impl From<&Handle<ModelData>> for Subject {
    fn from(data: &Handle<ModelData>) -> Self {
        Self::Model(Model::new(data))
    }
}

impl From<MeshInstance> for Subject {
    fn from(instance: MeshInstance) -> Self {
        Self::Meshes(vec![instance])
    }
}

impl From<Vec<MeshInstance>> for Subject {
    fn from(instances: Vec<MeshInstance>) -> Self {
        Self::Meshes(instances)
    }
}
