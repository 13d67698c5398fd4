//! The saved components of some entities, in memory. Unlike a file it holds on to assets, and knows each `Entity`.

use std::collections::VecDeque;
use std::ops::Range;

use legion::{Entity, EntityStore};
use rustc_hash::{FxHashMap, FxHashSet};

use super::refusal;
use crate::base::Result;
use crate::ecs::Scene;
use crate::graphics::Environment;
use crate::reflect::{self, ComponentInfo, Components, Kept, Links, Reader, Registry, Writer};
use crate::serialize::add_batches;
use crate::spawn::{Idle, Inherited, OVERRIDE, Override, park};

/// Stands for the components that the registry lacks.
const KEPT: &str = "$kept";

#[doc(hidden)]
#[derive(Default)]
pub struct Snapshot {
    pub(super) links: Links,
    bytes: Vec<u8>,
    rows: Vec<Row>,
}

/// Each of one component.
type Columns = Vec<Box<dyn Components>>;

struct Row {
    entity: Entity,
    /// A member has only its override.
    is_member: bool,
    components: Vec<(&'static str, Range<usize>)>,
}

impl Scene {
    /// Those that exist of some entities, with all under them and all that they have placed. Parents come first.
    pub(super) fn trees(&self, tops: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
        let (mut open, mut seen, mut all) = (VecDeque::from_iter(tops), FxHashSet::default(), Vec::new());
        while let Some(entity) = open.pop_front() {
            if self.world.contains(entity) && seen.insert(entity) {
                all.push(entity);
                open.extend(self.hierarchy.children(entity));
                open.extend(self.groups(entity).into_iter().flat_map(|it| it.members()));
            }
        }
        all
    }

    /// Likewise, and with each member its root: what is done to one is known only as an override under that.
    pub(super) fn whole_trees(&self, tops: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
        let (roots, mut all) = (self.roots_of_members(), self.trees(tops));
        loop {
            let wider = self.trees(all.iter().filter_map(|it| roots.get(it)).chain(&all).copied());
            if wider.len() == all.len() {
                return all;
            }
            all = wider;
        }
    }

    /// The roots among some entities.
    pub(super) fn roots_among(&self, entities: impl IntoIterator<Item = Entity>) -> Vec<Entity> {
        let wanted: FxHashSet<Entity> = entities.into_iter().collect();
        self.roots(|it| wanted.contains(&it))
    }

    /// All entities, for another scene that is to show the same.
    #[doc(hidden)]
    pub fn snapshot(&mut self) -> Result<Snapshot> {
        self.place_all();
        Snapshot::of_trees(self, &self.all_entities())
    }

    /// An empty scene takes one of another. It leaves out the components that it does not know.
    #[doc(hidden)]
    pub fn take_snapshot(&mut self, mut snapshot: Snapshot, environment: Environment) -> Result<()> {
        *self.environment() = environment;
        snapshot.replace(&Snapshot::default(), self)
    }
}

impl Snapshot {
    /// One component of each.
    pub(super) fn of_component(scene: &Scene, entities: &[Entity], name: &str) -> Result<Self> {
        Self::write(scene, |registry, writer, rows| {
            for (&entity, entry) in entities.iter().filter_map(|it| Some((it, scene.world.entry_ref(*it).ok()?))) {
                let mut kinds = registry.within(entry.archetype().layout());
                kinds.retain(|it| it.name == name);
                rows.push(Row::whole(scene, entity, &kinds, false, writer)?);
            }
            Ok(())
        })
    }

    /// All of each. The members that those have placed are taken as overrides.
    pub(super) fn of_trees(scene: &Scene, entities: &[Entity]) -> Result<Self> {
        let wanted: FxHashSet<Entity> = entities.iter().copied().collect();
        let is_wanted = |entity: Entity| wanted.contains(&entity);
        let differences = scene.differences(&scene.roots(is_wanted), &is_wanted).map_err(refusal)?;
        Self::write(scene, |registry, writer, rows| {
            for (&entity, entry) in entities.iter().filter_map(|it| Some((it, scene.world.entry_ref(*it).ok()?))) {
                let layout = entry.archetype().layout();
                let is_member = differences.owner(entity).is_some() && !layout.has_component::<Override>();
                // A prefab's file brings its own again.
                if !is_member && !layout.has_component::<Inherited>() {
                    rows.push(Row::whole(scene, entity, &registry.within(layout), true, writer)?);
                }
            }
            for (entity, edit) in differences.members().filter_map(|it| Some((it, differences.of(it)?))) {
                if !edit.is_empty() || (is_wanted(entity) && scene.is_placed_member(entity)) {
                    let start = writer.bytes.len();
                    writer.write(&edit)?;
                    rows.push(Row { entity, is_member: true, components: vec![(OVERRIDE, start..writer.bytes.len())] });
                }
            }
            Ok(())
        })
    }

    /// Only which entities a scene has, and which are members: enough to be [replaced](Self::replace), whatever they hold.
    pub(super) fn of_members(scene: &Scene) -> Self {
        let members = scene.roots_of_members();
        let row = |entity: Entity| Row { entity, is_member: members.contains_key(&entity), components: Vec::new() };
        let gone = members.keys().copied().filter(|&it| !scene.world.contains(it));
        Self { rows: scene.all_entities().into_iter().chain(gone).map(row).collect(), ..Self::default() }
    }

    fn write(
        scene: &Scene,
        fill: impl FnOnce(&Registry, &mut Writer, &mut Vec<Row>) -> reflect::Result<()>,
    ) -> Result<Self> {
        let registry = scene.resources.get::<Registry>().expect("an update puts it back");
        let (mut links, mut writer, mut rows) = (Links::default(), Writer::default(), Vec::new());
        links.lend(|| fill(&registry, &mut writer, &mut rows)).map_err(refusal)?;
        Ok(Self { links, bytes: writer.bytes, rows })
    }

    pub(super) fn entities(&self) -> impl Iterator<Item = Entity> {
        self.rows.iter().map(|it| it.entity)
    }

    /// Those that are no members.
    pub(super) fn own_entities(&self) -> impl Iterator<Item = Entity> {
        self.rows.iter().filter(|it| !it.is_member).map(|it| it.entity)
    }

    /// The same of other entities. References among them follow.
    pub(super) fn aliased(&self, aliases: &FxHashMap<Entity, Entity>) -> Self {
        let row = |it: &Row| Row { entity: aliases[&it.entity], components: it.components.clone(), ..*it };
        let (mut links, rows) = (self.links.copy(), self.rows.iter().map(row).collect());
        links.redirect(aliases);
        Self { links, bytes: self.bytes.clone(), rows }
    }

    /// Undoes what was done since [`of_component`](Self::of_component).
    pub(super) fn put_component(&mut self, name: &str, scene: &mut Scene) -> Result<()> {
        let registry = scene.resources.get_or_default::<Registry>();
        for (row, mut columns) in self.decode(&registry)? {
            let Some(mut entry) = scene.world.entry(row.entity) else { continue };
            match columns.pop() {
                Some(mut column) => column.put(&mut entry),
                None => registry.kinds.iter().filter(|it| it.name == name).for_each(|it| (it.remove)(&mut entry)),
            }
        }
        Ok(())
    }

    /// Takes the place of the entities of `now`, which [`of_trees`](Self::of_trees) has just given. An entity that stays
    /// keeps the components that saves leave out. If it fails, nothing has changed.
    pub(super) fn replace(&mut self, now: &Self, scene: &mut Scene) -> Result<()> {
        let decoded = self.decode(&scene.resources.get_or_default::<Registry>())?;
        scene.lift(&scene.roots_among(now.own_entities())).map_err(refusal)?;
        let staying: FxHashSet<Entity> = decoded.iter().map(|it| it.0.entity).collect();
        now.entities().filter(|it| !staying.contains(it)).for_each(|it| _ = scene.world.remove(it));
        let registry = scene.resources.get_or_default::<Registry>();
        for (row, mut columns) in decoded {
            if row.is_member {
                let edit = columns.pop().and_then(|it| (it as Box<dyn std::any::Any>).downcast::<Vec<Override>>().ok());
                edit.and_then(|mut it| it.pop())
                    .into_iter()
                    .for_each(|it| wait(&mut scene.world, &registry, row.entity, it));
            } else if let Some(mut entry) = scene.world.entry(row.entity) {
                let absent = registry.within(entry.archetype().layout());
                let absent =
                    absent.into_iter().filter(|kind| columns.iter().all(|it| it.component() != kind.component));
                absent.for_each(|it| (it.remove)(&mut entry));
                entry.remove_component::<Idle>();
                columns.iter_mut().for_each(|it| it.put(&mut entry));
            } else {
                add_batches(&mut scene.world, vec![(vec![row.entity], columns)], None);
            }
        }
        drop(registry);
        scene.place_all();
        Ok(())
    }

    fn decode(&mut self, registry: &Registry) -> Result<Vec<(&Row, Columns)>> {
        let Self { links, bytes, rows } = self;
        let column = |(name, range): &(&str, Range<usize>)| -> Option<reflect::Result<Box<dyn Components>>> {
            let bytes = &bytes[range.clone()];
            let decoded = match *name {
                KEPT => {
                    Reader::new(bytes).read().map(|it| Box::new(vec![Kept(it)]) as _).map_err(|why| why.to_string())
                }
                _ => registry.find(name).map(|it| it.decode(it.version(), bytes, 1).map_err(|it| it.1))?,
            };
            Some(decoded.map_err(|why| format!("{name}: {why}")))
        };
        let all =
            rows.iter().map(|row| Ok((row, row.components.iter().filter_map(column).collect::<reflect::Result<_>>()?)));
        links.lend(|| all.collect::<reflect::Result<_>>()).map_err(refusal)
    }
}

/// Has an entity wait to become a member again.
pub(super) fn wait(world: &mut legion::World, registry: &Registry, entity: Entity, edit: Override) {
    let is_idle = edit.is_empty();
    park(world, entity, edit, registry);
    let mut entry = world.entry(entity).expect("it was just parked");
    if is_idle { entry.add_component(Idle) } else { entry.remove_component::<Idle>() }
}

impl Row {
    fn whole(
        scene: &Scene,
        entity: Entity,
        kinds: &[&ComponentInfo],
        with_kept: bool,
        writer: &mut Writer,
    ) -> reflect::Result<Self> {
        let (entry, mut components) = (scene.world.entry_ref(entity).map_err(|why| why.to_string())?, Vec::new());
        for kind in kinds.iter().filter(|it| !it.is_blank.is_some_and(|it| it(&entry))) {
            let start = writer.bytes.len();
            kind.write(&entry, writer).map_err(|why| format!("{}: {why}", kind.name))?;
            components.push((kind.name, start..writer.bytes.len()));
        }
        if let Some(kept) = entry.get_component::<Kept>().ok().filter(|_| with_kept) {
            let start = writer.bytes.len();
            writer.write(&kept.0)?;
            components.push((KEPT, start..writer.bytes.len()));
        }
        Ok(Self { entity, is_member: false, components })
    }
}
