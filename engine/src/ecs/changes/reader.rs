//! Changes by entity, for a game's systems.

use std::marker::PhantomData;

use legion::Entity;
use legion::storage::Component;
use rustc_hash::FxHashSet;

use super::ChangeFeed;
use super::marks::SlotReader;
use crate::ecs::hierarchy::NodeId;
use crate::ecs::scene::Scene;

/// What has happened to one entity's component.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub enum Change<'a, T> {
    /// It has come. A reader's first read gives this for every one.
    Added(Entity, &'a T),
    /// It has another value, or its entity was hidden, revealed or given other layers. It may have moved too.
    Changed(Entity, &'a T),
    /// It is the same, but its entity has another world transform.
    Moved(Entity, &'a T),
    /// It or its entity has gone.
    Removed(Entity),
}

impl<T> Change<'_, T> {
    /// Whose it is.
    pub fn entity(&self) -> Entity {
        let (Self::Added(entity, _) | Self::Changed(entity, _) | Self::Moved(entity, _) | Self::Removed(entity)) =
            *self;
        entity
    }
}

/// Follows one type of component. Each reader has its own place, and its cost follows what changed.
///
/// ```
/// # use scoria_engine::*;
/// #[derive(Clone, Debug, PartialEq)]
/// struct Health(u32);
///
/// let mut scene = Scene::new();
/// let (mut reader, knight) = (scene.change_reader::<Health>(), scene.spawn((Health(9),)));
/// scene.update();
/// assert!(reader.read(scene.change_feed()).eq([Change::Added(knight, &Health(9))]));
/// scene.despawn(knight);
/// scene.update();
/// assert!(reader.read(scene.change_feed()).eq([Change::Removed(knight)]));
/// ```
#[doc(alias("Added", "Changed", "RemovedComponents", "change detection"))]
pub struct ChangeReader<T> {
    reader: SlotReader,
    /// Whose each slot was at the last read.
    known: Vec<Option<Entity>>,
    /// Of that read: the entities that have left their slots, the slots whose entities are new, and the entities that are gone.
    left: Vec<Entity>,
    arrived: Vec<usize>,
    lost: FxHashSet<Entity>,
    component: PhantomData<fn(T)>,
}

impl<T: Component> ChangeReader<T> {
    /// The net changes since its last read, up to the scene's last update. Removals come first, and an entity comes once.
    pub fn read<'a>(&'a mut self, feed: &'a ChangeFeed) -> impl Iterator<Item = Change<'a, T>> {
        self.read_but(feed, |_, _| false)
    }

    /// Likewise without those that `is_known` of a node, and of whether that has only moved. No removal is left out.
    #[doc(hidden)]
    pub fn read_but<'a>(
        &'a mut self,
        feed: &'a ChangeFeed,
        is_known: impl Fn(NodeId, bool) -> bool + Copy,
    ) -> impl Iterator<Item = Change<'a, T>> {
        let Self { reader, known, left, arrived, lost, .. } = self;
        let tracked = feed.of::<T>();
        tracked.catch_up(reader, true);
        let (table, marks) = (&tracked.table, &reader.marks);
        let end = table.entities.len();

        left.clear();
        left.extend(known.drain(end.min(known.len())..).flatten());
        known.resize(end, None);
        arrived.clear();
        for slot in marks.changed.iter().take_while(|&it| it < end) {
            if known[slot] != table.entities[slot] {
                left.extend(std::mem::replace(&mut known[slot], table.entities[slot]));
                arrived.push(slot);
            }
        }
        // One that has only gone to another slot is neither removed nor added.
        lost.clear();
        lost.extend(left.iter());
        arrived.retain(|&slot| known[slot].is_some_and(|it| !lost.remove(&it)));

        let removed = left.iter().filter(|it| lost.contains(it)).map(|&it| Change::Removed(it));
        let at = move |slot: usize, has_only_moved: bool| {
            let (_, value) = table.slots.get(slot)?.as_ref().filter(|it| !is_known(it.0, has_only_moved))?;
            Some((table.entities[slot]?, value))
        };
        let changed = marks.changed.iter().filter_map(move |slot| {
            let (entity, value) = at(slot, false)?;
            Some(if arrived.binary_search(&slot).is_ok() {
                Change::Added(entity, value)
            } else {
                Change::Changed(entity, value)
            })
        });
        let moved = marks.moved.iter().filter(|&it| !marks.changed.contains(it)).filter_map(move |it| at(it, true));
        removed.chain(changed).chain(moved.map(|(entity, value)| Change::Moved(entity, value)))
    }
}

impl<T> std::fmt::Debug for ChangeReader<T> {
    fn fmt(&self, to: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        to.debug_struct("ChangeReader").finish_non_exhaustive()
    }
}

impl Scene {
    /// Starts to track a component. From now on each update compares it with a copy, wherever it may have been written.
    pub fn change_reader<T: Component + Clone + PartialEq>(&mut self) -> ChangeReader<T> {
        self.feed.track::<T>();
        self.lends_feed = true;
        let (reader, known, left, arrived, lost, component) = Default::default();
        ChangeReader { reader, known, left, arrived, lost, component }
    }

    /// For a [`ChangeReader`] outside a system.
    pub fn change_feed(&self) -> &ChangeFeed {
        &self.feed
    }
}

crate::impl_debug!(ChangeFeed);
