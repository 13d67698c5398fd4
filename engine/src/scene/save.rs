//! From entities to files. The same world gives the same bytes: tables are in the order of their components' names, and
//! rows in that of their ids.

use std::collections::BTreeMap;
use std::path::Path;

use legion::storage::Archetype;
use legion::{Entity, EntityStore, IntoQuery, Read, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Scene;
use super::nodes::Part;
use crate::asset::anchored;
use crate::store::{self, Column, Document, Entities, Ids, Kept, Kind, Links, Row, Table, store_assets, to_value};
use crate::{Error, Name, Parent, Registry, Result, write_file};

/// Each name and version, and whether the registry has it.
type Heading = Vec<(String, u32, bool)>;

/// Which entities are saved, and with which components.
struct Choice {
    /// With all under it, if it is not the whole world.
    subtree: Option<(Entity, FxHashSet<Entity>)>,
    parts: FxHashMap<Entity, Part>,
    /// What prefabs and path displays have made, and the nodes of those.
    unsaved: FxHashSet<Entity>,
}

impl Scene {
    /// Writes the world, the environment and the time: as text to a `.scene.json`, or as binary to a `.scene`.
    /// If it fails or is killed, an earlier file stays whole.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        write_file(path.as_ref(), &self.encode(&path, None)?)
    }

    /// Likewise one entity and all under it.
    pub fn save_subtree(&mut self, root: Entity, path: impl AsRef<Path>) -> Result<()> {
        write_file(path.as_ref(), &self.encode(&path, Some(root))?)
    }

    /// The bytes that either would write to `path`.
    #[doc(hidden)]
    pub fn encode(&mut self, path: impl AsRef<Path>, root: Option<Entity>) -> Result<Vec<u8>> {
        let (path, now) = (path.as_ref(), self.time().elapsed);
        let refuse =
            |cause: String| Error::File { path: path.to_owned(), cause: format!("cannot be written: {cause}") };
        let as_text = match path.extension().map(|it| it.to_ascii_lowercase()) {
            Some(it) if it == "json" || it == "scene" => it == "json",
            _ => return Err(refuse("the name must end in .scene.json or .scene".into())),
        };
        if now != self.updated_at {
            self.animate();
        }
        let (parts, unsaved) = self.derived();
        let subtree = root
            .map(|it| self.world.contains(it).then(|| (it, subtree(&self.world, it))).ok_or(Error::NoEntity))
            .transpose()?;
        let document =
            self.document(Choice { subtree, parts, unsaved }, anchored(path).parent().unwrap_or(Path::new("")));
        document.and_then(|it| it.write(as_text)).map_err(refuse)
    }

    /// The entities that models have made; and those that are never saved.
    pub(super) fn derived(&mut self) -> (FxHashMap<Entity, Part>, FxHashSet<Entity>) {
        let (registry, mut parts) = (self.resources.get_or_default::<Registry>(), FxHashMap::default());
        let mut unsaved: FxHashSet<Entity> = self.included.entities().chain(self.routes.copies()).collect();
        for placement in self.placements.all.iter().flatten() {
            match unsaved.contains(&placement.owner) || !self.world.contains(placement.owner) {
                true => unsaved.extend(&placement.entities),
                false => parts.extend(placement.parts(&mut self.world, &registry)),
            }
        }
        (parts, unsaved)
    }

    fn document(&mut self, mut choice: Choice, folder: &Path) -> store::Result<Document> {
        let time = self.time().elapsed;
        let environment = self.environment().clone();
        let (registry, is_whole) = (self.resources.get_or_default::<Registry>(), choice.subtree.is_none());
        // A node that something refers to is saved too, which takes another round.
        loop {
            for (&entity, part) in choice.parts.iter().filter(|it| it.1.is_edited) {
                self.world.entry(entity).into_iter().for_each(|mut it| it.add_component(part.node));
            }
            let (rows, ids) = choice.rows(&self.world, &registry, &mut self.saved_ids);
            let mut links = Links::default();
            links.entities = Entities::Saving(ids, Vec::new());
            let tables = links.lend(|| {
                rows.into_iter()
                    .map(|(heading, rows)| table(&self.world, &registry, heading, rows))
                    .collect::<store::Result<Vec<Table>>>()
            })?;
            let Entities::Saving(ids, strays) = std::mem::take(&mut links.entities) else {
                unreachable!("it was only lent")
            };
            if strays
                .iter()
                .filter(|it| choice.parts.get_mut(it).is_some_and(|it| !std::mem::replace(&mut it.is_edited, true)))
                .count()
                > 0
            {
                continue;
            }
            let mut children = <(Entity, &Parent)>::query();
            let lost = (!strays.is_empty())
                .then(|| {
                    children.iter(&self.world).find(|it| ids.get(*it.0).is_some() && choice.unsaved.contains(&it.1.0))
                })
                .flatten();
            if let Some(id) = lost.and_then(|it| ids.get(*it.0)) {
                return Err(format!(
                    "entity {id} hangs on a part of a prefab or a path, which is not saved. Attach it to that one's own entity"
                ));
            } else if strays.iter().any(|&it| self.world.contains(it)) {
                log::warn!("references to entities that are not saved will lead nowhere");
            }
            if is_whole {
                self.saved_ids.0 = ids;
            }
            let environment = is_whole.then(|| links.lend(|| to_value(&environment))).transpose()?;
            return Ok(Document {
                time: is_whole.then_some(time),
                environment,
                assets: store_assets(&mut links, folder)?,
                tables,
            });
        }
    }
}

fn subtree(world: &World, root: Entity) -> FxHashSet<Entity> {
    let mut children: FxHashMap<Entity, Vec<Entity>> = FxHashMap::default();
    <(Entity, &Parent)>::query().for_each(world, |(&child, parent)| children.entry(parent.0).or_default().push(child));
    let (mut all, mut open) = (FxHashSet::default(), vec![root]);
    while let Some(entity) = open.pop() {
        all.insert(entity);
        open.extend(children.remove(&entity).into_iter().flatten());
    }
    all
}

impl Choice {
    /// The rows of each table with their ids, and the ids of all. One that has none gets the next.
    fn rows(
        &self,
        world: &World,
        registry: &Registry,
        (known, last): &mut (Ids, u64),
    ) -> (BTreeMap<Heading, Vec<(u64, Row)>>, Ids) {
        let (mut tables, mut ids) = (BTreeMap::<Heading, Vec<(u64, Row)>>::new(), Ids::default());
        let access = world.get_component_storage::<Read<Name>>().expect("a whole world denies no access");
        for (index, archetype) in (0..).zip(access.archetypes()) {
            let (mut usual, has_kept) = (Vec::new(), archetype.layout().has_component::<Kept>());
            for (row, &entity) in (0..).zip(archetype.entities()) {
                let part = self.parts.get(&entity);
                if self.unsaved.contains(&entity)
                    || part.is_some_and(|it| !it.is_edited)
                    || self.subtree.as_ref().is_some_and(|it| !it.1.contains(&entity))
                {
                    continue;
                }
                let id = known.get(entity).unwrap_or_else(|| {
                    *last += 1;
                    known.insert(entity, *last);
                    *last
                });
                ids.insert(entity, id);
                let is_root = self.subtree.as_ref().is_some_and(|it| it.0 == entity);
                if !(is_root || has_kept || part.is_some()) {
                    usual.push((id, (index, row)));
                    continue;
                }
                // A node that is saved without its model stands alone.
                let part = part.filter(|part| self.subtree.as_ref().is_none_or(|it| it.1.contains(&part.node.of)));
                let left_out = |name: &str| {
                    (is_root && name == "Parent")
                        || part.map_or(name == "ModelNode" && self.parts.contains_key(&entity), |it| {
                            it.unchanged.contains(&name)
                        })
                };
                tables
                    .entry(heading(archetype, registry, <&Kept>::query().get(world, entity).ok(), left_out))
                    .or_default()
                    .push((id, (index, row)));
            }
            if !usual.is_empty() {
                let rows = tables.entry(heading(archetype, registry, None, |_| false)).or_default();
                if rows.is_empty() { *rows = usual } else { rows.append(&mut usual) }
            }
        }
        (tables, ids)
    }
}

fn heading(
    archetype: &Archetype,
    registry: &Registry,
    kept: Option<&Kept>,
    left_out: impl Fn(&str) -> bool,
) -> Heading {
    let own = registry.0.iter().filter(|it| archetype.layout().has_component_by_id(it.component) && !left_out(it.name));
    let kept = kept.into_iter().flat_map(|it| &it.0).map(|it| (it.0.clone(), it.1, false));
    let mut all: Heading = own.map(|it| (it.name.to_owned(), it.version(), true)).chain(kept).collect();
    all.sort_by(|a, b| a.0.cmp(&b.0));
    all.dedup_by(|a, b| a.0 == b.0);
    all
}

fn table(world: &World, registry: &Registry, heading: Heading, mut rows: Vec<(u64, Row)>) -> store::Result<Table> {
    rows.sort_by_key(|it| it.0);
    let (ids, rows): (Vec<u64>, Vec<Row>) = rows.into_iter().unzip();
    let access = world.get_component_storage::<Read<Name>>().expect("a whole world denies no access");
    let archetype = |row: &Row| &access.archetypes()[row.0 as usize];
    let column = |(name, version, typed): (String, u32, bool)| {
        // One name may stand for two types.
        let kinds: Vec<&Kind> = registry.0.iter().filter(|it| typed && it.name == name).collect();
        let kind = |row: &Row| kinds.iter().position(|it| archetype(row).layout().has_component_by_id(it.component));
        let (mut values, mut done) = (Vec::new(), 0);
        for run in rows.chunk_by(|a, b| typed && (a.0 == b.0 || kind(a) == kind(b))) {
            let encoded = match kind(&run[0]) {
                Some(kind) => (kinds[kind].encode)(world, run),
                None => {
                    let kept = <&Kept>::query().get(world, archetype(&run[0]).entities()[run[0].1 as usize]).ok();
                    store::to_bytes(&kept.and_then(|it| it.0.iter().find(|it| it.0 == name)).map(|it| &it.2))
                        .map_err(|why| (0, why))
                }
            };
            let mut encoded = encoded.map_err(|(row, why)| format!("entity {}: {name}: {why}", ids[done + row]))?;
            if values.is_empty() {
                values = encoded
            } else {
                values.append(&mut encoded)
            }
            done += run.len();
        }
        Ok(Column { name, version, typed, values: values.into() })
    };
    Ok(Table { columns: heading.into_iter().map(column).collect::<store::Result<_>>()?, ids })
}
