//! Turns each [`Model`] into entities, once its file has loaded and its assets have been streamed.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use legion::storage::Component;
use legion::world::EntryRef;
use legion::{Entity, EntityStore, IntoQuery, World};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Model;
use super::data::{Content, Deformed, ModelData, Node};
use super::edits::Ledger;
use super::pose::{Linked, Pose};
use super::saved_pose::{MaterialCopy, SavedPose};
use super::skin_pose::Shown;
use super::stream::{Progress, Stream};
use crate::asset::{Handle, LoadState, Watcher};
use crate::ecs::{Parent, Scene, SlotReader, Static, Transform, Visibility};
use crate::graphics::{Material, MeshInstance};
use crate::reflect::AnyAsset;
use crate::spawn::{Group, LoadStatus, NodeKey, Outcome, PlacedFile, Placer, Round, Spawner, Spawning, supply};

pub(crate) struct ModelInstance {
    pub(crate) owner: Entity,
    pub(crate) model: Model,
    slot: usize,
    /// As it was when the entities were placed.
    pub(crate) data: ModelData,
    pub(crate) entities: Vec<Entity>,
    /// Its own copies of the materials that clips move, by their index.
    pub(crate) materials: Vec<(usize, Handle<Material>)>,
    /// None until it is placed.
    pub(crate) shown: Option<Shown>,
}

#[derive(Default)]
pub(crate) struct ModelInstances {
    /// By the slot of the model.
    pub(crate) all: Vec<Option<ModelInstance>>,
    pub(crate) by_owner: FxHashMap<Entity, usize>,
    /// The slots whose entities are not those of their data as it is now.
    outdated: BTreeSet<usize>,
    watcher: Watcher,
    /// By file.
    streamed: FxHashMap<u64, Progress>,
    pub(super) stream: Stream,
    reader: SlotReader,
}

impl ModelInstances {
    /// One for each node of the model on `owner`.
    pub(crate) fn entities(&self, owner: Entity) -> &[Entity] {
        self.by_owner.get(&owner).and_then(|&slot| self.all[slot].as_ref()).map_or(&[], |it| &it.entities)
    }

    pub(crate) fn shown(&self, slot: usize) -> Option<&Shown> {
        self.all.get(slot)?.as_ref()?.shown.as_ref()
    }

    pub(crate) fn of(&self, owner: Entity) -> Option<&ModelInstance> {
        self.all[*self.by_owner.get(&owner)?].as_ref()
    }

    fn ledgers(&self) -> impl Iterator<Item = &Ledger> {
        Ledger::distinct(self.all.iter().flatten().map(|it| &*it.data.ledger))
    }

    fn enter(&mut self, slot: usize, owner: Entity, model: Model) {
        self.watcher.watch(&model.data);
        self.by_owner.insert(owner, slot);
        self.outdated.insert(slot);
        let (data, entities, materials) = (UNPLACED.clone(), Vec::new(), Vec::new());
        self.all[slot] = Some(ModelInstance { owner, model, slot, data, entities, materials, shown: None });
    }

    fn change(&mut self, slot: usize, now: Option<(Entity, &Model)>, round: &mut Round<'_>) {
        if let (Some(old), Some((owner, model))) = (&mut self.all[slot], now)
            && (old.owner, &old.model.data, old.model.scene) == (owner, &model.data, model.scene)
        {
            (old.model != *model).then(|| old.repaint(model, round.world));
            return;
        }
        if let Some(old) = self.all[slot].take() {
            // The owner may have taken another slot already.
            if self.by_owner.get(&old.owner) == Some(&slot) {
                self.by_owner.remove(&old.owner);
            }
            round.world.entry(old.owner).into_iter().for_each(|mut it| it.remove_component::<Pose>());
            old.shown.iter().for_each(|_| round.remove(old.owner, Placer::Model, &old.entities));
        }
        if let Some((owner, model)) = now {
            // It may have brought one from another scene.
            round.world.entry(owner).into_iter().for_each(|mut it| it.remove_component::<Pose>());
            self.enter(slot, owner, model.clone());
        }
    }
}

impl Spawner for ModelInstances {
    fn file(&self) -> Option<PlacedFile> {
        Some((Placer::Model, |entry| Some(AnyAsset::new(entry.get_component::<Model>().ok()?.data.clone()))))
    }

    fn owners(&self, _: &Scene) -> Vec<Entity> {
        self.all.iter().flatten().map(|it| it.owner).collect()
    }

    fn groups<'a>(&'a self, owner: Entity, all: &mut Vec<&'a dyn Group>) {
        all.extend(self.of(owner).filter(|it| it.shown.is_some()).map(|it| it as &dyn Group));
    }

    fn follow(&mut self, Spawning { feed, hierarchy, .. }: Spawning<'_>, round: &mut Round<'_>) -> bool {
        let (mut reader, mut any) = (std::mem::take(&mut self.reader), false);
        for (slot, now) in feed.of::<Model>().read(&mut reader, hierarchy).all_changed() {
            any = true;
            self.all.resize_with(self.all.len().max(slot + 1), || None);
            self.change(slot, now.map(|(node, model)| (hierarchy.entity(*node), model)), round);
        }
        self.reader = reader;

        let edited = self.watcher.take();
        if edited.iter().filter(|id| self.streamed.remove(id).is_some()).count() > 0 {
            let uses_edited = |it: &ModelInstance| edited.binary_search(&it.model.data.id()).is_ok();
            self.outdated.extend((0..self.all.len()).filter(|&slot| self.all[slot].as_ref().is_some_and(uses_edited)));
        }
        any
    }

    fn place(&mut self, Spawning { update, .. }: Spawning<'_>, round: &mut Round<'_>, outcome: &mut Outcome) {
        self.outdated.retain(|&slot| {
            let Some(placement) = &mut self.all[slot] else { return false };
            let data = placement.model.data.read().clone();
            if !self.stream.advance(update, &data.uploads, self.streamed.entry(placement.model.data.id()).or_default())
            {
                return true;
            }
            // A file that has loaded has at least one scene.
            if data.scenes.is_empty() || Arc::ptr_eq(&data.rig, &placement.data.rig) {
                return false;
            } else if placement.shown.is_some() {
                outcome.reloaded.push(placement.owner);
                return false;
            }
            placement.place(data, round);
            outcome.has_placed = true;
            false
        });
    }

    fn release(&mut self, world: &mut World, owner: Entity, keeps_model: bool) {
        if let Some(mut entry) = world.entry(owner)
            && let Ok(saved) = entry.get_component::<Pose>().map(SavedPose::of)
        {
            entry.remove_component::<Pose>();
            (!saved.is_empty()).then(|| entry.add_component(saved));
        }
        let Some(slot) = self.by_owner.remove(&owner) else { return };
        if let Some(old) = self.all[slot].take().filter(|_| keeps_model) {
            self.enter(slot, owner, old.model);
        }
    }

    fn unplaced(&self, scene: &Scene) -> Vec<Entity> {
        let waits = |(owner, model): &(&Entity, &Model)| {
            self.of(**owner).is_none_or(|it| it.shown.is_none() || it.model.data != model.data)
                && (!model.data.read().scenes.is_empty() || matches!(model.data.state(), LoadState::Loading(_)))
        };
        <(Entity, &Model)>::query().iter(&scene.world).filter(waits).map(|it| *it.0).collect()
    }

    fn report(&self, status: &mut LoadStatus) {
        let mut seen = FxHashSet::default();
        for it in self.all.iter().flatten() {
            status.note(it.model.data.state());
            status.failures.extend(it.model.check().err());
            seen.insert(it.model.data.id()).then(|| status.missing_textures.extend_from_slice(&it.data.missing_images));
        }
    }

    fn lost_edits(&self, scene: &Scene, all: &mut BTreeSet<String>) {
        all.extend(self.ledgers().flat_map(Ledger::faults));
        for (&owner, pose) in <(Entity, &Pose)>::query().iter(&scene.world).filter(|it| !it.1.lost.is_empty()) {
            let (file, names) =
                (scene.source_of(owner, Placer::Model), pose.lost.names().collect::<BTreeSet<String>>());
            all.insert(format!("{file}: {names:?} of a pose are gone. What was done to them is kept, and not applied"));
        }
    }

    fn discard_lost_edits(&self, world: &mut World) {
        <&mut Pose>::query().for_each_mut(world, |it| it.lost = SavedPose::default());
        self.ledgers().for_each(Ledger::discard_unapplied);
    }
}

impl Group for ModelInstance {
    fn owner(&self) -> Entity {
        self.owner
    }

    fn placer(&self) -> Placer {
        Placer::Model
    }

    fn members(&self) -> &[Entity] {
        &self.entities
    }

    fn key(&self, node: usize) -> NodeKey {
        NodeKey::Model(self.data.keys(self.model.scene).key(node))
    }

    fn rebuild(&self, round: &mut Round<'_>) {
        self.build(round, self.entities.iter().copied().map(Some).collect(), self.copy_materials());
    }

    fn own_transform(&self, world: &World, member: &EntryRef<'_>, placed: &EntryRef<'_>) -> Option<Transform> {
        let (link, shown) = (member.get_component::<Linked>().ok()?, member.get_component().ok()?);
        let pose = world.entry_ref(self.owner).ok().and_then(|it| it.into_component().ok());
        Some(link.own_transform(shown, pose, placed.get_component().ok().copied()))
    }

    fn material_slot(&self, member: usize) -> Option<String> {
        self.data.slot(self.model.scene, member)
    }
}

impl Scene {
    /// The entity that one node of the [`Model`] on `owner` became.
    pub fn model_node(&self, owner: Entity, node: usize) -> Option<Entity> {
        self.features.get::<ModelInstances>().entities(owner).get(node).copied()
    }
}

static UNPLACED: LazyLock<ModelData> = LazyLock::new(ModelData::default);

impl ModelInstance {
    fn nodes(&self) -> &[Node] {
        self.data.tree(self.model.scene).map_or(&[], |it| &it.nodes)
    }

    fn place(&mut self, data: ModelData, round: &mut Round<'_>) {
        self.data = data;
        self.check_names();
        let copies = self.copy_materials();
        self.materials = copies.iter().map(|it| (it.index, it.copy.clone())).collect();
        let targets = self.data.tree(self.model.scene).map_or(&[][..], |it| &it.properties);
        self.shown = Some(Shown::new(self.data.rig.clone(), targets));
        self.entities = self.build(round, vec![None; self.nodes().len()], copies);
    }

    fn copy_materials(&self) -> Vec<MaterialCopy> {
        let moved = self.data.rig.properties.iter().filter(|it| it.is_of_material()).map(|it| it.owner);
        let (moved, materials): (BTreeSet<usize>, _) = (moved.collect(), &self.data.materials);
        let copy = |&index: &usize| {
            let (name, source) = (&materials[index].name, materials[index].handle.clone());
            let namesakes: Vec<usize> = moved.iter().copied().filter(|&it| materials[it].name == *name).collect();
            let key = match namesakes.len() {
                1 => name.clone(),
                count => format!("{name}#{}/{count}", namesakes.partition_point(|&it| it < index)),
            };
            let copy = Handle::new(source.read().clone());
            MaterialCopy { key, index, source, copy }
        };
        moved.iter().map(copy).collect()
    }

    fn build(&self, round: &mut Round<'_>, members: Vec<Option<Entity>>, copies: Vec<MaterialCopy>) -> Vec<Entity> {
        if let Some(mut owner) = round.world.entry(self.owner) {
            let mut pose = Pose::new(self.data.rig.clone(), self.slot);
            pose.materials = copies;
            let saved = owner.get_component::<SavedPose>().ok().cloned();
            if saved.is_some() || !self.data.rig.rest.is_empty() {
                saved.into_iter().for_each(|it| it.apply(&mut pose));
                owner.remove_component::<SavedPose>();
                owner.add_component(pose);
            }
        }
        let find = |key: &NodeKey, slot: Option<&str>| match key {
            NodeKey::Model(key) => self.data.find(self.model.scene, key, slot),
            NodeKey::Index(index) => Some(*index),
            _ => None,
        };
        round.place((self.owner, Placer::Model), members, find, |round, entities| {
            for (node, &entity) in self.nodes().iter().zip(entities) {
                let parent = Parent(node.parent.map_or(self.owner, |parent| entities[parent]));
                match node.row.map(|row| Linked { placement: self.slot as u32, row, last: node.transform }) {
                    Some(link) => self.spawn(round.world, entity, parent, node, link),
                    None => self.spawn(round.world, entity, parent, node, Static),
                }
                let hooks = round.registry.node_hooks.iter().filter(|_| !node.is_further);
                hooks.for_each(|hook| hook(node.name.as_str(), round.world, entity));
            }
        })
    }

    fn spawn(&self, world: &mut World, entity: Entity, parent: Parent, node: &Node, marker: impl Component) {
        let (transform, name) = (node.transform, node.name.clone());
        match node.content {
            None => supply!(world, entity, transform, parent, name, marker),
            Some(Content::Light(light)) => supply!(world, entity, transform, parent, name, marker, light),
            Some(Content::Camera(camera)) => supply!(world, entity, transform, parent, name, marker, camera),
            Some(Content::Primitive(index, deformed)) => {
                let instance = self.model.instance(&self.data, index, &self.materials);
                match deformed.map(|it| Deformed { placement: self.slot as u32, ..it }) {
                    Some(deformed) => supply!(world, entity, transform, parent, name, marker, instance, deformed),
                    None => supply!(world, entity, transform, parent, name, marker, instance),
                }
            }
        }
        node.socket.iter().for_each(|socket| supply!(world, entity, socket.clone()));
        node.extras.iter().for_each(|extras| supply!(world, entity, extras.clone()));
        node.hidden.then(|| supply!(world, entity, Visibility::Hidden));
    }

    /// Gives the entities the materials of a new variant and overrides, unless they were given others.
    fn repaint(&mut self, model: &Model, world: &mut World) {
        let old = std::mem::replace(&mut self.model, model.clone());
        self.check_names();
        for (node, &entity) in self.nodes().iter().zip(&self.entities) {
            if let (Some(Content::Primitive(index, _)), Some(mut entry)) = (node.content, world.entry(entity))
                && let Ok(instance) = entry.get_component_mut::<MeshInstance>()
                && instance.material == old.instance(&self.data, index, &self.materials).material
            {
                instance.material = model.instance(&self.data, index, &self.materials).material;
            }
        }
    }

    fn check_names(&self) {
        let data = &self.data;
        if data.scenes.is_empty() {
            return;
        }
        if data.tree(self.model.scene).is_none() {
            log::warn!(target: "scoria::load", "the model has no scene {}; it has {}", self.model.scene.unwrap_or(0), data.scenes.len());
        }
        if let Some(name) = self.model.variant.as_ref().filter(|name| !data.variants.contains(name)) {
            log::warn!("the model has no variant {name:?}; it has {:?}", data.variants);
        }
        for name in self
            .model
            .overrides
            .iter()
            .filter_map(|(name, _)| name.as_ref())
            .filter(|name| data.material(name).is_none())
        {
            log::warn!("the model has no material {name:?} to override");
        }
    }
}
