//! The JSON of a file. It is `gltf`'s schema, except where that insists on what the specification leaves optional.

use gltf::json::validation::Checked;
use gltf::json::{self, Index};
use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::parse::{Members, from_value};
use crate::model::gltf::{Result, Within};

/// An element that cannot be parsed is an error only for what follows an index to it.
type List<T> = Vec<Result<T>>;

pub(crate) struct Document {
    pub(crate) accessors: List<json::Accessor>,
    pub(crate) animations: List<Animation>,
    pub(crate) buffers: List<json::Buffer>,
    pub(crate) buffer_views: List<json::buffer::View>,
    pub(crate) cameras: List<json::Camera>,
    pub(crate) extensions: json::Value,
    pub(crate) extensions_required: Vec<String>,
    pub(crate) extensions_used: Vec<String>,
    pub(crate) images: List<json::Image>,
    pub(crate) materials: List<json::Value>,
    pub(crate) meshes: List<json::Mesh>,
    /// Beside those. It is empty unless the text could hold a morph target.
    pub(crate) painted_meshes: List<PaintedMesh>,
    /// One that cannot be parsed is empty here, and has its cause in `broken_nodes`.
    pub(crate) nodes: Vec<json::Node>,
    pub(crate) broken_nodes: FxHashMap<usize, String>,
    pub(crate) samplers: List<json::texture::Sampler>,
    pub(crate) scene: Option<Index<Scene>>,
    pub(crate) scenes: List<Scene>,
    pub(crate) skins: List<Skin>,
    pub(crate) textures: List<json::Texture>,
}

impl Document {
    pub(crate) fn parse(text: &[u8]) -> Result<Self> {
        let text = String::from_utf8_lossy(text);
        let root = Members::new(&text)?;
        root.get::<Option<Asset>>("asset")?.ok_or("the JSON is not glTF: it has no `asset`")?.check_version()?;
        let mut broken_nodes = FxHashMap::default();
        let nodes = root.list("nodes")?.into_iter().enumerate().map(|(index, node)| {
            node.within("node", index).map_err(|cause| broken_nodes.insert(index, cause)).unwrap_or_default()
        });
        Ok(Self {
            accessors: root.list("accessors")?,
            animations: root.list("animations")?,
            buffers: root.list("buffers")?,
            buffer_views: root.list("bufferViews")?,
            cameras: root.list("cameras")?,
            extensions: root.get("extensions")?,
            extensions_required: root.get("extensionsRequired")?,
            extensions_used: root.get("extensionsUsed")?,
            images: root.list("images")?,
            materials: root.list("materials")?,
            meshes: root.list("meshes")?,
            painted_meshes: if text.contains("targets") { root.list("meshes")? } else { Vec::new() },
            nodes: nodes.collect(),
            broken_nodes,
            samplers: root.list("samplers")?,
            scene: root.get("scene")?,
            scenes: root.list("scenes")?,
            skins: root.list("skins")?,
            textures: root.list("textures")?,
        })
    }

    pub(crate) fn default_scene(&self) -> usize {
        self.scene.filter(|_| !self.scenes.is_empty()).map_or(0, |scene| scene.value())
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Asset {
    version: String,
    min_version: Option<String>,
}

impl Asset {
    /// A later minor version only adds what may be ignored, unless `minVersion` says otherwise.
    fn check_version(&self) -> Result<()> {
        if !self.version.starts_with("2.") {
            return Err(format!("it is glTF {}, and only version 2 is read", self.version));
        }
        let numbers = |text: &str| text.split('.').map(|it| it.parse().ok()).collect::<Option<Vec<u32>>>();
        match &self.min_version {
            Some(least) if numbers(least).is_none_or(|it| it[..it.len().min(2)] > [2, 0][..]) => {
                Err(format!("its minVersion asks for a reader of glTF {least}, and this one reads 2.0"))
            }
            _ => Ok(()),
        }
    }
}

/// What `gltf` leaves out of a mesh: the UVs and the colours in its primitives' morph targets.
#[derive(Deserialize)]
pub(crate) struct PaintedMesh {
    pub(crate) primitives: Vec<PaintedPrimitive>,
}

#[derive(Deserialize)]
pub(crate) struct PaintedPrimitive {
    pub(crate) targets: Option<Vec<Paint>>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub(crate) struct Paint {
    pub(crate) texcoord_0: Option<Index<json::Accessor>>,
    pub(crate) texcoord_1: Option<Index<json::Accessor>>,
    pub(crate) color_0: Option<Index<json::Accessor>>,
}

#[derive(Deserialize)]
pub(crate) struct Scene {
    #[serde(default)]
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) nodes: Vec<Index<json::Node>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Skin {
    pub(crate) joints: Vec<Index<json::Node>>,
    pub(crate) inverse_bind_matrices: Option<Index<json::Accessor>>,
}

#[derive(Deserialize)]
pub(crate) struct Animation {
    #[serde(default)]
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) channels: Vec<Channel>,
    #[serde(default)]
    pub(crate) samplers: Vec<json::animation::Sampler>,
}

#[derive(Deserialize)]
pub(crate) struct Channel {
    pub(crate) sampler: Index<json::animation::Sampler>,
    pub(crate) target: Target,
}

#[derive(Deserialize)]
pub(crate) struct Target {
    pub(crate) node: Option<Index<json::Node>>,
    pub(crate) path: Checked<json::animation::Property>,
    pub(crate) extensions: Option<Box<json::Value>>,
}

/// Follows an index. `kind` names the list in the error.
pub(crate) fn nth<'a, T>(list: &'a [T], index: usize, kind: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| format!("the index of {kind} {index} is out of range: there are {}", list.len()))
}

/// The same, to an element that may be broken.
pub(crate) fn find<'a, T>(list: &'a [Result<T>], index: Index<T>, kind: &str) -> Result<&'a T> {
    nth(list, index.value(), kind)?.as_ref().within(kind, index.value())
}

/// The value of an enumeration. `field` names it in the error.
pub(crate) fn known<T: Copy>(value: &Checked<T>, field: &str) -> Result<T> {
    match value {
        Checked::Valid(value) => Ok(*value),
        Checked::Invalid => Err(format!("its {field} is not one that glTF defines")),
    }
}

/// One of an element's extensions that `gltf` leaves as plain JSON.
pub(crate) fn extension<T: DeserializeOwned>(
    all: Option<&serde_json::Map<String, json::Value>>,
    name: &str,
) -> Result<Option<T>> {
    all.and_then(|all| all.get(name)).map(from_value).transpose().map_err(|why| format!("{name}: {why}"))
}
