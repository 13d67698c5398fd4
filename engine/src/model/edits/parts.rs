//! The assets inside a model or a scene file, and keys for them that hold when it is written again.

use std::fmt;
use std::sync::Arc;

use rmpv::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::Ledger;
use crate::asset::Handle;
use crate::graphics::Material;
use crate::model::data::{Content, ModelData};
use crate::reflect::{ASSET, AnyAsset, Links, as_mark, to_value};
use crate::spawn::{escape, plain};

/// From a file or a material to an asset that it holds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) enum Step {
    /// A model's only material of this name.
    Material(String),
    MaterialOf(At),
    MeshOf(At),
    /// The path of a field of a material.
    Field(String),
    /// A prefab's entity, the path of a field of its components, and the `Entry` to fall back on if that is gone.
    Entity(String, String, String),
    /// One of a prefab's assets that no field is seen to use, by a hash of its entry and its place among equal ones.
    Entry(String),
    /// What a prefab names by a path: the name of its kind, and that.
    Path(String, String),
}

/// A node of a model.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct At {
    node: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    scene: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
    /// See [`ModelData::slot`].
    #[serde(default, skip_serializing_if = "Option::is_none")]
    slot: Option<String>,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Material(name) => write!(f, "the material {name:?}"),
            Self::MaterialOf(at) => write!(f, "the material of {:?}", plain(&at.node)),
            Self::MeshOf(at) => write!(f, "the mesh of {:?}", plain(&at.node)),
            Self::Field(path) | Self::Path(_, path) => write!(f, "{path:?}"),
            Self::Entity(key, path, _) => write!(f, "{path:?} of {:?}", plain(key)),
            Self::Entry(_) => f.write_str("an asset"),
        }
    }
}

/// A model or a scene file, as it is now.
pub(crate) trait Container {
    fn ledger(&self) -> &Ledger;

    /// The parts that its nodes use. One may come twice.
    fn used(&self) -> Vec<(Step, AnyAsset)>;

    /// Those that no node is seen to use.
    fn unused(&self) -> Vec<(Step, AnyAsset)> {
        Vec::new()
    }

    fn find(&self, step: &Step) -> Option<AnyAsset>;

    /// Whether one of its assets is a part of another file.
    fn has_borrowed(&self, _: &AnyAsset) -> bool {
        false
    }

    /// Every asset that it has listed or named, if those may be other files.
    fn assets(&self) -> Vec<AnyAsset> {
        Vec::new()
    }
}

/// Opens the assets of one kind that has parts.
pub(crate) struct ContainerKind(pub(crate) fn(&AnyAsset) -> Option<Arc<dyn Container>>);

inventory::collect!(ContainerKind);
inventory::submit!(ContainerKind(|asset| Some(Arc::new(asset.handle::<ModelData>()?.read().clone()))));

pub(crate) fn container(asset: &AnyAsset) -> Option<Arc<dyn Container>> {
    inventory::iter::<ContainerKind>.into_iter().find_map(|it| it.0(asset))
}

impl Container for ModelData {
    fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    fn used(&self) -> Vec<(Step, AnyAsset)> {
        model_parts(self)
    }

    fn find(&self, step: &Step) -> Option<AnyAsset> {
        model_part(self, step)
    }
}

impl dyn Container {
    /// Each once, with the steps to it. Files within it are among them, but not their parts.
    pub(crate) fn parts(&self) -> Vec<(Vec<Step>, AnyAsset)> {
        let mut seen = FxHashSet::default();
        let direct = self.used().into_iter().filter(|it| seen.insert(it.1.identity()));
        let mut all: Vec<(Vec<Step>, AnyAsset)> = direct.map(|(step, asset)| (vec![step], asset)).collect();
        for index in 0..all.len() {
            let Some(material) = all[index].1.get().filter(|_| !self.has_borrowed(&all[index].1)) else {
                continue;
            };
            for (path, asset) in self.fields(material).into_iter().filter(|it| seen.insert(it.1.identity())) {
                all.push(([&all[index].0[..], &[Step::Field(path)]].concat(), asset));
            }
        }
        all.extend(self.unused().into_iter().filter(|it| seen.insert(it.1.identity())).map(|it| (vec![it.0], it.1)));
        all
    }

    /// Follows steps to a part, and returns those that are left: they lead on inside that.
    pub(crate) fn part<'a>(&self, steps: &'a [Step]) -> Option<(AnyAsset, &'a [Step])> {
        let (first, rest) = steps.split_first()?;
        let asset = self.find(first)?;
        match (asset.get(), rest) {
            (Some(material), [Step::Field(path), rest @ ..]) => {
                Some((self.fields(material).into_iter().find(|it| it.0 == *path)?.1, rest))
            }
            _ => Some((asset, rest)),
        }
    }

    /// The assets that a material used when it was loaded.
    fn fields(&self, material: &Handle<Material>) -> Vec<(String, AnyAsset)> {
        let (mut links, mut all) = (Links::default(), Vec::new());
        let value = links.lend(|| to_value(&self.ledger().original(material))).unwrap_or(Value::Nil);
        each_asset(&value, &mut String::new(), &mut |path, number| {
            all.extend(links.asset(number).ok().map(|it| (path.to_owned(), it.clone())));
        });
        all
    }
}

/// With the path of each link.
pub(crate) fn each_asset(value: &Value, path: &mut String, visit: &mut impl FnMut(&str, u64)) {
    if let Some((ASSET, number)) = as_mark(value) {
        return number.as_u64().into_iter().for_each(|it| visit(path.trim_start_matches('/'), it));
    }
    let items = value.as_array().into_iter().flatten().enumerate().map(|(index, it)| (Err(index), it));
    let entries = value.as_map().into_iter().flatten().map(|it| (Ok(&it.0), &it.1));
    for (key, inner) in items.chain(entries).filter(|it| it.1.is_array() || it.1.is_map()) {
        let field = key.map_or_else(|it| it.to_string(), |it| it.as_str().map_or_else(|| it.to_string(), escape));
        let len = path.len();
        *path += "/";
        *path += &field;
        each_asset(inner, path, visit);
        path.truncate(len);
    }
}

fn model_parts(data: &ModelData) -> Vec<(Step, AnyAsset)> {
    let mut counts = FxHashMap::<&str, usize>::default();
    data.materials.iter().for_each(|it| *counts.entry(&it.name).or_default() += 1);
    let named = data.materials.iter().filter(|it| !it.name.is_empty() && counts[it.name.as_str()] == 1);
    let mut all: Vec<(Step, AnyAsset)> =
        named.map(|it| (Step::Material(it.name.clone()), AnyAsset::new(it.handle.clone()))).collect();
    let mut seen: FxHashSet<u64> = all.iter().map(|it| it.1.identity()).collect();
    for scene in [None].into_iter().chain((0..data.scenes.len()).filter(|&it| it != data.default_scene).map(Some)) {
        for (index, node) in data.tree(scene).into_iter().flat_map(|it| &it.nodes).enumerate() {
            let Some(Content::Primitive(primitive, _)) = node.content else { continue };
            let primitive = &data.primitives[primitive];
            let at = |variant: Option<&String>| At {
                node: data.keys(scene).key(index),
                scene,
                variant: variant.cloned(),
                slot: data.slot(scene, index),
            };
            if seen.insert(primitive.mesh.id()) {
                all.push((Step::MeshOf(at(None)), AnyAsset::new(primitive.mesh.clone())));
            }
            let variants = primitive.variants.iter().map(|it| (data.variants.get(it.0), it.1));
            for (variant, material) in [(None, primitive.material)].into_iter().chain(variants) {
                let handle = &data.materials[material].handle;
                all.extend(
                    seen.insert(handle.id()).then(|| (Step::MaterialOf(at(variant)), AnyAsset::new(handle.clone()))),
                );
            }
        }
    }
    all
}

fn model_part(data: &ModelData, step: &Step) -> Option<AnyAsset> {
    let primitive = |at: &At| match data.tree(at.scene)?.nodes
        [data.find(at.scene, &at.node, at.slot.as_deref()).or_else(|| data.find(at.scene, &at.node, None))?]
    .content?
    {
        Content::Primitive(index, _) => Some(&data.primitives[index]),
        _ => None,
    };
    let material = match step {
        Step::MeshOf(at) => return Some(AnyAsset::new(primitive(at)?.mesh.clone())),
        Step::MaterialOf(at @ At { variant: None, .. }) => &data.materials[primitive(at)?.material],
        Step::MaterialOf(at) => {
            let chosen = primitive(at)?.variants.iter().find(|it| data.variants.get(it.0) == at.variant.as_ref())?;
            &data.materials[chosen.1]
        }
        Step::Material(name) => {
            let mut namesakes = data.materials.iter().filter(|it| it.name == *name);
            namesakes.next().filter(|first| namesakes.all(|it| it.handle == first.handle))?
        }
        _ => return None,
    };
    Some(AnyAsset::new(material.handle.clone()))
}
