//! Lays overrides over the entities that models, prefabs and path displays place: their *members*.
//!
//! An [`Override`] waits on an entity of its own, hidden under the owner. When the owner's members are placed, that
//! entity becomes the one it names, so whatever refers to it refers to the member. If the world and prefabs within it
//! have overrides of one member, the outermost's entity stays, and its changes are made last.

use std::sync::Arc;

use legion::storage::Component;
use legion::world::{Allocate, Entry};
use legion::{Entity, EntityStore, IntoQuery, World};
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use super::spawner::PlacedFile;
use super::{Leftover, NodeKey, Override, redirect};
use crate::ecs::{Parent, Visibility, next_id};
use crate::reflect::Registry;

/// What on an entity places members.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Placer {
    Model,
    Prefab,
    /// One of a path display's styles.
    Path(usize),
}

impl Placer {
    pub(crate) fn of(key: &NodeKey) -> Self {
        match *key {
            NodeKey::Model(_) | NodeKey::Index(_) => Self::Model,
            NodeKey::Prefab(_) => Self::Prefab,
            NodeKey::Copy(style, _) => Self::Path(style),
        }
    }
}

/// Beside an override that a prefab has brought.
#[derive(Clone)]
pub(crate) struct Inherited {
    /// It is higher for a prefab that lies further in. The world's own overrides have 0.
    pub(crate) layer: u64,
    /// All that may refer to it.
    pub(crate) family: Arc<Mutex<Vec<Entity>>>,
}

/// Beside an override that only keeps a member's entity through a reload. It goes quietly if the node has gone.
#[derive(Clone, Copy)]
pub(crate) struct Idle;

/// Spawns a member with these components; or, if its entity is there, gives it those that it lacks.
macro_rules! supply {
    ($world:expr, $entity:expr, $($component:expr),*) => {
        match $world.entry($entity) {
            Some(mut entry) => { $($crate::spawn::add_if_absent(&mut entry, $component);)* }
            None => $world.push_with_id($entity, ($($component,)*)),
        }
    };
}
pub(crate) use supply;

#[doc(hidden)]
pub fn add_if_absent<T: Component>(entry: &mut Entry<'_>, component: T) {
    if entry.get_component::<T>().is_err() {
        entry.add_component(component);
    }
}

/// Makes an entity wait with an override, and nothing else that is saved.
pub(crate) fn park(world: &mut World, entity: Entity, edit: Override, registry: &Registry) {
    let Some(mut entry) = world.entry(entity) else {
        return world.push_with_id(entity, (Parent(edit.of), Visibility::Hidden, edit));
    };
    registry.strip(&mut entry);
    entry.add_component(Parent(edit.of));
    entry.add_component(Visibility::Hidden);
    entry.add_component(edit);
}

/// Overrides by their owners, each with its layer.
type Waiting = FxHashMap<(Entity, Placer), Vec<(u64, Entity)>>;

/// Placements that are made together. An owner is in one only after that in which it was placed itself.
pub(crate) struct Round<'a> {
    pub(crate) world: &'a mut World,
    pub(crate) registry: &'a Registry,
    pub(crate) ids: &'a mut Allocate,
    files: &'a [PlacedFile],
    /// They are sought when they are first needed.
    waiting: Option<Waiting>,
    /// The entities of overrides that were merged into others, and where references to them may be.
    aliases: FxHashMap<Entity, Entity>,
    families: FxHashMap<u64, Arc<Mutex<Vec<Entity>>>>,
    /// The world's own that were applied.
    applied: Vec<(Entity, Override)>,
    /// The members whose model or prefab an override has replaced or removed, with its layer.
    swapped: FxHashMap<(Entity, Placer), u64>,
    /// The members that an override despawns.
    pub(super) doomed: FxHashSet<Entity>,
    /// All, in the order of their files.
    pub(crate) placed: Vec<Entity>,
}

impl<'a> Round<'a> {
    pub(crate) fn new(
        world: &'a mut World,
        registry: &'a Registry,
        ids: &'a mut Allocate,
        files: &'a [PlacedFile],
    ) -> Self {
        let (waiting, aliases, families, applied, swapped, doomed, placed) = Default::default();
        Self { world, registry, ids, files, waiting, aliases, families, applied, swapped, doomed, placed }
    }

    fn take_waiting(&mut self, owner: Entity, placer: Placer) -> Vec<(u64, Entity)> {
        let waiting = self.waiting.get_or_insert_with(|| {
            let mut waiting = Waiting::default();
            for (&entity, edit, inherited) in <(Entity, &Override, Option<&Inherited>)>::query().iter(self.world) {
                let layer = inherited.map_or(0, |it| it.layer);
                waiting.entry((edit.of, Placer::of(&edit.node))).or_default().push((layer, entity));
            }
            waiting
        });
        waiting.remove(&(owner, placer)).unwrap_or_default()
    }

    /// Despawns members, with the overrides that found no place among them.
    pub(crate) fn remove(&mut self, owner: Entity, placer: Placer, members: &[Entity]) {
        let lost = self.take_waiting(owner, placer);
        members.iter().chain(lost.iter().map(|it| &it.1)).for_each(|&it| _ = self.world.remove(it));
    }

    /// Chooses the entities of an owner's members, has `build` supply their components, and applies their overrides.
    /// `members` has one entry for each: the entity that it must be, if there is one. `find` takes a key and a slot.
    pub(crate) fn place(
        &mut self,
        (owner, placer): (Entity, Placer),
        mut members: Vec<Option<Entity>>,
        find: impl Fn(&NodeKey, Option<&str>) -> Option<usize>,
        build: impl FnOnce(&mut Self, &[Entity]),
    ) -> Vec<Entity> {
        let mut claims = self.claims(owner, placer, |key, slot| find(key, slot).filter(|&it| it < members.len()));
        for (node, entity) in claims.iter().filter_map(|it| Some((it.node, it.entity?))) {
            self.merge(entity, *members[node].get_or_insert(entity));
        }
        let members: Vec<Entity> = members.into_iter().map(|it| it.unwrap_or_else(|| next_id(self.ids))).collect();
        build(self, &members);
        claims.reverse();
        for Claim { node, edit, layer, is_idle, .. } in claims {
            let (member, before) = (members[node], self.files_on(members[node]));
            let leftover = edit.apply(self.world, member, self.registry);
            let swapped = before.into_iter().zip(self.files_on(member)).filter(|(old, new)| old != new);
            self.swapped.extend(swapped.filter(|it| it.0.1.is_some()).map(|it| ((member, it.0.0), layer)));
            match edit.despawned {
                Some(true) => _ = self.doomed.insert(member),
                Some(false) => _ = self.doomed.remove(&member),
                None => {}
            }
            if let Some(mut entry) = self.world.entry(member).filter(|_| !leftover.is_empty()) {
                let mut all = entry.get_component::<Leftover>().cloned().unwrap_or_default();
                all.0.push((leftover, layer == 0));
                entry.add_component(all);
            }
            self.applied.extend((layer == 0 && !is_idle && edit.despawned != Some(true)).then_some((member, edit)));
        }
        self.placed.extend(&members);
        members
    }

    /// The id of the file that an entity has each spawner place.
    fn files_on(&self, entity: Entity) -> Vec<(Placer, Option<u64>)> {
        let entry = self.world.entry_ref(entity).ok();
        self.files
            .iter()
            .map(|(placer, file)| (*placer, entry.as_ref().and_then(file).map(|it| it.identity())))
            .collect()
    }

    /// Outermost first. A layer has at most one entity for each node.
    fn claims(
        &mut self,
        owner: Entity,
        placer: Placer,
        find: impl Fn(&NodeKey, Option<&str>) -> Option<usize>,
    ) -> Vec<Claim> {
        let (mut waiting, mut taken) = (self.take_waiting(owner, placer), FxHashSet::default());
        if self.world.entry_ref(owner).is_ok_and(|it| it.get_component::<Override>().is_ok()) {
            return Vec::new();
        }
        waiting.sort_by_key(|it| it.0);
        let mut claims = Vec::new();
        for (layer, entity) in waiting {
            let Some(mut entry) = self.world.entry(entity) else { continue };
            let Ok(edit) = entry.get_component_mut::<Override>() else { continue };
            let node = find(&edit.node, None);
            let moved = edit.slot.as_ref().and_then(|it| find(&edit.node, Some(it))).filter(|&it| Some(it) != node);
            claims.extend(moved.map(|node| Claim {
                node,
                entity: None,
                edit: edit.split_off_primitive(),
                layer,
                is_idle: true,
            }));
            let edit = edit.clone();
            (moved.is_some() && edit.is_empty()).then(|| entry.add_component(Idle));
            let (node, is_idle) = (node.filter(|&it| taken.insert((layer, it))), entry.get_component::<Idle>().is_ok());
            claims.extend(node.map(|node| Claim { node, entity: Some(entity), edit, layer, is_idle }));
        }
        claims
    }

    /// Makes the entity of an override ready to be `member`, or gives it up for that.
    fn merge(&mut self, entity: Entity, member: Entity) {
        let Some(mut entry) = self.world.entry(entity) else { return };
        if entity != member {
            if let Ok(Inherited { layer, family }) = entry.get_component() {
                family.lock().push(member);
                self.families.insert(*layer, family.clone());
            }
            self.aliases.insert(entity, member);
        } else if entry.archetype().layout().component_types().len() > 3 {
            entry.remove_component::<Override>();
            entry.remove_component::<Parent>();
            entry.remove_component::<Visibility>();
            entry.remove_component::<Inherited>();
            return entry.remove_component::<Idle>();
        }
        self.world.remove(entity);
    }

    /// Points references to the entities that were given up at those that stayed.
    pub(super) fn redirect(&mut self) {
        let all: FxHashSet<Entity> = self.families.drain().flat_map(|it| it.1.lock().clone()).collect();
        all.into_iter().for_each(|entity| redirect(self.world, entity, &self.aliases, self.registry));
    }

    /// Despawns the doomed, and returns all that were placed. An override of the world's whose node would go with one of
    /// those waits again.
    pub(super) fn finish(mut self) -> Vec<Entity> {
        self.redirect();
        if !self.swapped.is_empty() {
            // What prefabs further in did to the old file went with it.
            let is_void = |(_, edit, it): &(&Entity, &Override, &Inherited)| {
                self.swapped.get(&(edit.of, Placer::of(&edit.node))).is_some_and(|&layer| it.layer > layer)
            };
            self.doomed
                .extend(<(Entity, &Override, &Inherited)>::query().iter(self.world).filter(is_void).map(|it| it.0));
        }
        let mut fates: FxHashMap<Entity, bool> = self.doomed.iter().map(|&it| (it, true)).collect();
        if !fates.is_empty() {
            self.doomed.extend(self.placed.iter().filter(|&&it| is_doomed(self.world, it, &mut fates)));
        }
        for (entity, edit) in self.applied.into_iter().filter(|it| self.doomed.remove(&it.0)) {
            park(self.world, entity, edit, self.registry);
        }
        self.doomed.into_iter().for_each(|it| _ = self.world.remove(it));
        self.placed
    }
}

struct Claim {
    node: usize,
    /// None for changes that have followed their primitive from another node.
    entity: Option<Entity>,
    edit: Override,
    layer: u64,
    is_idle: bool,
}

/// Whether an entity or one of its ancestors is. `fates` has those that are known, and gains those on the way.
fn is_doomed(world: &World, entity: Entity, fates: &mut FxHashMap<Entity, bool>) -> bool {
    let (mut way, mut next) = (Vec::new(), Some(entity));
    let fate = loop {
        let Some(at) = next else { break false };
        if let Some(&known) = fates.get(&at) {
            break known;
        }
        // So that a cycle ends.
        fates.insert(at, false);
        way.push(at);
        next = world.entry_ref(at).ok().and_then(|it| Some(it.get_component::<Parent>().ok()?.0));
    };
    fates.extend(way.into_iter().map(|it| (it, fate)));
    fate
}
