//! The orders of entities that a picture or a game can depend on, kept through a save and a load.
//!
//! Queries meet entities in the order of a file's rows. Slots, which settle ties between cameras, decals and the like,
//! and the children of an entity follow that order too, with members after the rest. A file lists those that do not.

use std::collections::BTreeMap;

use legion::{Entity, IntoQuery, component};
use rustc_hash::{FxHashMap, FxHashSet};

use super::document::{Document, Item, Ranks, Sequence};
use super::save::History;
use crate::ecs::Scene;
use crate::graphics::Camera;
use crate::model::Pose;
use crate::reflect::{Ids, Links};

/// Those of a file that was loaded.
pub(crate) struct Orders {
    rows: Ranks,
    listed: BTreeMap<String, Sequence>,
    has_begun: bool,
}

impl Orders {
    /// Format 1 has none.
    pub(crate) fn of(document: &Document) -> Option<Self> {
        (document.format > 1).then(|| Self {
            rows: ranks(document.own_ids()),
            listed: document.order.clone(),
            has_begun: false,
        })
    }
}

fn ranks(ids: impl Iterator<Item = u64>) -> Ranks {
    ids.map(Item::Entity).collect::<Sequence>().ranks()
}

/// What sorts an item where no order is listed.
fn usual(rows: &Ranks, item: Item) -> Option<(bool, (usize, u64))> {
    match item {
        Item::Entity(_) => rows.of(item).map(|it| (false, it)),
        Item::Members(owner) => Some((true, rows.of(Item::Entity(owner)).unwrap_or_default())),
    }
}

fn children_of(parent: u64) -> String {
    format!("children of {parent}")
}

/// Makes items of entities.
struct Naming<'a> {
    ids: &'a Ids,
    rows: &'a Ranks,
    roots: &'a FxHashMap<Entity, Entity>,
}

impl Naming<'_> {
    /// A member is one of those of `group`, or else of its root.
    fn item(&self, entity: Entity, group: Option<u64>) -> Option<Item> {
        let own = self.ids.get(entity).map(Item::Entity).filter(|&it| self.rows.of(it).is_some());
        own.or_else(|| self.roots.get(&entity).and_then(|&root| group.or(self.ids.get(root))).map(Item::Members))
    }

    /// Those of some entities that the file knows, in its order. None if that is the order that they have.
    fn sorted<T: Copy>(
        &self,
        all: impl Iterator<Item = (T, Entity)>,
        list: Option<&Sequence>,
        group: Option<u64>,
    ) -> Option<Vec<T>> {
        let listed = list.map(Sequence::ranks);
        let rank = |entity: Entity| match &listed {
            Some(listed) => {
                let own = self.ids.get(entity).and_then(|id| listed.of(Item::Entity(id)));
                own.or_else(|| listed.of(self.item(entity, group)?)).map(|it| (false, it))
            }
            None => usual(self.rows, self.item(entity, group)?),
        };
        let mut ranked: Vec<_> = all.filter_map(|(it, entity)| Some((rank(entity)?, it))).collect();
        (!ranked.is_sorted_by_key(|it| it.0)).then(|| {
            ranked.sort_by_key(|it| it.0);
            ranked.into_iter().map(|it| it.1).collect()
        })
    }

    /// None if they are in the usual order. `first` goes before the others.
    fn list(&self, all: impl Iterator<Item = Entity>, first: Option<u64>, group: Option<u64>) -> Option<Sequence> {
        let mut seen = FxHashSet::default();
        let items = all.filter_map(|it| self.item(it, group));
        let items = items.filter(|&it| {
            if let Item::Members(owner) = it { seen.insert(owner) } else { Some(it) != first.map(Item::Entity) }
        });
        let items: Vec<Item> = first.map(Item::Entity).into_iter().chain(items).collect();
        (first.is_some() || !items.is_sorted_by_key(|&it| usual(self.rows, it))).then(|| items.into_iter().collect())
    }
}

impl Scene {
    /// Those that a file with these rows has to list. A save must be lending its links.
    pub(super) fn orders_to_save(&self, rows: impl Iterator<Item = u64>, is_whole: bool) -> BTreeMap<String, Sequence> {
        if let Some(orders) = self.features.get::<Option<Orders>>().as_ref().filter(|_| is_whole) {
            return orders.listed.clone();
        } else if self.hierarchy.is_empty() {
            return BTreeMap::new();
        }
        let (rows, roots, mut all) = (ranks(rows), self.roots_of_members(), BTreeMap::new());
        // Members arrive in any order, so one that wins a tie between cameras is named itself.
        let active = self.main_camera().filter(|it| roots.contains_key(&it.entity));
        let rivals = |shot: &crate::graphics::ActiveCamera| {
            self.feed.of::<Camera>().iter().filter(|it| it.1.priority == shot.camera.priority).count()
        };
        let winner = active.filter(|it| rivals(it) > 1).map(|it| it.entity);
        Links::saving(|saving| {
            let winner = winner.and_then(|it| saving.refer(it).ok()?);
            let naming = Naming { ids: &saving.ids, rows: &rows, roots: &roots };
            for (name, table) in self.feed.ordered() {
                let entities = table.nodes().into_iter().map(|it| self.hierarchy.entity(it));
                all.extend(
                    naming.list(entities, winner.filter(|_| name == "Camera"), None).map(|it| (name.to_owned(), it)),
                );
            }
            for (parent, id) in self.hierarchy.families().filter_map(|it| Some((it, saving.ids.get(it)?))) {
                all.extend(
                    naming.list(self.hierarchy.children(parent), None, Some(id)).map(|it| (children_of(id), it)),
                );
            }
        });
        all
    }

    /// At the first update after a load, and at that in which the last model or prefab arrives.
    pub(crate) fn restore_order(&mut self) {
        let Some(mut orders) = self.features.get_mut::<Option<Orders>>().take() else { return };
        let is_done = self.unplaced().is_empty();
        if is_done || !std::mem::replace(&mut orders.has_begun, true) {
            self.arrange(&orders);
        }
        *self.features.get_mut() = (!is_done).then_some(orders);
    }

    fn arrange(&mut self, orders: &Orders) {
        let roots = self.roots_of_members();
        let naming = Naming { ids: &self.features.get::<History>().ids.0, rows: &orders.rows, roots: &roots };
        for (name, table) in self.feed.ordered_mut() {
            let nodes = table.nodes().into_iter().map(|it| (it, self.hierarchy.entity(it)));
            naming.sorted(nodes, orders.listed.get(name), None).iter().for_each(|it| table.arrange(it));
        }
        let families = self.hierarchy.families().filter_map(|parent| {
            let (id, children) = (naming.ids.get(parent)?, self.hierarchy.children(parent).map(|it| (it, it)));
            naming.sorted(children, orders.listed.get(&children_of(id)), Some(id))
        });
        families.flatten().collect::<Vec<Entity>>().into_iter().for_each(|it| self.hierarchy.move_last(it));

        // An entity changes its archetype when its pose arrives. One that leaves that and comes back is its last.
        struct Away;
        let mut posed = Entity::query().filter(component::<Pose>());
        let own = posed.iter(&self.world).filter(|it| !roots.contains_key(it)).map(|&it| (it, it));
        for entity in naming.sorted(own, None, None).into_iter().flatten() {
            let Some(mut entry) = self.world.entry(entity) else { continue };
            entry.add_component(Away);
            entry.remove_component::<Away>();
        }
    }
}
