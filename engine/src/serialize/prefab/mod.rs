//! Scenes within scenes.

mod keys;
mod parts;
mod streamed;

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

pub(crate) use keys::Members;
use legion::world::EntryRef;
use legion::{Entity, IntoQuery, World};
use parking_lot::Mutex;
pub(crate) use parts::Uses;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use streamed::Edited;
pub use streamed::StreamedPrefab;

use super::data::{SceneData, SceneFile};
use super::load::add_batches;
use crate::asset::{Handle, LoadState, Watcher};
use crate::base::Error;
use crate::ecs::{Scene, SlotReader, UpdatePhase, next_id};
use crate::model::Ledger;
use crate::reflect::{AnyAsset, Trust};
use crate::spawn::{Group, Inherited, LoadStatus, NodeKey, Outcome, PlacedFile, Placer, Round, Spawner, Spawning};

/// Places a scene file's entities under its own, once the file has loaded and again when it changes.
///
/// A saved scene names the file, and holds only what was done to them. For copies that no longer follow the file, see
/// [`Scene::spawn_scene`](crate::Scene::spawn_scene).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prefab(pub Handle<SceneData>);

pub(crate) struct PrefabInstance {
    pub(crate) owner: Entity,
    pub(crate) handle: Handle<SceneData>,
    /// As it was when the entities were placed. None until they are.
    pub(crate) file: Option<Arc<SceneFile>>,
    pub(crate) entities: Vec<Entity>,
    /// Those that its file's overrides were given.
    pub(crate) overrides: Vec<Entity>,
    layer: u64,
    /// Why the file as it is now could not be placed.
    pub(super) failure: Option<Error>,
}

#[derive(Default)]
pub(crate) struct PrefabInstances {
    /// By the slot of the prefab.
    pub(crate) all: Vec<Option<PrefabInstance>>,
    by_owner: FxHashMap<Entity, usize>,
    outdated: Vec<usize>,
    watcher: Watcher,
    reader: SlotReader,
    /// By the ids of their handles, the files that are known to decode.
    fit: FxHashMap<u64, Weak<SceneFile>>,
    /// The last that was given out.
    layer: u64,
}

impl PrefabInstances {
    pub(crate) fn of(&self, owner: Entity) -> Option<&PrefabInstance> {
        self.all[*self.by_owner.get(&owner)?].as_ref()
    }

    fn ledgers(&self) -> impl Iterator<Item = &Ledger> {
        Ledger::distinct(self.all.iter().flatten().filter_map(|it| Some(&it.file.as_ref()?.ledger)))
    }

    fn enter(&mut self, slot: usize, owner: Entity, handle: Handle<SceneData>) {
        self.watcher.watch(&handle);
        self.by_owner.insert(owner, slot);
        self.outdated.push(slot);
        let (entities, overrides) = Default::default();
        self.all[slot] =
            Some(PrefabInstance { owner, handle, file: None, entities, overrides, layer: 0, failure: None });
    }
}

impl Spawner for PrefabInstances {
    fn file(&self) -> Option<PlacedFile> {
        Some((Placer::Prefab, |entry| Some(AnyAsset::new(entry.get_component::<Prefab>().ok()?.0.clone()))))
    }

    fn is_away(&self, owner: &EntryRef<'_>, placer: Placer) -> bool {
        placer == Placer::Prefab && streamed::is_away(owner)
    }

    fn owners(&self, _: &Scene) -> Vec<Entity> {
        self.all.iter().flatten().map(|it| it.owner).collect()
    }

    fn groups<'a>(&'a self, owner: Entity, all: &mut Vec<&'a dyn Group>) {
        all.extend(self.of(owner).filter(|it| it.file.is_some()).map(|it| it as &dyn Group));
    }

    fn follow(&mut self, Spawning { feed, hierarchy, .. }: Spawning<'_>, round: &mut Round<'_>) -> bool {
        let (mut reader, mut any) = (std::mem::take(&mut self.reader), false);
        for (slot, now) in feed.of::<Prefab>().read(&mut reader, hierarchy).all_changed() {
            self.all.resize_with(self.all.len().max(slot + 1), || None);
            let now = now.map(|(node, prefab)| (hierarchy.entity(*node), &prefab.0));
            if self.all[slot].as_ref().map(|it| (it.owner, &it.handle)) == now {
                continue;
            }
            any = true;
            if let Some(old) = self.all[slot].take() {
                // The owner may have taken another slot already.
                if self.by_owner.get(&old.owner) == Some(&slot) {
                    self.by_owner.remove(&old.owner);
                }
                old.file.iter().for_each(|_| round.remove(old.owner, Placer::Prefab, &old.entities));
            }
            now.into_iter().for_each(|(owner, handle)| self.enter(slot, owner, handle.clone()));
        }
        self.reader = reader;
        let changed = self.watcher.take();
        let has_changed = |it: &PrefabInstance| changed.binary_search(&it.handle.id()).is_ok();
        let slots = if changed.is_empty() { 0 } else { self.all.len() };
        self.outdated.extend((0..slots).filter(|&slot| self.all[slot].as_ref().is_some_and(has_changed)));
        any
    }

    fn release(&mut self, _: &mut World, owner: Entity, keeps_prefab: bool) {
        let Some(slot) = self.by_owner.remove(&owner) else { return };
        if let Some(old) = self.all[slot].take().filter(|_| keeps_prefab) {
            self.enter(slot, owner, old.handle);
        }
    }

    fn place(&mut self, _: Spawning<'_>, round: &mut Round<'_>, outcome: &mut Outcome) {
        for slot in self.outdated.drain(..) {
            let Some(instance) = &mut self.all[slot] else { continue };
            let file = instance.handle.read().0.clone();
            if !file.has_loaded() || instance.file.as_ref().is_some_and(|it| Arc::ptr_eq(it, &file)) {
                continue;
            }
            if self.fit.get(&instance.handle.id()).is_none_or(|it| it.as_ptr() != Arc::as_ptr(&file)) {
                let tried = file.decode(round.registry, || instance.owner);
                instance.failure = tried.err().map(|cause| Error::File { path: file.path.clone(), cause });
                self.fit.retain(|_, it| it.strong_count() > 0);
                self.fit.extend(instance.failure.is_none().then(|| (instance.handle.id(), Arc::downgrade(&file))));
            } else {
                instance.failure = None;
            }
            if let Some(why) = &instance.failure {
                log::error!("{why}");
                continue;
            } else if instance.file.is_some() {
                outcome.reloaded.push(instance.owner);
                continue;
            }
            self.layer += 1;
            instance.overrides = file.rows().filter(|it| *it).map(|_| next_id(round.ids)).collect();
            let members = vec![None; file.rows().count() - instance.overrides.len()];
            (instance.file, instance.layer, outcome.has_placed) = (Some(file), self.layer, true);
            instance.entities = instance.build(round, members);
        }
    }

    fn unplaced(&self, scene: &Scene) -> Vec<Entity> {
        let waits = |(owner, prefab): &(&Entity, &Prefab)| {
            self.of(**owner).is_none_or(|it| (it.file.is_none() && it.failure.is_none()) || it.handle != prefab.0)
                && (prefab.0.read().0.has_loaded() || matches!(prefab.0.state(), LoadState::Loading(_)))
        };
        <(Entity, &Prefab)>::query().iter(&scene.world).filter(waits).map(|it| *it.0).collect()
    }

    fn report(&self, status: &mut LoadStatus) {
        for it in self.all.iter().flatten() {
            status.note(it.handle.state());
            status.failures.extend(it.failure.clone());
        }
    }

    fn lost_edits(&self, _: &Scene, all: &mut BTreeSet<String>) {
        all.extend(self.ledgers().flat_map(Ledger::faults));
    }

    fn discard_lost_edits(&self, _: &mut World) {
        self.ledgers().for_each(Ledger::discard_unapplied);
    }
}

impl Group for PrefabInstance {
    fn owner(&self) -> Entity {
        self.owner
    }

    fn placer(&self) -> Placer {
        Placer::Prefab
    }

    fn members(&self) -> &[Entity] {
        &self.entities
    }

    fn key(&self, node: usize) -> NodeKey {
        NodeKey::Prefab(self.file.as_ref().map(|it| it.members().key(node)).unwrap_or_default())
    }

    fn rebuild(&self, round: &mut Round<'_>) {
        self.build(round, self.entities.iter().copied().map(Some).collect());
    }

    fn inherited(&self) -> &[Entity] {
        &self.overrides
    }
}

impl PrefabInstance {
    /// `members` as [`Round::place`] has them.
    pub(crate) fn build(&self, round: &mut Round<'_>, members: Vec<Option<Entity>>) -> Vec<Entity> {
        let Some(file) = &self.file else { return Vec::new() };
        let find = |key: &NodeKey, _: Option<&str>| {
            if let NodeKey::Prefab(key) = key { file.members().find(key) } else { None }
        };
        round.place((self.owner, Placer::Prefab), members, find, |round, members| {
            let mut sources = [members.iter(), self.overrides.iter()];
            let rows: Vec<Entity> = file.rows().filter_map(|it| sources[usize::from(it)].next()).copied().collect();
            let mut next = rows.iter().copied();
            let batches = match file.decode(round.registry, || next.next().expect("each row has one")) {
                Ok(decoded) => decoded.batches,
                Err(why) => return log::error!("{}: {why}", file.path.display()),
            };
            add_batches(round.world, batches, Some(self.owner));
            let inherited = Inherited { layer: self.layer, family: Arc::new(Mutex::new(rows)) };
            for &entity in &self.overrides {
                round.world.entry(entity).into_iter().for_each(|mut it| it.add_component(inherited.clone()));
            }
        })
    }
}

crate::impl_bundle!(Prefab);

pub(crate) fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Prefab>("Prefab", Trust::Validated).places_members();
    scene.registry().add_own::<StreamedPrefab>("StreamedPrefab", Trust::Plain).places_members();
    scene.registry().add_hidden::<Edited, Edited>("$edited", Trust::Validated);
    scene.add_update_step(UpdatePhase::Last, streamed::stream);
    scene.feed.track::<Prefab>();
    scene.feed.track::<StreamedPrefab>();
    scene.add_spawner::<PrefabInstances>();
}
