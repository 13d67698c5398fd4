//! While a level is edited, its file depends on what its entities hold, and not on how they came to.
//!
//! Left alone, an entity that is despawned and brought back, or that gains a component and loses it, is last in each of the
//! [orders](super::order). So each keeps the rank that it had when an order first met it.

use legion::{Entity, IntoQuery};
use rustc_hash::FxHashMap;

use super::document::ROWS;
use super::save::History;
use crate::ecs::{NodeId, Scene};
use crate::reflect::Ids;
use crate::spawn::Override;

const CHILDREN: &str = "children";

#[derive(Clone, Default)]
pub(crate) struct Pinned {
    /// By the name of the order.
    ranks: FxHashMap<&'static str, Ids>,
    next: u64,
    /// From then on, those that come are ranked by their ids, which is the order in which they were made.
    has_begun: bool,
}

impl Pinned {
    /// Among the rows of a file.
    pub(super) fn row(&self, entity: Entity) -> Option<u64> {
        self.ranks.get(ROWS)?.get(entity)
    }

    /// None if they are in order.
    fn sorted<T>(&mut self, order: &'static str, all: impl Iterator<Item = (T, Entity)>, ids: &Ids) -> Option<Vec<T>> {
        let (ranks, mut all): (_, Vec<(T, Entity)>) = (self.ranks.entry(order).or_default(), all.collect());
        let mut new: Vec<Entity> = all.iter().map(|it| it.1).filter(|&it| ranks.get(it).is_none()).collect();
        self.has_begun.then(|| new.sort_by_key(|&it| ids.get(it).unwrap_or(u64::MAX)));
        for entity in new {
            ranks.insert(entity, self.next);
            self.next += 1;
        }
        (order != ROWS && !all.is_sorted_by_key(|it| ranks.get(it.1))).then(|| {
            all.sort_by_cached_key(|it| ranks.get(it.1));
            all.into_iter().map(|it| it.0).collect()
        })
    }
}

impl Scene {
    /// In the order in which queries meet them.
    #[doc(hidden)]
    pub fn all_entities(&self) -> Vec<Entity> {
        Entity::query().iter(&self.world).copied().collect()
    }

    /// Pins the orders as they are, and gives the entities their ids, until the next load. False if that was done before.
    pub(crate) fn pin_order(&mut self) -> bool {
        if self.features.get::<History>().pinned.is_some() {
            return false;
        }
        self.update_to(None, usize::MAX);
        let members = self.roots_of_members();
        for entity in self.all_entities() {
            (!members.contains_key(&entity) && self.get::<Override>(entity).is_none()).then(|| self.give_id(entity));
        }
        self.features.get_mut::<History>().pinned = Some(Pinned::default());
        self.arrange_pinned();
        true
    }

    pub(crate) fn give_id(&mut self, entity: Entity) {
        let (ids, last) = &mut self.features.get_mut::<History>().ids;
        if ids.get(entity).is_none() {
            *last += 1;
            ids.insert(entity, *last);
        }
    }

    /// Puts children and slots in their pinned orders, if those are pinned.
    pub(crate) fn arrange_pinned(&mut self) {
        let History { pinned: Some(pinned), ids: (ids, _), .. } = self.features.get_mut() else { return };
        pinned.sorted(ROWS, Entity::query().iter(&self.world).map(|&it| ((), it)), ids);
        for (name, table) in self.feed.ordered_mut() {
            let nodes = table.nodes().into_iter().map(|it: NodeId| (it, self.hierarchy.entity(it)));
            pinned.sorted(name, nodes, ids).iter().for_each(|it| table.arrange(it));
        }
        let families = self.hierarchy.families();
        let families =
            families.filter_map(|it| pinned.sorted(CHILDREN, self.hierarchy.children(it).map(|it| (it, it)), ids));
        families.flatten().collect::<Vec<Entity>>().into_iter().for_each(|it| self.hierarchy.move_last(it));
        pinned.has_begun = true;
    }
}
