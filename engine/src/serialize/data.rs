//! A scene file that has been read, and the components that it makes.

use std::any::Any;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use legion::Entity;
use rmpv::Value;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::assets::Place;
use super::document::{Document, Table};
use super::includes::Purpose;
use super::prefab::{Members, Uses};
use crate::asset::{Assets, Context, Handle, Reading, Source, identity};
use crate::graphics::Environment;
use crate::model::{Container, Ledger, Listed, edits};
use crate::reflect::{
    AnyAsset, AssetKind, Components, Entities, Kept, Links, Raw, Registry, Result, Unknown, read, saved_asset,
    split_label,
};
use crate::spawn::{OVERRIDE, Override};

/// The contents of a scene file. See [`Assets::scene`].
#[derive(Clone, Default)]
pub struct SceneData(pub(crate) Arc<SceneFile>);

/// It never changes, so what was placed from it can hold on to it while the file reloads.
#[derive(Default)]
pub(crate) struct SceneFile {
    pub(crate) path: PathBuf,
    pub(crate) document: Document,
    pub(crate) assets: Vec<AnyAsset>,
    /// None until it has loaded.
    pub(crate) place: Option<Place>,
    pub(crate) includes: Vec<Handle<SceneData>>,
    /// By the ids of those, the handles that a world is given: those that the game has already, if it has.
    pub(crate) shared: FxHashMap<u64, Handle<SceneData>>,
    /// The ids of the copies of models that the files which include it have made.
    pub(super) lent: Vec<u64>,
    /// Its entities, with those of all that it includes.
    pub(super) size: u64,
    /// Those that wait for it to replace a world.
    pub(crate) edits: Vec<Listed>,
    pub(crate) ledger: Ledger,
    /// The ids of those of its assets that are parts of other files.
    pub(crate) borrowed: FxHashSet<u64>,
    pub(crate) members: OnceLock<Members>,
    pub(crate) uses: OnceLock<Uses>,
}

/// What a scene file holds.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SceneSummary {
    /// Its own.
    pub entities: usize,
    /// Each name, and how many have it.
    pub components: Vec<(String, usize)>,
    /// The kind of each, with its path if it has one.
    pub assets: Vec<String>,
}

/// The entities of one table, with a `Vec` of each of their components.
pub(crate) type Batch = (Vec<Entity>, Vec<Box<dyn Components>>);

/// A file's entities, ready to be added to a world.
pub(crate) struct Decoded {
    pub(crate) batches: Vec<Batch>,
    /// In the order of the ids.
    pub(crate) ids: Vec<(u64, Entity)>,
    links: Links,
}

/// What a file has besides entities.
#[derive(Default)]
pub(crate) struct Globals {
    pub(crate) environment: Environment,
    /// Each by its place in the registry.
    pub(crate) resources: Vec<(usize, Option<Box<dyn Components>>)>,
    /// Those that are not in it, by their labels.
    pub(crate) kept: BTreeMap<String, Option<Unknown>>,
}

impl SceneData {
    /// Whether it is this file, or includes that at any depth.
    #[doc(hidden)]
    pub fn has_file(&self, path: &std::path::Path) -> bool {
        let (path, mut open, mut seen) = (identity(path), vec![self.clone()], FxHashSet::default());
        while let Some(Self(file)) = open.pop() {
            if identity(&file.path) == path {
                return true;
            }
            open.extend(file.includes.iter().filter(|it| seen.insert(it.id())).map(|it| it.read().clone()));
        }
        false
    }

    /// What it holds.
    #[doc(hidden)]
    pub fn summary(&self) -> SceneSummary {
        let Document { tables, assets, .. } = &self.0.document;
        let describe = |(kind, body): &(Value, Value)| {
            [kind, &body["path"]].into_iter().filter_map(Value::as_str).collect::<Vec<&str>>().join(" ")
        };
        SceneSummary {
            entities: tables.iter().map(|it| it.ids.len()).sum(),
            components: self.0.components().into_iter().collect(),
            assets: assets.iter().filter_map(|it| it.0.as_map()?.first()).map(describe).collect(),
        }
    }
}

impl SceneFile {
    pub(crate) fn has_loaded(&self) -> bool {
        self.place.is_some()
    }

    /// Where the asset root was, if the file lay outside it.
    pub(crate) fn old_root(&self) -> Option<PathBuf> {
        self.place.as_ref()?.old_root.clone()
    }

    /// For each row, table by table, whether it is an override.
    pub(crate) fn rows(&self) -> impl Iterator<Item = bool> {
        self.document.tables.iter().flat_map(|it| std::iter::repeat_n(it.column(OVERRIDE).is_some(), it.ids.len()))
    }

    /// How many entities have each, or have it changed by an override.
    fn components(&self) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::<String, usize>::new();
        for table in &self.document.tables {
            for column in table.columns.iter().filter(|it| it.name != OVERRIDE) {
                *counts.entry(column.name.clone()).or_default() += table.ids.len();
            }
            for value in table.column(OVERRIDE).into_iter().flat_map(|_| table.values(OVERRIDE)) {
                let paths = value["changes"]["set"].as_map().into_iter().flatten().filter_map(|it| it.0.as_str());
                let labels: FxHashSet<String> = paths.filter_map(|it| crate::spawn::fields(it).next()).collect();
                labels.iter().for_each(|it| *counts.entry(split_label(it).0.to_owned()).or_default() += 1);
            }
        }
        counts
    }

    /// `entity` is asked for that of each row, table by table.
    pub(crate) fn decode(&self, registry: &Registry, mut entity: impl FnMut() -> Entity) -> Result<Decoded> {
        let tables = &self.document.tables;
        let entities: Vec<Vec<Entity>> = tables.iter().map(|it| it.ids.iter().map(|_| entity()).collect()).collect();
        let mut ids: Vec<(u64, Entity)> =
            tables.iter().flat_map(|it| &it.ids).copied().zip(entities.iter().flatten().copied()).collect();
        ids.sort_by_key(|it| it.0);
        if let Some([twice, _]) = ids.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(format!("two entities have the id {}", twice.0));
        }
        let mut links = Links::default();
        links.assets = self.assets.iter().cloned().map(Some).collect();
        (links.entities, links.place) = (Entities::Loading(ids), self.place.clone().map(|it| Arc::new(it) as _));
        let batches = tables.iter().zip(entities).map(|(table, entities)| Ok((entities, columns(table, registry)?)));
        let batches = links.lend(|| batches.collect::<Result<Vec<Batch>>>())?;
        let Entities::Loading(ids) = std::mem::take(&mut links.entities) else { unreachable!("it was only lent") };
        Ok(Decoded { batches, ids, links })
    }

    pub(crate) fn globals(&self, registry: &Registry, decoded: &mut Decoded) -> Result<Globals> {
        let (Document { environment, resources, .. }, mut globals) = (&self.document, Globals::default());
        decoded.links.entities = Entities::Loading(std::mem::take(&mut decoded.ids));
        decoded.links.lend(|| {
            if let Some(Raw(value)) = environment {
                globals.environment = read(value).map_err(|why| format!("environment: {why}"))?;
            }
            for (label, value) in resources {
                let ((name, version), value) = (split_label(label), value.as_ref().map(|it| &it.0));
                let blame = |why: String| format!("resource {}: {why}", name.escape_debug());
                match registry.resources.iter().position(|it| it.kind.name == name) {
                    Some(place) => {
                        let decoded = value.map(|it| registry.resources[place].kind.decode_one(version, it));
                        globals.resources.push((place, decoded.transpose().map_err(blame)?));
                    }
                    None => _ = globals.kept.insert(label.clone(), value.cloned().map(Unknown::keep).transpose()?),
                }
            }
            Ok::<(), String>(())
        })?;
        let Entities::Loading(ids) = std::mem::take(&mut decoded.links.entities) else { unreachable!("it was lent") };
        decoded.ids = ids;
        Ok(globals)
    }

    /// Warns of each component and resource that is only kept, as it may be misspelt.
    pub(crate) fn check_names(&self, registry: &Registry) {
        let warn = |why: crate::base::Error| log::warn!("{}: {why}. It is kept as it is", self.path.display());
        for name in self.components().keys().filter(|it| registry.find(it).is_none()) {
            warn(crate::base::unknown("component", name, registry.names()));
            name.starts_with("scoria.")
                .then(|| log::warn!("{name:?} may need a Cargo feature that this program lacks"));
        }
        let known = || registry.resources.iter().map(|it| it.kind.name);
        let present = self.document.resources.iter().filter(|it| it.1.is_some()).map(|it| split_label(it.0).0);
        for name in present.filter(|name| known().all(|it| it != *name)) {
            warn(crate::base::unknown("resource", name, known()));
        }
    }

    /// As it replaces a world: its models lose that one's edits and get its own, and its prefabs follow their files.
    pub(crate) fn take_over(&self, assets: &Assets) {
        if self.document.format > 1 {
            for included in &self.includes {
                let known = self.shared.get(&included.id()).filter(|it| *it != included);
                known.into_iter().for_each(|it| it.reload_as(included.read().clone()));
            }
            edits::revert(self.assets());
        }
        self.edits.iter().cloned().for_each(|it| edits::apply(it, &self.ledger));
        let mut seen = FxHashSet::default();
        let is_new = |it: &&Handle<SceneData>| self.shared.get(&it.id()).is_none_or(|known| known == *it);
        for included in self.includes.iter().filter(is_new).filter(|it| seen.insert(it.id())) {
            let (mut files, mut open, mut met) = (Vec::new(), vec![included.clone()], FxHashSet::default());
            while let Some(next) = open.pop() {
                files.push(identity(&next.read().0.path));
                open.extend(next.read().0.includes.iter().filter(|it| met.insert(it.id())).cloned());
            }
            assets.adopt(included, self.shared.contains_key(&included.id()), files, assets.scene_reading());
        }
    }
}

fn columns(table: &Table, registry: &Registry) -> Result<Vec<Box<dyn Components>>> {
    let (mut all, mut kept) = (Vec::new(), Vec::<Kept>::new());
    for column in &table.columns {
        let blame = |(row, why): (usize, String)| {
            format!("entity {}: {}: {why}", table.describe(row), column.name.escape_debug())
        };
        match registry.find(&column.name) {
            Some(kind) => {
                let mut decoded = kind.decode(column.version, &column.values, table.ids.len()).map_err(blame)?;
                let overrides = (&mut *decoded as &mut dyn Any).downcast_mut::<Vec<Override>>();
                for (row, edit) in overrides.into_iter().flatten().enumerate() {
                    edit.upgrade(registry).map_err(|why| format!("entity {}: {why}", table.describe(row)))?;
                }
                all.push(decoded);
            }
            None => {
                kept.resize(table.ids.len(), Kept::default());
                for (row, (kept, value)) in kept.iter_mut().zip(column.values()).enumerate() {
                    let value = value.and_then(Unknown::keep).map_err(|why| blame((row, why)))?;
                    kept.0.push((column.name.clone(), column.version, value));
                }
            }
        }
    }
    all.extend((!kept.is_empty()).then(|| Box::new(kept) as Box<dyn Components>));
    Ok(all)
}

impl Assets {
    /// A scene file, of either form. See [`Prefab`](crate::Prefab) and [`Scene::spawn_scene`](crate::Scene::spawn_scene).
    pub fn scene(&self, source: impl Into<Source>) -> Handle<SceneData> {
        self.load_with(source.into(), 0, self.scene_reading())
    }

    /// What a hot reload would give, if its file held these bytes.
    pub(crate) fn read_scene_as(&self, handle: &Handle<SceneData>, bytes: Vec<u8>) -> crate::base::Result<SceneData> {
        let path = handle.read().0.path.clone();
        let read = (self.scene_reading().read)(&Context::new(&path, &|_| {}, self.cook_cache()), &bytes.into(), handle);
        read.map_err(|cause| crate::base::Error::File { path, cause })
    }

    fn scene_reading(&self) -> Reading<SceneData> {
        let assets = self.later();
        let read = move |context: &Context<'_>, bytes: &Bytes, old: &Handle<SceneData>| {
            let new = SceneData(Arc::new(SceneFile::read(context, bytes, &assets(), Purpose::Prefab)?));
            Ok(edits::carry(old, new))
        };
        Reading { may_wait: true, keeps_edits: true, ..Reading::new(Arc::new(read)) }
    }
}

crate::impl_debug!(SceneData);

saved_asset!(Handle<SceneData>, AssetKind::container::<SceneData>("Scene"));
