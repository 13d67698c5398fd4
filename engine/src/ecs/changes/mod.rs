//! Change detection: what was added, changed, moved and removed, for any component and any number of readers.
//!
//! Components are plain data, and nothing is called when they change. An update skips the archetypes that legion says
//! are untouched ([`rows`]), and compares the rest with its own copy. What differs goes to the [`Hierarchy`], and to a
//! table of stable slots for each type that is tracked ([`tracked`]). Each reader of a table has its own [`marks`].

mod marks;
mod reader;
mod rows;
mod slots;
#[cfg(test)]
mod tests;
mod tracked;

use std::any::{Any, TypeId};

use legion::World;
use legion::storage::Component;
use legion::world::WorldId;
pub(crate) use marks::SlotReader;
pub use reader::{Change, ChangeReader};
pub(crate) use rows::is_stored;
use rows::{Column, Rows, storage};
use rustc_hash::FxHashMap;
pub use slots::{SceneChanges, SceneReader, SlotChanges};
use tracked::AnyTracked;
pub(crate) use tracked::Tracked;

use super::components::{Layers, Parent, Visibility};
use super::hierarchy::{Hierarchy, NodeId};
use super::transform::Transform;

/// The scene's copy of each component that it tracks. A system takes it as a resource, for a [`ChangeReader`](crate::ChangeReader).
#[derive(Default)]
pub struct ChangeFeed {
    rows: Rows,
    /// Those that the hierarchy is made of.
    transforms: Column<Transform>,
    parents: Column<Parent>,
    visibilities: Column<Visibility>,
    layers: Column<Layers>,
    tables: Vec<Entry>,
    places: FxHashMap<TypeId, usize>,
    /// The world and the count of its archetypes, when tables were last put in use.
    surveyed: Option<(WorldId, usize)>,
}

struct Entry {
    table: Box<dyn AnyTracked>,
    /// Its name in scene files, if the order of its slots shows and so is saved.
    name: Option<&'static str>,
    /// Whether any entity has ever had its component. Until then a frame spends nothing on it.
    is_in_use: bool,
}

impl ChangeFeed {
    /// Keeps a table of a component from the next update on.
    pub(crate) fn track<T: Component + Clone + PartialEq>(&mut self) {
        self.places.entry(TypeId::of::<T>()).or_insert_with(|| {
            self.tables.push(Entry { table: Box::new(Tracked::<T>::default()), name: None, is_in_use: false });
            self.surveyed = None;
            self.tables.len() - 1
        });
    }

    /// Likewise, for one whose slots settle ties or the order of drawing. Scene files keep their order under `name`.
    pub(crate) fn track_in_order<T: Component + Clone + PartialEq>(&mut self, name: &'static str) {
        self.track::<T>();
        self.tables[self.places[&TypeId::of::<T>()]].name = Some(name);
    }

    /// The table of a component that is tracked.
    pub(crate) fn of<T: Component>(&self) -> &Tracked<T> {
        let table =
            self.places.get(&TypeId::of::<T>()).and_then(|&it| (&*self.tables[it].table as &dyn Any).downcast_ref());
        table.unwrap_or_else(|| panic!("the scene does not track {}", std::any::type_name::<T>()))
    }

    pub(crate) fn ordered(&self) -> impl Iterator<Item = (&'static str, &dyn AnyTracked)> {
        self.tables.iter().filter_map(|it| Some((it.name?, &*it.table)))
    }

    pub(crate) fn ordered_mut(&mut self) -> impl Iterator<Item = (&'static str, &mut dyn AnyTracked)> {
        self.tables.iter_mut().filter_map(|it| Some((it.name?, &mut *it.table)))
    }

    /// In [`UpdatePhase::Compare`](crate::UpdatePhase::Compare), shows each node with the component that its table is
    /// about to take, and the one that it had.
    pub(crate) fn preview<T: Component>(&self, world: &World, visit: impl FnMut(NodeId, Option<&T>, Option<&T>)) {
        if self.is_in_use(TypeId::of::<T>()) {
            self.of::<T>().preview(world, &self.rows, visit);
        }
    }

    /// Also true of one that is not tracked, so that reading it says so.
    fn is_in_use(&self, component: TypeId) -> bool {
        self.places.get(&component).is_none_or(|&it| self.tables[it].is_in_use)
    }

    /// Finds what may have changed, and gives the hierarchy its part.
    pub(crate) fn poll(&mut self, world: &World, hierarchy: &mut Hierarchy) {
        let Self { rows, transforms, parents, visibilities, layers, tables, surveyed, .. } = self;
        let now = Some((world.id(), storage(world).archetypes().len()));
        if std::mem::replace(surveyed, now) != now {
            tables.iter_mut().for_each(|it| it.is_in_use |= it.table.column().is_stored(world));
        }
        transforms.poll(world);
        parents.poll(world);
        visibilities.poll(world);
        layers.poll(world);
        tables.iter_mut().filter(|it| it.is_in_use).for_each(|it| it.table.poll(world));
        let own = [transforms.state(), parents.state(), visibilities.state(), layers.state()];
        let tracked = tables.iter().filter(|it| it.is_in_use).map(|it| it.table.column());
        rows.update(world, own.into_iter().chain(tracked), hierarchy);
        transforms.visit(world, rows, |node, value| hierarchy.set_local(node, value.unwrap_or(&Transform::IDENTITY)));
        parents.visit(world, rows, |node, value| hierarchy.set_parent(node, value.map(|parent| parent.0)));
        visibilities.visit(world, rows, |node, value| hierarchy.set_hidden(node, value == Some(&Visibility::Hidden)));
        layers.visit(world, rows, |node, value| hierarchy.set_layers(node, value.copied()));
    }

    /// After that, gives the tables theirs.
    pub(crate) fn take(&mut self, world: &World, hierarchy: &mut Hierarchy) {
        self.tables.iter_mut().filter(|it| it.is_in_use).for_each(|it| it.table.track(world, &self.rows, hierarchy));
        self.rows.gone().iter().rev().for_each(|&node| hierarchy.remove(node));
    }

    /// Marks what the hierarchy has just moved.
    pub(crate) fn follow(&self, hierarchy: &Hierarchy) {
        if !hierarchy.moved.is_empty() {
            self.tables.iter().filter(|it| it.is_in_use).for_each(|it| it.table.follow(hierarchy));
        }
    }

    /// Tells every reader that the world is another.
    pub(crate) fn reset(&self) {
        self.tables.iter().for_each(|it| it.table.reset());
    }
}
