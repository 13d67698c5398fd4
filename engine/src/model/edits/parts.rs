//! The assets inside a model or a scene file, and keys for them that hold when it is written again.

use std::fmt;
use std::sync::Arc;

use rmpv::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Ledger;
use crate::asset::Handle;
use crate::graphics::Material;
use crate::model::data::{Content, ModelData};
use crate::reflect::{ASSET, AnyAsset, AssetKind, Links, as_mark, to_value, value_bytes};
use crate::serialize::SceneFile;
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
    /// One of a prefab's assets that no field is seen to use, by a hash of its entry.
    Entry(String),
    /// What a prefab names by this path.
    Path(AssetKind, String),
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

/// A model or a scene, as it is now.
pub(crate) enum Container {
    Model(ModelData),
    Scene(Arc<SceneFile>),
}

impl Container {
    pub(crate) fn of(asset: &AnyAsset) -> Option<Self> {
        match asset {
            AnyAsset::Model(it) => Some(Self::Model(it.read().clone())),
            AnyAsset::Scene(it) => Some(Self::Scene(it.read().0.clone())),
            _ => None,
        }
    }

    /// The same, once it has loaded or failed.
    pub(crate) fn settled(asset: &AnyAsset) -> Option<Self> {
        asset.settle();
        Self::of(asset)
    }

    pub(crate) fn ledger(&self) -> &Ledger {
        match self {
            Self::Model(it) => &it.ledger,
            Self::Scene(it) => &it.ledger,
        }
    }

    /// Each once, with the steps to it. Files within it are among them, but not their parts.
    pub(crate) fn parts(&self) -> Vec<(Vec<Step>, AnyAsset)> {
        let (direct, unused) = match self {
            Self::Model(it) => (model_parts(it), Vec::new()),
            Self::Scene(it) => (it.used().to_vec(), other_parts(it)),
        };
        let mut seen = FxHashSet::default();
        let direct = direct.into_iter().filter(|it| seen.insert(it.1.identity()));
        let mut all: Vec<(Vec<Step>, AnyAsset)> = direct.map(|(step, asset)| (vec![step], asset)).collect();
        for index in 0..all.len() {
            let (AnyAsset::Material(material), false) = (&all[index].1, self.has_borrowed(&all[index].1)) else {
                continue;
            };
            for (path, asset) in self.fields(material).into_iter().filter(|it| seen.insert(it.1.identity())) {
                all.push(([&all[index].0[..], &[Step::Field(path)]].concat(), asset));
            }
        }
        all.extend(unused.into_iter().filter(|it| seen.insert(it.1.identity())).map(|it| (vec![it.0], it.1)));
        all
    }

    /// Whether one of its assets is a part of another file.
    pub(super) fn has_borrowed(&self, asset: &AnyAsset) -> bool {
        matches!(self, Self::Scene(it) if it.borrowed.contains(&asset.identity()))
    }

    /// Follows steps to a part, and returns those that are left: they lead on inside that.
    pub(crate) fn part<'a>(&self, steps: &'a [Step]) -> Option<(AnyAsset, &'a [Step])> {
        let (first, rest) = steps.split_first()?;
        let asset = match (self, first) {
            (Self::Model(it), _) => model_part(it, first)?,
            (Self::Scene(it), Step::Entity(key, path, entry)) => {
                let used = it.members().find(key).and_then(|node| it.uses().get(&(node, path.clone())).copied());
                let alike = || {
                    let mut all = it.document.assets.iter().enumerate().filter(|it| hash_entry(&it.1.0) == *entry);
                    Some(all.next()?.0).filter(|_| all.next().is_none())
                };
                it.assets[used.or_else(alike)?].clone()
            }
            (Self::Scene(it), _) => other_parts(it).into_iter().find(|it| it.0 == *first)?.1,
        };
        match (&asset, rest) {
            (AnyAsset::Material(material), [Step::Field(path), rest @ ..]) => {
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

fn hash_entry(entry: &Value) -> String {
    format!("{:x}", xxh3_64(&value_bytes(entry)) >> 16)
}

/// With the path of each link.
fn each_asset(value: &Value, path: &mut String, visit: &mut impl FnMut(&str, u64)) {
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
        named.map(|it| (Step::Material(it.name.clone()), AnyAsset::Material(it.handle.clone()))).collect();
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
                all.push((Step::MeshOf(at(None)), AnyAsset::Mesh(primitive.mesh.clone())));
            }
            let variants = primitive.variants.iter().map(|it| (data.variants.get(it.0), it.1));
            for (variant, material) in [(None, primitive.material)].into_iter().chain(variants) {
                let handle = &data.materials[material].handle;
                all.extend(
                    seen.insert(handle.id())
                        .then(|| (Step::MaterialOf(at(variant)), AnyAsset::Material(handle.clone()))),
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
        Step::MeshOf(at) => return Some(AnyAsset::Mesh(primitive(at)?.mesh.clone())),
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
    Some(AnyAsset::Material(material.handle.clone()))
}

fn other_parts(file: &SceneFile) -> Vec<(Step, AnyAsset)> {
    let listed = file.uses.get_or_init(|| Uses::new(file)).unused.iter().cloned();
    let mut named: Vec<_> = file.place.iter().flat_map(|it| it.named.lock().clone()).collect();
    named.sort_by(|a, b| a.0.1.cmp(&b.0.1));
    listed.chain(named.into_iter().map(|((kind, path), asset)| (Step::Path(kind, path), asset))).collect()
}

/// Which fields of a prefab's entities use which of its assets.
#[derive(Default)]
pub(crate) struct Uses {
    /// The number of the asset at each node and path.
    all: FxHashMap<(usize, String), usize>,
    /// The first use of each.
    first: Vec<(Step, AnyAsset)>,
    unused: Vec<(Step, AnyAsset)>,
}

impl SceneFile {
    fn uses(&self) -> &FxHashMap<(usize, String), usize> {
        &self.uses.get_or_init(|| Uses::new(self)).all
    }

    fn used(&self) -> &[(Step, AnyAsset)] {
        &self.uses.get_or_init(|| Uses::new(self)).first
    }
}

impl Uses {
    fn new(file: &SceneFile) -> Self {
        let (mut uses, mut seen) = (Self::default(), FxHashSet::default());
        for table in file.document.tables.iter().filter(|_| !file.assets.is_empty()) {
            for column in table.columns.iter().filter(|it| it.values.windows(3).any(|it| it == b"\x81\xa1@")) {
                for (&id, value) in table.ids.iter().zip(column.values().map_while(|it| it.ok())) {
                    let Some((node, way)) = file.members().anchor(id) else { continue };
                    each_asset(&value, &mut format!("{way}{}", column.name), &mut |path, number| {
                        let Some(asset) = file.assets.get(number as usize) else { return };
                        // Two overrides may share a way, if their nodes share a name.
                        let known = *uses.all.entry((node, path.to_owned())).or_insert(number as usize);
                        if known == number as usize && seen.insert(number) {
                            let step = Step::Entity(
                                file.members().key(node),
                                path.to_owned(),
                                hash_entry(&file.document.assets[number as usize].0),
                            );
                            uses.first.push((step, asset.clone()));
                        }
                    });
                }
            }
        }
        let entries = file.document.assets.iter().zip(&file.assets).zip(0..).filter(|it| !seen.contains(&it.1));
        uses.unused = entries.map(|((entry, asset), _)| (Step::Entry(hash_entry(&entry.0)), asset.clone())).collect();
        uses
    }
}
