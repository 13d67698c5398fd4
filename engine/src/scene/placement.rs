//! Turns each [`Model`] into entities, once its file has loaded and its assets have been streamed.

use std::collections::BTreeSet;

use legion::storage::Component;
use legion::world::{Allocate, Entry};
use legion::{Entity, IntoQuery, World};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::playback::Linked;
use super::posture::Shown;
use super::stream::{Progress, Stream};
use super::tracked::Tracked;
use super::{Hierarchy, next_id};
use crate::animation::SavedPose;
use crate::model::{Content, Deformed, Node};
use crate::{Handle, Material, Model, ModelData, Parent, Pose, Static, Visibility, Watcher};

/// On an entity that is saved, and is to become this node of a model. The node brings whatever the entity lacks.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct ModelNode {
    pub(super) of: Entity,
    pub(super) index: usize,
}

/// On a model's entity: the nodes that are not to be placed.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RemovedNodes(pub(super) Vec<usize>);

pub(super) struct Placement {
    pub(super) owner: Entity,
    pub(super) model: Model,
    pub(super) entities: Vec<Entity>,
    /// Its own copies of the materials that clips move, by their index.
    pub(super) materials: Vec<(usize, Handle<Material>)>,
    /// None until it is placed.
    pub(super) shown: Option<Shown>,
}

#[derive(Default)]
pub(super) struct Placements {
    /// By the slot of the model.
    pub(super) all: Vec<Option<Placement>>,
    pub(super) by_owner: FxHashMap<Entity, usize>,
    /// The slots whose entities are not those of their data as it is now.
    outdated: BTreeSet<usize>,
    watcher: Watcher,
    /// By file.
    streamed: FxHashMap<u64, Progress>,
}

impl Placements {
    /// One for each node of the model on `owner`.
    pub(super) fn entities(&self, owner: Entity) -> &[Entity] {
        self.by_owner.get(&owner).and_then(|&slot| self.all[slot].as_ref()).map_or(&[], |it| &it.entities)
    }

    pub(super) fn shown(&self, slot: usize) -> Option<&Shown> {
        self.all.get(slot)?.as_ref()?.shown.as_ref()
    }

    /// Brings the entities of all models up to date. False if nothing had to be done.
    pub(super) fn follow(
        &mut self,
        models: &mut Tracked<Model>,
        hierarchy: &Hierarchy,
        world: &mut World,
        ids: &mut Allocate,
        stream: &mut Stream,
    ) -> bool {
        let mut any = false;
        for (slot, now) in models.changed() {
            any = true;
            self.all.resize_with(self.all.len().max(slot + 1), || None);
            self.change(slot, now.map(|(node, model)| (hierarchy.entity(*node), model)), world);
        }
        models.clear_marks();

        let edited = self.watcher.take();
        if edited.iter().filter(|id| self.streamed.remove(id).is_some()).count() > 0 {
            let uses_edited = |it: &Placement| edited.binary_search(&it.model.data.id()).is_ok();
            self.outdated.extend((0..self.all.len()).filter(|&slot| self.all[slot].as_ref().is_some_and(uses_edited)));
        }
        let mut waiting: Option<FxHashMap<ModelNode, Entity>> = None;
        self.outdated.retain(|&slot| {
            let Some(placement) = &mut self.all[slot] else { return false };
            let handle = placement.model.data.clone();
            let data = handle.read();
            let ready = stream.advance(&data.uploads, self.streamed.entry(handle.id()).or_default());
            if ready {
                let waiting = waiting.get_or_insert_with(|| {
                    <(&ModelNode, Entity)>::query().iter(world).map(|it| (*it.0, *it.1)).collect()
                });
                placement.place(slot, &data, world, ids, waiting);
                any = true;
            }
            !ready
        });
        any
    }

    fn change(&mut self, slot: usize, now: Option<(Entity, &Model)>, world: &mut World) {
        match (&mut self.all[slot], now) {
            (Some(old), Some((owner, model)))
                if (old.owner, &old.model.data, old.model.scene) == (owner, &model.data, model.scene) =>
            {
                old.model = model.clone();
                if !self.outdated.contains(&slot) {
                    old.repaint(world);
                }
                return;
            }
            (Some(old), _) => {
                // The owner may have taken another slot already.
                if self.by_owner.get(&old.owner) == Some(&slot) {
                    self.by_owner.remove(&old.owner);
                }
                if let Some(mut owner) = world.entry(old.owner) {
                    owner.remove_component::<Pose>();
                }
                old.entities.iter().for_each(|&entity| _ = world.remove(entity));
            }
            (None, _) => {}
        }
        self.all[slot] = now.map(|(owner, model)| {
            // It may have brought one from another scene.
            world.entry(owner).into_iter().for_each(|mut it| it.remove_component::<Pose>());
            self.watcher.watch(&model.data);
            self.by_owner.insert(owner, slot);
            self.outdated.insert(slot);
            Placement { owner, model: model.clone(), entities: Vec::new(), materials: Vec::new(), shown: None }
        });
    }
}

impl Placement {
    /// `waiting` are the entities from a file that are to become nodes.
    fn place(
        &mut self,
        slot: usize,
        data: &ModelData,
        world: &mut World,
        ids: &mut Allocate,
        waiting: &FxHashMap<ModelNode, Entity>,
    ) {
        self.entities.drain(..).for_each(|entity| _ = world.remove(entity));
        // A file that has loaded has at least one scene.
        if data.scenes.is_empty() {
            return;
        }
        self.check_names(data);
        let rig = &data.rig;
        let moved: BTreeSet<usize> =
            rig.properties.iter().filter(|it| it.is_of_material()).map(|it| it.owner).collect();
        self.materials =
            moved.into_iter().map(|it| (it, Handle::new(data.materials[it].handle.read().clone()))).collect();
        self.shown = Some(Shown::new(rig.clone(), data.tree(self.model.scene).map_or(&[], |it| &it.properties)));
        let mut removed = Vec::new();
        if let Some(mut owner) = world.entry(self.owner) {
            let mut pose = Pose::new(rig.clone(), slot);
            owner.get_component::<SavedPose>().into_iter().for_each(|it| it.apply(&mut pose));
            removed = owner.get_component::<RemovedNodes>().map_or(removed, |it| it.0.clone());
            match rig.rest.is_empty() && owner.get_component::<SavedPose>().is_err() {
                true => owner.remove_component::<Pose>(),
                false => owner.add_component(pose),
            }
            owner.remove_component::<SavedPose>();
            owner.remove_component::<RemovedNodes>();
        }
        for node in data.tree(self.model.scene).into_iter().flat_map(|tree| &tree.nodes) {
            let known = waiting.get(&ModelNode { of: self.owner, index: self.entities.len() }).copied();
            let entity = known.filter(|&it| it != self.owner && world.contains(it)).unwrap_or_else(|| next_id(ids));
            match node.row {
                Some(row) => self.spawn(
                    world,
                    entity,
                    slot,
                    data,
                    node,
                    Linked { placement: slot as u32, row, last: node.transform },
                ),
                None => self.spawn(world, entity, slot, data, node, Static),
            }
            self.entities.push(entity);
        }
        removed.into_iter().filter_map(|it| self.entities.get(it)).for_each(|&it| _ = world.remove(it));
    }

    fn spawn(
        &self,
        world: &mut World,
        entity: Entity,
        slot: usize,
        data: &ModelData,
        node: &Node,
        marker: impl Component,
    ) {
        let parent = Parent(node.parent.map_or(self.owner, |parent| self.entities[parent]));
        let (transform, name) = (node.transform, node.name.clone());
        macro_rules! put {
            ($($component:expr),*) => {
                match world.entry(entity) {
                    Some(mut entry) => { $(supply(&mut entry, $component);)* }
                    None => world.push_with_id(entity, ($($component,)*)),
                }
            };
        }
        match node.content {
            None => put!(transform, parent, name, marker),
            Some(Content::Light(light)) => put!(transform, parent, name, marker, light),
            Some(Content::Camera(camera)) => put!(transform, parent, name, marker, camera),
            Some(Content::Primitive(index, deformed)) => {
                let instance = self.model.instance(data, index, &self.materials);
                match deformed.map(|it| Deformed { placement: slot as u32, ..it }) {
                    Some(deformed) => put!(transform, parent, name, marker, instance, deformed),
                    None => put!(transform, parent, name, marker, instance),
                }
            }
        }
        node.socket.iter().for_each(|socket| put!(socket.clone()));
        node.extras.iter().for_each(|extras| put!(extras.clone()));
        node.hidden.then(|| put!(Visibility::Hidden));
    }

    /// Gives the entities the materials of the model's variant and overrides.
    fn repaint(&self, world: &mut World) {
        let data = self.model.data.read();
        self.check_names(&data);
        for (node, &entity) in data.tree(self.model.scene).into_iter().flat_map(|tree| &tree.nodes).zip(&self.entities)
        {
            if let (Some(Content::Primitive(index, _)), Some(mut entry)) = (node.content, world.entry(entity))
                && let Ok(instance) = entry.get_component_mut::<crate::MeshInstance>()
            {
                instance.material = self.model.instance(&data, index, &self.materials).material;
            }
        }
    }

    fn check_names(&self, data: &ModelData) {
        if data.scenes.is_empty() {
            return;
        }
        if data.tree(self.model.scene).is_none() {
            log::warn!("the model has no scene {}; it has {}", self.model.scene.unwrap_or(0), data.scenes.len());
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

/// Unless it has one already.
fn supply<T: Component>(entry: &mut Entry<'_>, component: T) {
    if entry.get_component::<T>().is_err() {
        entry.add_component(component);
    }
}
