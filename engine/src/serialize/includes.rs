//! Reads a scene file with the scenes that it includes. Other files load on their own.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::Bytes;
use rmpv::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assets::{File, Place, Stored, load_assets};
use super::data::{SceneData, SceneFile};
use super::document::Document;
use crate::asset::{Assets, Context, Handle, Source, identity};
use crate::model::{Ledger, Listed, ModelData, edits};
use crate::reflect::{ASSET, AnyAsset, Links, Result, read, split_label};
use crate::spawn::OVERRIDE;

pub(super) const DEEPEST_INCLUDE: usize = 64;
/// With all that it includes.
const MOST_ENTITIES: u64 = 1 << 26;
const MOST_READS: usize = 1 << 16;

/// What a file is read for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// To replace a world. Its edits of assets wait until it does.
    World,
    /// To be placed. It edits copies of its own.
    Prefab,
}

struct Includes<'a> {
    context: &'a Context<'a>,
    assets: &'a Assets,
    /// The files that lead to the one being read.
    chain: Vec<PathBuf>,
    reads: usize,
    is_fresh: bool,
}

/// What files share with those that they include.
#[derive(Default)]
struct Scope {
    scenes: FxHashMap<PathBuf, Handle<SceneData>>,
    copies: FxHashMap<PathBuf, Handle<ModelData>>,
}

impl Scope {
    fn apart(&self) -> Self {
        Self { scenes: FxHashMap::default(), copies: self.copies.clone() }
    }
}

impl SceneFile {
    pub(crate) fn read(context: &Context<'_>, bytes: &Bytes, assets: &Assets, purpose: Purpose) -> Result<Self> {
        let mut includes = Includes { context, assets, chain: Vec::new(), reads: 0, is_fresh: false };
        includes.read(context.path, bytes, purpose, &mut Scope::default())
    }
}

/// The number in a link to an asset.
fn number(link: &Value) -> Option<usize> {
    link.as_u64().or(link[ASSET].as_u64())?.try_into().ok()
}

/// The link that an override gives its node as a prefab, or nil.
fn prefab_set_by(edit: &Value) -> Value {
    let mut set = edit["changes"]["set"].as_map().into_iter().flatten();
    let found = set.rfind(|it| it.0.as_str().is_some_and(|it| split_label(it).0 == "Prefab"));
    found.map_or(Value::Nil, |it| it.1.clone())
}

impl Includes<'_> {
    fn read(&mut self, path: &Path, bytes: &Bytes, purpose: Purpose, outer: &mut Scope) -> Result<SceneFile> {
        let document = Document::read(bytes)?;
        self.is_fresh |= purpose == Purpose::World && document.format > 1;
        let mut place = Place::new(path, &document, self.assets);
        let edited: FxHashSet<usize> = document.edits.iter().filter_map(|it| number(&it.0["of"])).collect();
        let lent = outer.copies.values().map(Handle::id).collect();
        let mut own_scope = (purpose == Purpose::Prefab && !edited.is_empty()).then(|| outer.apart());
        let (has_copies, scope) = (own_scope.is_some(), own_scope.as_mut().unwrap_or(outer));

        let file = |number: usize, kind: &str| {
            let stored = document.assets.get(number).filter(|it| !it.0[kind].is_nil())?;
            if let Ok(Stored::Model(file) | Stored::Scene(file)) = read(&stored.0) { Some(file) } else { None }
        };
        for model in edited.iter().filter(|_| has_copies).filter_map(|&it| file(it, "Model")) {
            if let File { path, bytes: None, own: false, .. } = model {
                let path = place.find(&path)?;
                scope.copies.insert(identity(&path), self.assets.model_copy(path.into()));
            }
        }
        (place.copies, place.is_fresh) = (scope.copies.clone(), self.is_fresh);

        // Those whose parts it names or edits are needed now too.
        let parts = document.assets.iter().filter_map(|it| number(&it.0["Part"]["of"]));
        let needed: FxHashSet<usize> = parts.chain(edited).collect();
        let placed = document.tables.iter().flat_map(|table| {
            let added = table.column(OVERRIDE).into_iter().flat_map(|_| table.values(OVERRIDE));
            let own = table.column("Prefab").into_iter().flat_map(|_| table.values("Prefab"));
            own.chain(added.map(|it| prefab_set_by(&it))).map(|link| (link, true))
        });
        let mut size = document.tables.iter().map(|it| it.ids.len() as u64).sum::<u64>();
        let (mut listed, mut includes) = (FxHashMap::<usize, Handle<SceneData>>::default(), Vec::new());
        self.chain.push(identity(path));
        for (link, is_placed) in placed.chain(needed.iter().map(|&it| (it.into(), false))) {
            let known = match (link.as_str(), number(&link)) {
                (Some(name), _) => place.named.lock().get(&("Scene", name.to_owned())).and_then(AnyAsset::get).cloned(),
                (_, number) => number.and_then(|it| listed.get(&it)).cloned(),
            };
            let included = match (known, link.as_str(), number(&link)) {
                (Some(known), ..) => known,
                (_, Some(name), _) => {
                    let included = self.include(&place, File { path: name.into(), ..File::default() }, scope)?;
                    place.named.lock().insert(("Scene", name.to_owned()), AnyAsset::new(included.clone()));
                    includes.push_mut(included).clone()
                }
                (.., Some(number)) if let Some(file) = file(number, "Scene") => {
                    let included = self.include(&place, file, scope)?;
                    listed.insert(number, included.clone());
                    includes.push_mut(included).clone()
                }
                _ => continue,
            };
            size += if is_placed { included.read().0.size } else { 0 };
            if size > MOST_ENTITIES {
                return Err(format!("with all that it includes, its entities are past the limit of {MOST_ENTITIES}"));
            }
        }
        self.chain.pop();

        let (mut links, ledger) = (Links::default(), Ledger::default());
        links.place = Some(Arc::new(place.clone()));
        load_assets(&mut links, &place, &document.assets, listed, &ledger)?;
        let edits = document.edits.iter().enumerate();
        let edits = edits.map(|(number, it)| read(&it.0).map_err(|why| format!("edit {number}: {why}")));
        let mut edits: Vec<Listed> = links.lend(|| edits.collect::<Result<_>>())?;
        if purpose == Purpose::Prefab {
            edits.drain(..).for_each(|it| edits::inherit(it, &ledger));
        }
        let (mut assets, (members, uses)): (Vec<AnyAsset>, _) =
            (links.assets.into_iter().flatten().collect(), Default::default());
        let mut shared = FxHashMap::default();
        if purpose == Purpose::World {
            let known = |it: &Handle<SceneData>| (it.id(), self.assets.namesake(it).unwrap_or_else(|| it.clone()));
            shared.extend(scope.scenes.values().map(known));
            for asset in assets.iter_mut().chain(place.named.lock().values_mut()) {
                shared.get(&asset.identity()).into_iter().for_each(|it| *asset = AnyAsset::new(it.clone()));
            }
        }
        let borrowed = assets.iter().zip(&document.assets).filter(|it| !it.1.0["Part"].is_nil());
        let borrowed = borrowed.map(|it| it.0.identity()).collect();
        place.is_fresh &= purpose == Purpose::World;
        let (path, place) = (path.to_owned(), Some(place));
        Ok(SceneFile {
            path,
            document,
            assets,
            place,
            includes,
            shared,
            lent,
            size,
            edits,
            ledger,
            borrowed,
            members,
            uses,
        })
    }

    fn include(&mut self, place: &Place, file: File, scope: &mut Scope) -> Result<Handle<SceneData>> {
        let name = file.path.escape_debug().to_string();
        self.read_included(place, file, scope).map_err(|why| format!("{name}: {why}"))
    }

    fn read_included(&mut self, place: &Place, file: File, scope: &mut Scope) -> Result<Handle<SceneData>> {
        let source = Source { path: place.find(&file.path)?, bytes: file.bytes.map(|it| it.0.into()) };
        let (name, is_apart) = (identity(&source.path), file.own || source.bytes.is_some() || !file.copies.is_empty());
        if source.bytes.is_none() && self.chain.contains(&name) {
            return Err("it includes itself".into());
        } else if self.chain.len() > DEEPEST_INCLUDE {
            return Err(format!("scenes are nested past the limit of {DEEPEST_INCLUDE}"));
        } else if let Some(known) = scope.scenes.get(&name).filter(|_| !is_apart) {
            return Ok(known.clone());
        }
        self.reads += 1;
        if self.reads > MOST_READS {
            return Err(format!("the scenes that are included are past the limit of {MOST_READS}"));
        }
        let bytes = source.bytes.clone().map_or_else(|| self.context.read(&source.path).map(Into::into), Ok)?;
        let mut apart = is_apart.then(|| scope.apart());
        for path in &file.copies {
            let path = place.find(path)?;
            apart
                .iter_mut()
                .for_each(|it| _ = it.copies.insert(identity(&path), self.assets.model_copy((&path).into())));
        }
        let read = self.read(&source.path, &bytes, Purpose::Prefab, apart.as_mut().unwrap_or(scope))?;
        let handle = Handle::new(SceneData(Arc::new(read)));
        handle.set_origin(&source, 0);
        scope.scenes.extend((!is_apart).then(|| (name, handle.clone())));
        Ok(handle)
    }
}
