//! From entities to files. The same world gives the same bytes.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use legion::storage::{Archetype, ComponentTypeId};
use legion::{Entity, EntityStore, IntoQuery, Read, World};
use rmpv::Value;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assets::Shelf;
use super::document::{Column, Document, Lineage, Table};
use super::pinned::Pinned;
use crate::asset::{Assets, identity, write_file};
use crate::base::{Error, Result, component_name};
use crate::ecs::{Interpolated, Name, Parent, Scene, Visibility};
use crate::graphics::Environment;
use crate::reflect::{
    self, ComponentInfo, Entities, Ids, Kept, Links, Raw, Registry, Row, Saving, Trust, Unknown, Writer, label,
    next_value, split_label, to_bytes, to_value,
};
use crate::spawn::{Differences, NodeKey, OVERRIDE, Override, components_of};

/// Each name and version, and whether the registry has it.
type Heading = Vec<(String, u32, bool)>;

/// What the saves of a world take from its load, and from each other.
#[derive(Clone, Default)]
pub(crate) struct History {
    /// The ids by which files know entities, and the highest so far.
    pub(crate) ids: (Ids, u64),
    pub(super) lineages: BTreeMap<PathBuf, Lineage>,
    /// The asset root that the loaded file names.
    pub(crate) root: Option<PathBuf>,
    /// Whether the loaded file has no environment.
    pub(super) is_subtree: bool,
    /// While it is edited.
    pub(super) pinned: Option<Pinned>,
}

/// The resources of the file that was loaded that are not in the registry, by their labels.
#[derive(Clone, Default)]
pub(crate) struct KeptResources(pub(crate) BTreeMap<String, Option<Unknown>>);

/// One save under way.
struct Saver<'a> {
    scene: &'a Scene,
    registry: &'a Registry,
    /// With all under it, if it is not the whole world.
    subtree: Option<&'a (Entity, FxHashSet<Entity>)>,
    differences: Differences<'a>,
}

/// The rows of each table, with its place among the others.
type Tables = BTreeMap<Heading, (usize, Vec<u64>, Vec<Row>)>;

impl Scene {
    /// Writes the world, the environment, the time and the registered resources: as text to a `.scene.json`, or as
    /// binary to a `.scene`. It fails on anything that would not load back as it is. If it fails or is killed, an
    /// earlier file stays whole.
    pub fn save(&mut self, path: impl AsRef<Path>) -> Result<()> {
        self.write(path.as_ref(), None)
    }

    /// Likewise one entity and all under it, which must not refer to any other.
    pub fn save_subtree(&mut self, root: Entity, path: impl AsRef<Path>) -> Result<()> {
        self.write(path.as_ref(), Some(root))
    }

    /// The bytes that either would write to `path`.
    #[doc(hidden)]
    pub fn encode(&mut self, path: impl AsRef<Path>, root: Option<Entity>) -> Result<Vec<u8>> {
        self.file(path.as_ref(), root, true).map(|it| it.0)
    }

    /// Those of the whole scene, in the binary form whatever the name. [`load_draft`](Self::load_draft) reads them.
    #[doc(hidden)]
    pub fn draft(&mut self, path: &Path) -> Result<Vec<u8>> {
        self.file(path, None, false).map(|it| it.0)
    }

    fn write(&mut self, path: &Path, root: Option<Entity>) -> Result<()> {
        let path = self.assets().resolve_output(path)?;
        let (bytes, lineage) = self.file(&path, root, true)?;
        write_file(&path, &bytes)?;
        self.features.get_mut::<History>().lineages.insert(identity(&path), lineage);
        Ok(())
    }

    fn file(&mut self, path: &Path, root: Option<Entity>, allows_text: bool) -> Result<(Vec<u8>, Lineage)> {
        let refuse =
            |cause: String| Error::File { path: path.to_owned(), cause: format!("cannot be written: {cause}") };
        let as_text = match path.extension().map(|it| it.to_ascii_lowercase()) {
            Some(it) if it == "json" || it == "scene" => it == "json" && allows_text,
            _ => return Err(refuse("the name must end in .scene.json or .scene".into())),
        };
        self.catch_up();
        self.arrange_pinned();
        let subtree = root
            .map(|it| self.world.contains(it).then(|| (it, subtree(&self.world, it))).ok_or(Error::NoEntity))
            .transpose()?;
        let (assets, time) = (self.assets(), self.update.elapsed);
        let environment = self.environment().clone();
        drop(self.registry());

        let mut links = Links::default();
        links.entities = Entities::Saving(Box::new(Saving {
            known: std::mem::take(&mut self.features.get_mut::<History>().ids),
            ..Saving::default()
        }));
        Shelf::name_files(&mut links, path, assets.clone());
        let shown = Interpolated::restore_all(&mut self.world);
        let document = self.document(&mut links, subtree.as_ref(), (path, &assets), (time, &environment));
        Interpolated::show_again(&mut self.world, shown);
        let Entities::Saving(saving) = links.entities else { unreachable!("it was only lent") };
        // The ids of entities that are gone are dropped, unless an undo may bring those back.
        let history = self.features.get_mut::<History>();
        let drops = document.is_ok() && root.is_none() && history.pinned.is_none();
        history.ids = if drops { (saving.ids, saving.known.1) } else { saving.known };
        document.and_then(|it| Ok((it.write(as_text)?, it.lineage()))).map_err(refuse)
    }

    /// Brings what the scene has derived up to date with the world.
    pub(super) fn catch_up(&mut self) {
        let now = self.time().elapsed;
        // An index means its node only in the model as it is now.
        let has_indices =
            |world: &World| <&Override>::query().iter(world).any(|it| matches!(it.node, NodeKey::Index(_)));
        if has_indices(&self.world) {
            self.settle();
            if has_indices(&self.world) {
                log::warn!("some edits still know their nodes only by index, as a model is missing or has fewer nodes");
            }
        } else if now != self.update.elapsed {
            self.animate();
        } else if !self.hierarchy.is_empty() {
            self.refresh();
        }
    }

    fn document(
        &self,
        links: &mut Links,
        subtree: Option<&(Entity, FxHashSet<Entity>)>,
        (path, assets): (&Path, &Assets),
        (time, environment): (f64, &Environment),
    ) -> reflect::Result<Document> {
        let registry = self.resources.get::<Registry>().expect("it was just asked for");
        let wanted = |entity: Entity| subtree.is_none_or(|it| it.1.contains(&entity));
        let differences = self.differences(&self.roots(wanted), &wanted)?;
        let (saver, mut document) =
            (Saver { scene: self, registry: &registry, subtree, differences }, Document::default());
        let Entities::Saving(saving) = &mut links.entities else { unreachable!("a save is under way") };
        let (tables, overrides) = saver.sort(saving)?;
        links.lend(|| {
            let tables =
                tables.into_iter().map(|(heading, (place, ids, rows))| Ok((place, saver.table(heading, ids, &rows)?)));
            document.tables = tables.collect::<reflect::Result<BTreeMap<usize, Table>>>()?.into_values().collect();
            if subtree.is_none() {
                let environment =
                    to_value(environment).and_then(|it| reflect::read::<Environment>(&it).map(|_| Raw(it)));
                (document.time, document.environment) =
                    (Some(time), Some(environment.map_err(|why| format!("environment: {why}"))?));
                document.resources = saver.resources()?;
            }
            document.order =
                self.orders_to_save(document.tables.iter().flat_map(|it| &it.ids).copied(), subtree.is_none());
            document.tables.extend(saver.overrides(overrides)?);
            Ok::<(), String>(())
        })?;
        document.descend_from(self.features.get::<History>().lineages.get(&identity(path)).copied());
        // A relative path that the asset root lacks is taken from the working folder.
        let roots = [self.features.get::<History>().root.clone(), Some(assets.root()), std::env::current_dir().ok()];
        let Shelf { assets, edits, root } = Shelf::new(links, path, roots.into_iter().flatten())?;
        Ok(Document { assets, edits, root, ..document })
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

impl Saver<'_> {
    fn archetypes(&self) -> &[Archetype] {
        self.scene.world.get_component_storage::<Read<Name>>().expect("a whole world denies no access").archetypes()
    }

    /// Gives ids to the entities that are saved whole and to the overrides that change something, and returns both.
    fn sort(&self, saving: &mut Saving) -> reflect::Result<(Tables, Vec<Entity>)> {
        let (world, mut tables, mut overrides) = (&self.scene.world, Tables::new(), Vec::new());
        let mut strangers = BTreeMap::<String, Entity>::new();
        for (index, archetype) in (0..).zip(self.archetypes()).filter(|it| !it.1.entities().is_empty()) {
            let layout = archetype.layout();
            let (has_kept, waits) = (layout.has_component::<Kept>(), layout.has_component::<Override>());
            let (mut ids, mut rows, mut example) = (Vec::new(), Vec::new(), None);
            for (row, &entity) in (0..).zip(archetype.entities()) {
                if self.subtree.is_some_and(|it| !it.1.contains(&entity)) {
                    saving.outside.insert(entity);
                    continue;
                }
                example.get_or_insert(entity);
                if waits && !self.override_of(entity)?.is_empty() {
                    overrides.push(entity);
                } else if waits || self.differences.owner(entity).is_some() {
                    saving.optional.insert(entity);
                } else if has_kept || self.subtree.is_some_and(|it| it.0 == entity) {
                    let heading = self.heading(archetype, <&Kept>::query().get(world, entity).ok(), entity);
                    append(&mut tables, heading, vec![saving.add(entity)], vec![(index, row)]);
                } else {
                    ids.push(saving.add(entity));
                    rows.push((index, row));
                }
            }
            if let Some(&(_, row)) = rows.first() {
                append(&mut tables, self.heading(archetype, None, archetype.entities()[row as usize]), ids, rows);
            }
            for (&stranger, example) in
                layout.component_types().iter().filter(|it| !self.knows(**it)).zip(example.into_iter().cycle())
            {
                strangers.entry(component_name(stranger)).or_insert(example);
            }
        }
        if !strangers.is_empty() {
            let all: Vec<String> =
                strangers.iter().map(|(name, &it)| format!("{name}, on {}", self.describe(it, saving))).collect();
            return Err(format!(
                "these components would be lost, as they are not in the registry: {}. Give each to `Registry::add`, or \
                 to `Registry::transient` if saves need not have it",
                all.join("; ")
            ));
        }
        if let Some(pinned) = &self.scene.features.get::<History>().pinned {
            let rank = |row: &Row| pinned.row(self.archetypes()[row.0 as usize].entities()[row.1 as usize]);
            for (place, ids, rows) in tables.values_mut() {
                let mut all: Vec<_> = ids.iter().zip(&*rows).map(|(&id, row)| (rank(row), id, *row)).collect();
                all.sort_unstable();
                *place = all[0].0.expect("all were just ranked") as usize;
                (*ids, *rows) = all.into_iter().map(|it| (it.1, it.2)).unzip();
            }
        }
        overrides.extend(self.differences.edited());
        for &entity in &overrides {
            saving.optional.remove(&entity);
            saving.add(entity);
        }
        overrides.sort_by_key(|&it| saving.ids.get(it));
        saving.written = Some(FxHashMap::default());
        Ok((tables, overrides))
    }

    fn knows(&self, component: ComponentTypeId) -> bool {
        self.registry.transient.contains(&component) || self.registry.kinds.iter().any(|it| it.component == component)
    }

    fn describe(&self, entity: Entity, saving: &Saving) -> String {
        let name = <&Name>::query().get(&self.scene.world, entity).ok().filter(|it| !it.as_str().is_empty());
        match (saving.ids.get(entity), self.differences.of(entity)) {
            (_, Some(member)) => member.node.to_string(),
            (Some(id), _) => format!("entity {id}{}", name.map_or(String::new(), |it| format!(" ({:?})", it.as_str()))),
            (None, _) => "a node that has yet to be placed".into(),
        }
    }

    fn heading(&self, archetype: &Archetype, kept: Option<&Kept>, entity: Entity) -> Heading {
        let is_root = self.subtree.is_some_and(|it| it.0 == entity);
        let own = self.registry.within(archetype.layout()).into_iter();
        let own = own.filter(|it| !(is_root && it.component == ComponentTypeId::of::<Parent>()));
        let kept = kept.into_iter().flat_map(|it| &it.0).map(|it| (it.0.clone(), it.1, false));
        let mut all: Heading = own.map(|it| (it.name.to_owned(), it.version(), true)).chain(kept).collect();
        all.sort_by(|a, b| a.0.cmp(&b.0));
        all.dedup_by(|a, b| a.0 == b.0);
        all
    }

    fn table(&self, heading: Heading, ids: Vec<u64>, rows: &[Row]) -> reflect::Result<Table> {
        let (world, archetypes) = (&self.scene.world, self.archetypes());
        let entity = |row: &Row| archetypes[row.0 as usize].entities()[row.1 as usize];
        let column = |(name, version, is_registered): (String, u32, bool)| {
            // One name may stand for two types.
            let kinds: Vec<&ComponentInfo> =
                self.registry.kinds.iter().filter(|it| is_registered && it.name == name).collect();
            let kind = |row: &Row| {
                kinds.iter().position(|it| archetypes[row.0 as usize].layout().has_component_by_id(it.component))
            };
            // Only what is read back needs its links remembered.
            let written = Links::saving(|it| it.written.take_if(|_| kinds.iter().all(|it| it.trust == Trust::Plain)));
            let mut writer = Writer::default();
            for run in rows.chunk_by(|a, b| is_registered && (a.0 == b.0 || kind(a) == kind(b))) {
                let encoded = match kind(&run[0]) {
                    Some(kind) => kinds[kind].encode(world, run, &mut writer),
                    None => {
                        let kept = <&Kept>::query().get(world, entity(&run[0])).into_iter().flat_map(|it| &it.0);
                        kept.filter(|it| it.0 == name)
                            .take(1)
                            .try_for_each(|it| writer.write(&it.2))
                            .map_err(|why| (0, why))
                    }
                };
                let blame = |row: usize| Links::saving(|saving| self.describe(entity(&run[row]), saving));
                encoded.map_err(|(row, why)| format!("{}: {name}: {why}", blame(row)))?;
            }
            Links::saving(|it| it.written = it.written.take().or(written));
            Ok(Column::new(&name, version, writer.bytes.into()))
        };
        Ok(Table { columns: heading.into_iter().map(column).collect::<reflect::Result<_>>()?, ids })
    }

    fn resources(&self) -> reflect::Result<BTreeMap<String, Option<Raw>>> {
        let names: BTreeSet<&str> = self.registry.resources.iter().map(|it| it.kind.name).collect();
        let kept =
            self.scene.features.get::<KeptResources>().0.iter().filter(|it| !names.contains(split_label(it.0).0));
        let kept = kept.map(|(label, it)| Ok((label.clone(), it.as_ref().map(to_value).transpose()?.map(Raw))));
        let mut all: BTreeMap<String, Option<Raw>> = kept.collect::<reflect::Result<_>>()?;
        for resource in &self.registry.resources {
            let (kind, mut writer) = (&resource.kind, Writer::default());
            let is_there = (resource.write)(kind, &self.scene.resources, &mut writer);
            let is_there = is_there.map_err(|why| format!("resource {}: {why}", kind.name))?;
            all.insert(
                label(kind.name, kind.version()),
                is_there.then(|| next_value(&mut &*writer.bytes)).transpose()?.map(Raw),
            );
        }
        Ok(all)
    }

    /// That of a member; or that which an entity waits with, and whatever it was given meanwhile.
    fn override_of(&self, entity: Entity) -> reflect::Result<Override> {
        let world = &self.scene.world;
        let entry = world.entry_ref(entity).ok();
        let mut kinds = entry.as_ref().map_or(Vec::new(), |it| self.registry.within(it.archetype().layout()));
        let waiting = entry.as_ref().and_then(|it| it.get_component::<Override>().ok());
        let mut edit = match waiting {
            // It is in a prefab's file already.
            Some(waiting)
                if self.differences.inherited.contains(&entity) && self.differences.owner(entity).is_none() =>
            {
                Override::new(waiting.of, waiting.node.clone())
            }
            Some(waiting) => waiting.clone(),
            None => self.differences.of(entity).ok_or("an entity is neither whole nor a member")?,
        };
        Links::default().lend(|| {
            let changed = edit.components();
            let parked = [
                ComponentTypeId::of::<Override>(),
                ComponentTypeId::of::<Parent>(),
                ComponentTypeId::of::<Visibility>(),
            ];
            kinds.retain(
                |it| if waiting.is_some() { !parked.contains(&it.component) } else { changed.contains(it.name) },
            );
            for (kind, entry) in kinds.iter().zip(entry.iter().cycle()) {
                kind.check(entry).map_err(|why| format!("{}: {}: {why}", edit.node, kind.name))?;
            }
            if waiting.is_some() && !kinds.is_empty() {
                let (mut writer, stored) = (Writer::default(), edit.clone());
                components_of(world, entity, &kinds, &mut writer)?;
                edit.record(&Value::Nil, &next_value(&mut &*writer.bytes)?, self.registry)?;
                edit.underlay(stored);
            }
            Ok(edit)
        })
    }

    /// These, and those that anything saved refers to.
    fn overrides(&self, mut open: Vec<Entity>) -> reflect::Result<Option<Table>> {
        let mut rows = BTreeMap::<u64, Vec<u8>>::new();
        loop {
            open.append(&mut Links::saving(|it| std::mem::take(&mut it.wanted)));
            if open.is_empty() {
                break;
            }
            for entity in std::mem::take(&mut open) {
                let edit = self.override_of(entity)?;
                let bytes = to_bytes(&edit).map_err(|why| format!("{}: {why}", edit.node))?;
                rows.insert(Links::saving(|it| it.add(entity)), bytes);
            }
        }
        let (ids, values): (Vec<u64>, Vec<Vec<u8>>) = rows.into_iter().unzip();
        Ok((!ids.is_empty()).then(|| Table { ids, columns: vec![Column::new(OVERRIDE, 1, values.concat().into())] }))
    }
}

fn append(tables: &mut Tables, heading: Heading, mut ids: Vec<u64>, mut rows: Vec<Row>) {
    let place = tables.len();
    match tables.get_mut(&heading) {
        Some(table) => {
            table.1.append(&mut ids);
            table.2.append(&mut rows);
        }
        None => _ = tables.insert(heading, (place, ids, rows)),
    }
}
