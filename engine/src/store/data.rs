//! A scene file that has been read, and the components that it makes.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use legion::Entity;
use rmpv::Value;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::asset::{load_assets, scene_path};
use super::links::{ASSET, Asset, Place};
use super::registry::read;
use super::{Column, Components, Document, Entities, Kept, Links, Registry, Result, Table, Unknown, next_value};
use crate::asset::{Context, identity};
use crate::{Assets, Environment, Handle, Source};

const DEEPEST_INCLUDE: usize = 64;
/// With all that it includes.
const MOST_ENTITIES: u64 = 1 << 26;

/// The contents of a scene file. See [`Assets::scene`].
#[derive(Default)]
pub struct SceneData {
    pub(crate) path: PathBuf,
    pub(crate) document: Document,
    assets: Vec<Option<Asset>>,
    pub(crate) includes: FxHashMap<PathBuf, Handle<SceneData>>,
    /// Its entities, with those of all that it includes.
    size: u64,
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
    /// In the order of their first ids.
    pub(crate) batches: Vec<Batch>,
    pub(crate) ids: Vec<(u64, Entity)>,
    pub(crate) environment: Option<Environment>,
}

/// The files that lead to the one being read, and all that have been read.
struct Includes<'a> {
    context: &'a Context<'a>,
    assets: &'a Assets,
    chain: Vec<PathBuf>,
    known: FxHashMap<PathBuf, Handle<SceneData>>,
}

impl SceneData {
    /// What it holds.
    #[doc(hidden)]
    pub fn summary(&self) -> SceneSummary {
        let (Document { tables, assets, .. }, mut components) = (&self.document, BTreeMap::<String, usize>::new());
        for table in tables {
            table.columns.iter().for_each(|it| *components.entry(it.name.clone()).or_default() += table.ids.len());
        }
        let describe = |(kind, body): &(Value, Value)| {
            [kind, &body["path"]].into_iter().filter_map(Value::as_str).collect::<Vec<&str>>().join(" ")
        };
        let assets = assets.iter().filter_map(|it| it.as_map()?.first()).map(describe).collect();
        SceneSummary {
            entities: tables.iter().map(|it| it.ids.len()).sum(),
            components: components.into_iter().collect(),
            assets,
        }
    }

    /// The scenes that its prefabs name are read with it. Other files load on their own.
    pub(crate) fn read(context: &Context<'_>, bytes: &Bytes, assets: &Assets) -> Result<Self> {
        Includes { context, assets, chain: Vec::new(), known: FxHashMap::default() }.read(context.path, bytes)
    }

    pub(crate) fn decode(
        &self,
        registry: &Registry,
        assets: &Assets,
        mut new: impl FnMut() -> Entity,
    ) -> Result<Decoded> {
        let mut tables: Vec<&Table> = self.document.tables.iter().collect();
        tables.sort_by_cached_key(|it| it.ids.iter().min());
        let entities: Vec<Vec<Entity>> = tables.iter().map(|it| it.ids.iter().map(|_| new()).collect()).collect();
        let mut ids: Vec<(u64, Entity)> =
            tables.iter().flat_map(|it| &it.ids).copied().zip(entities.iter().flatten().copied()).collect();
        ids.sort_by_key(|it| it.0);
        if let Some([twice, _]) = ids.array_windows().find(|[a, b]| a.0 == b.0) {
            return Err(format!("two entities have the id {}", twice.0));
        }
        let mut links = Links::default();
        (links.assets, links.entities, links.place) =
            (self.assets.clone(), Entities::Loading(ids), Some(place(&self.path, assets, self.includes.clone())));
        let (batches, environment) = links.lend(|| {
            let batches =
                tables.into_iter().zip(entities).map(|(table, entities)| Ok((entities, columns(table, registry)?)));
            (batches.collect::<Result<Vec<Batch>>>(), self.document.environment.as_ref().map(read).transpose())
        });
        let Entities::Loading(ids) = links.entities else { unreachable!("it was only lent") };
        Ok(Decoded { batches: batches?, ids, environment: environment.map_err(|why| format!("environment: {why}"))? })
    }

    /// Warns of each component that is only kept, as it may be misspelt.
    pub(crate) fn check_names(&self, registry: &Registry) {
        for (name, _) in self.summary().components.iter().filter(|it| registry.find(&it.0).is_none()) {
            log::warn!(
                "{}: {}. It is kept as it is",
                self.path.display(),
                crate::names::unknown("component", name, registry.names())
            );
        }
    }
}

fn place(file: &Path, assets: &Assets, includes: FxHashMap<PathBuf, Handle<SceneData>>) -> Place {
    Place { folder: file.parent().unwrap_or(Path::new("")).to_owned(), assets: assets.clone(), includes }
}

fn columns(table: &Table, registry: &Registry) -> Result<Vec<Box<dyn Components>>> {
    let (mut all, mut kept) = (Vec::new(), Vec::<Kept>::new());
    for column in &table.columns {
        let blame = |(row, why): (usize, String)| {
            format!("entity {}: {}: {why}", describe(table, row), column.name.escape_debug())
        };
        match registry.find(&column.name) {
            Some(kind) => all.push(kind.decode(column, table.ids.len()).map_err(blame)?),
            None => {
                kept.resize(table.ids.len(), Kept::default());
                for (row, (kept, value)) in kept.iter_mut().zip(values(column)).enumerate() {
                    kept.0.push((
                        column.name.clone(),
                        column.version,
                        value.and_then(Unknown::keep).map_err(|why| blame((row, why)))?,
                    ));
                }
            }
        }
    }
    all.extend((!kept.is_empty()).then(|| Box::new(kept) as Box<dyn Components>));
    Ok(all)
}

/// It never ends, but fails past the last.
fn values(column: &Column) -> impl Iterator<Item = Result<Value>> {
    let mut bytes = &*column.values;
    std::iter::repeat_with(move || next_value(&mut bytes))
}

/// Its id, and its name if it has one.
fn describe(table: &Table, row: usize) -> String {
    let name = table.columns.iter().find(|it| it.name == "Name").and_then(|it| values(it).nth(row)?.ok());
    format!(
        "{}{}",
        table.ids.get(row).unwrap_or(&0),
        name.as_ref().and_then(Value::as_str).map_or(String::new(), |it| format!(" ({it:?})"))
    )
}

impl Includes<'_> {
    fn read(&mut self, path: &Path, bytes: &Bytes) -> Result<SceneData> {
        let (document, mut place) = (Document::read(bytes)?, place(path, self.assets, FxHashMap::default()));
        let mut size = document.tables.iter().map(|it| it.ids.len() as u64).sum::<u64>();
        self.chain.push(identity(path));
        for table in &document.tables {
            let links =
                table.columns.iter().filter(|it| it.name == "Prefab").flat_map(|it| values(it).take(table.ids.len()));
            for link in links.map_while(|it| it.ok()) {
                let listed =
                    link.as_u64().or(link[ASSET].as_u64()).and_then(|number| document.assets.get(number as usize));
                if let Some(name) = link.as_str().or(listed.and_then(scene_path)) {
                    let path = place.find(name)?;
                    let included = self.include(&path).map_err(|why| format!("{}: {why}", name.escape_debug()))?;
                    size += included.read().size;
                    place.includes.insert(path, included);
                }
            }
        }
        self.chain.pop();
        if size > MOST_ENTITIES {
            return Err(format!(
                "with all that it includes, its {size} entities are past the limit of {MOST_ENTITIES}"
            ));
        }
        let (includes, mut links) = (place.includes.clone(), Links::default());
        links.place = Some(place);
        load_assets(&mut links, &document.assets)?;
        Ok(SceneData { path: path.to_owned(), document, assets: links.assets, includes, size })
    }

    fn include(&mut self, path: &Path) -> Result<Handle<SceneData>> {
        let name = identity(path);
        if self.chain.contains(&name) {
            return Err("it includes itself".into());
        } else if self.chain.len() > DEEPEST_INCLUDE {
            return Err(format!("scenes are nested past the limit of {DEEPEST_INCLUDE}"));
        } else if let Some(known) = self.known.get(&name) {
            return Ok(known.clone());
        }
        let handle = Handle::new(self.read(path, &self.context.read(path)?.into())?);
        handle.set_origin(&Source::from(path), 0);
        Ok(self.known.entry(name).or_insert(handle).clone())
    }
}

impl Assets {
    /// A scene file, of either form. See [`Prefab`](crate::Prefab) and [`Scene::spawn_scene`](crate::Scene::spawn_scene).
    pub fn scene(&self, source: impl Into<Source>) -> Handle<SceneData> {
        let assets = self.later();
        self.load(source.into(), move |context, bytes| SceneData::read(context, bytes, &assets()))
    }
}
