//! Changes by slot, for whoever mirrors a table in an array of its own, as a renderer does on the GPU.

use std::any::TypeId;

use glam::Affine3A;
use legion::Entity;
use legion::storage::Component;

use super::ChangeFeed;
use super::marks::{Marks, SlotMarks, SlotReader};
use super::tracked::Tracked;
use crate::ecs::components::Layers;
use crate::ecs::hierarchy::{Hierarchy, NodeId, Scope};
use crate::ecs::scene::Scene;

/// Follows several tables of a scene by slot.
#[derive(Default)]
pub struct SceneReader(Vec<(TypeId, SlotReader, CatchUp)>);

type CatchUp = fn(&ChangeFeed, &mut SlotReader);

impl SceneReader {
    /// Adds the table of a component that every scene tracks.
    pub fn watch<T: Component>(&mut self) {
        if self.0.iter().all(|it| it.0 != TypeId::of::<T>()) {
            self.0.push((TypeId::of::<T>(), SlotReader::default(), |feed, it| feed.of::<T>().catch_up(it, true)));
        }
    }

    /// What has changed since its last read, up to the scene's last update. If that was of another scene, all has.
    pub fn read<'a>(&'a mut self, scene: &'a Scene) -> SceneChanges<'a> {
        let wanted = self.0.iter_mut().filter(|it| it.1.has_read() || scene.feed.is_in_use(it.0));
        wanted.for_each(|(_, reader, catch_up)| catch_up(&scene.feed, reader));
        SceneChanges { scene, reader: self }
    }
}

/// What a [`SceneReader`] has read.
#[derive(Clone, Copy)]
pub struct SceneChanges<'a> {
    /// For what features derive from their components.
    pub scene: &'a Scene,
    reader: &'a SceneReader,
}

impl<'a> SceneChanges<'a> {
    /// Those of a table that the reader watches.
    pub fn of<T: Component>(&self) -> SlotChanges<'a, T> {
        let (_, reader, _) = self.reader.0.iter().find(|it| it.0 == TypeId::of::<T>()).expect("the table is watched");
        SlotChanges::new(self.scene.feed.of(), reader, &self.scene.hierarchy)
    }
}

/// The changes to one table of slots. None of those given lies past [`slots`](Self::slots).
pub struct SlotChanges<'a, T> {
    tracked: &'a Tracked<T>,
    marks: &'a SlotMarks,
    hierarchy: &'a Hierarchy,
}

impl<'a, T: Component> SlotChanges<'a, T> {
    pub(super) fn new(tracked: &'a Tracked<T>, reader: &'a SlotReader, hierarchy: &'a Hierarchy) -> Self {
        Self { tracked, marks: &reader.marks, hierarchy }
    }

    /// Whether the reader is new, or the world has been replaced. Every slot has then changed.
    pub fn is_reset(&self) -> bool {
        self.marks.is_reset
    }

    /// Each slot that has changed, even one past the end, with what it holds now.
    pub(crate) fn all_changed(&self) -> impl Iterator<Item = (usize, Option<&'a (NodeId, T)>)> + use<'a, T> {
        let slots = &self.tracked.table.slots;
        self.marks.changed.iter().map(|slot| (slot, slots.get(slot).and_then(Option::as_ref)))
    }

    /// The table's length, holes included.
    pub fn slots(&self) -> usize {
        self.tracked.table.slots.len()
    }

    /// How many slots are occupied.
    pub fn count(&self) -> usize {
        self.tracked.table.count
    }

    /// What a slot shows and where: nothing if it is empty or hidden.
    pub fn get(&self, slot: usize) -> Option<(&'a T, &'a Affine3A, Layers)> {
        let (node, value) = self.tracked.table.slots[slot].as_ref()?;
        Some((value, self.hierarchy.shown(*node)?, self.hierarchy.layers(*node)))
    }

    /// Whether a slot's entity, or an ancestor, has [`Layers`].
    pub fn names_layers(&self, slot: usize) -> bool {
        self.tracked.table.slots[slot].as_ref().is_some_and(|it| self.hierarchy.names_layers(it.0))
    }

    /// Whose a slot is, even if it is hidden.
    pub fn entity(&self, slot: usize) -> Option<Entity> {
        self.tracked.table.entities[slot]
    }

    /// What a slot holds, even if it is hidden.
    pub fn value(&self, slot: usize) -> Option<&'a T> {
        Some(&self.tracked.table.slots[slot].as_ref()?.1)
    }

    /// A slot's world transform, even if it is hidden.
    pub fn transform(&self, slot: usize) -> &'a Affine3A {
        self.tracked.table.slots[slot].as_ref().map_or(&Affine3A::ZERO, |(node, _)| self.hierarchy.world(*node))
    }

    /// The slot among `others` of the nearest stand-in at or above a slot's entity, such as an impostor.
    pub fn stand_in<U: Component>(&self, slot: usize, others: &SlotChanges<'_, U>) -> Option<u32> {
        others.scope_of(self.tracked.node(slot)?, Scope::StandIn)
    }

    /// Likewise, of the nearest tint.
    pub fn tint<U: Component>(&self, slot: usize, tints: &SlotChanges<'_, U>) -> Option<u32> {
        tints.scope_of(self.tracked.node(slot)?, Scope::Tint)
    }

    /// In a table of tints: the slot of the nearest above that of a slot.
    pub fn outer_tint(&self, slot: usize) -> Option<u32> {
        self.scope_of(self.hierarchy.parent(self.tracked.node(slot)?)?, Scope::Tint)
    }

    fn scope_of(&self, node: NodeId, scope: Scope) -> Option<u32> {
        self.tracked.slot(self.hierarchy.scope(node, scope)?).map(|it| it as u32)
    }

    /// How many slots were filled, emptied, overwritten, hidden or revealed; and which.
    pub fn changed(&self) -> (usize, impl Iterator<Item = usize> + use<'a, T>) {
        self.list(&self.marks.changed)
    }

    /// How many slots were filled or moved; and which.
    pub fn moved(&self) -> (usize, impl Iterator<Item = usize> + use<'a, T>) {
        self.list(&self.marks.moved)
    }

    /// The slots whose skin pose changed.
    pub fn posed(&self) -> impl Iterator<Item = usize> + use<'a, T> {
        self.list(&self.marks.posed).1
    }

    /// How many slots were changed or moved; and which.
    pub fn changed_or_moved(&self) -> (usize, impl Iterator<Item = usize> + use<'a, T>) {
        let (SlotMarks { changed, moved, .. }, end) = (self.marks, self.slots());
        let only_changed = move || changed.iter().filter(move |&slot| slot < end && !moved.contains(slot));
        let (count, moved) = self.moved();
        (count + only_changed().count(), moved.chain(only_changed()))
    }

    /// Of the whole runs of `len` slots, those in which any was changed or moved.
    pub fn stirred_runs(&self, len: usize) -> impl Iterator<Item = usize> + use<'a, T> {
        let SlotMarks { changed, moved, .. } = self.marks;
        let runs = if changed.is_empty() && moved.is_empty() { 0 } else { self.slots() / len };
        (0..runs).filter(move |run| [changed, moved].iter().any(|it| it.has_any(run * len..(run + 1) * len)))
    }

    fn list(&self, marks: &'a Marks) -> (usize, impl Iterator<Item = usize> + use<'a, T>) {
        let count = marks.count_below(self.slots());
        (count, marks.iter().take(count))
    }
}
