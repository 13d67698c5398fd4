//! The JSON of a file. It is `gltf`'s schema, except where that insists on what the specification leaves optional.

use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::Result;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Document {
    pub(super) asset: json::Asset,
    #[serde(default)]
    pub(super) accessors: Vec<json::Accessor>,
    #[serde(default)]
    pub(super) animations: Vec<Animation>,
    #[serde(default)]
    pub(super) buffers: Vec<json::Buffer>,
    #[serde(default)]
    pub(super) buffer_views: Vec<json::buffer::View>,
    #[serde(default)]
    pub(super) cameras: Vec<json::Camera>,
    #[serde(default)]
    pub(super) extensions: json::extensions::Root,
    #[serde(default)]
    pub(super) extensions_required: Vec<String>,
    #[serde(default)]
    pub(super) extensions_used: Vec<String>,
    #[serde(default)]
    pub(super) images: Vec<json::Image>,
    #[serde(default)]
    pub(super) materials: Vec<json::Value>,
    #[serde(default)]
    pub(super) meshes: Vec<json::Mesh>,
    #[serde(default)]
    pub(super) nodes: Vec<json::Node>,
    #[serde(default)]
    pub(super) samplers: Vec<json::texture::Sampler>,
    pub(super) scene: Option<Index<Scene>>,
    #[serde(default)]
    pub(super) scenes: Vec<Scene>,
    #[serde(default)]
    pub(super) skins: Vec<Skin>,
    #[serde(default)]
    pub(super) textures: Vec<json::Texture>,
}

#[derive(Deserialize)]
pub(super) struct Scene {
    #[serde(default)]
    pub(super) name: String,
    #[serde(default)]
    pub(super) nodes: Vec<Index<json::Node>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Skin {
    pub(super) joints: Vec<Index<json::Node>>,
    pub(super) inverse_bind_matrices: Option<Index<json::Accessor>>,
}

#[derive(Deserialize)]
pub(super) struct Animation {
    #[serde(default)]
    pub(super) name: String,
    #[serde(default)]
    pub(super) channels: Vec<Channel>,
    #[serde(default)]
    pub(super) samplers: Vec<json::animation::Sampler>,
}

#[derive(Deserialize)]
pub(super) struct Channel {
    pub(super) sampler: Index<json::animation::Sampler>,
    pub(super) target: Target,
}

#[derive(Deserialize)]
pub(super) struct Target {
    pub(super) node: Option<Index<json::Node>>,
    pub(super) path: Checked<json::animation::Property>,
    pub(super) extensions: Option<Box<json::Value>>,
}

/// Follows an index. `kind` names the list in the error.
pub(super) fn find<'a, T>(list: &'a [T], index: Index<T>, kind: &str) -> Result<&'a T> {
    list.get(index.value())
        .ok_or_else(|| format!("the index of {kind} {index} is out of range: there are {}", list.len()))
}

/// The value of an enumeration. `field` names it in the error.
pub(super) fn known<T: Copy>(value: &Checked<T>, field: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(format!("its {field} is not one that glTF defines")),
    }
}

/// One of an element's extensions that `gltf` leaves as plain JSON.
pub(super) fn extension<T: DeserializeOwned>(
    all: Option<&serde_json::Map<String, json::Value>>,
    name: &str,
) -> Result<Option<T>> {
    all.and_then(|all| all.get(name)).map(T::deserialize).transpose().map_err(|why| format!("{name}: {why}"))
}
