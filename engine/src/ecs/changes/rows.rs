//! Finds the entities that came, went or were written, without looking at archetypes where none did.
//!
//! legion bumps a column's version on every insertion and every mutable borrow, and a removal shortens the
//! archetype. So an archetype of unchanged length with one unchanged column holds the same entities in the same rows.

use std::marker::PhantomData;

use fixedbitset::FixedBitSet;
use legion::storage::{Archetype, Component, ComponentStorage, ComponentTypeId};
use legion::world::{StorageAccessor, WorldId};
use legion::{Entity, EntityStore, IntoQuery, Read, World, maybe_changed};

use crate::ecs::components::Name;
use crate::ecs::hierarchy::{Hierarchy, NodeId};

/// One component type, watched in every archetype.
pub(crate) struct Column<T> {
    /// A legion query with a `maybe_changed` filter, whose type cannot be spelled.
    find_written: Box<FindWritten>,
    state: ColumnState,
    component: PhantomData<T>,
}

type FindWritten = dyn FnMut(&World, &mut FixedBitSet) + Send + Sync;

pub(crate) struct ColumnState {
    component: ComponentTypeId,
    /// The archetypes in which it may have been written since the poll before.
    written: FixedBitSet,
}

impl ColumnState {
    pub(super) fn is_stored(&self, world: &World) -> bool {
        is_stored(world, self.component)
    }
}

impl<T: Component> Default for Column<T> {
    fn default() -> Self {
        let mut query = Read::<T>::query().filter(maybe_changed::<T>());
        let find_written = Box::new(move |world: &World, written: &mut FixedBitSet| {
            query.for_each_chunk(world, |chunk| written.grow_and_insert(index_of(chunk.archetype())));
        });
        let state = ColumnState { component: ComponentTypeId::of::<T>(), written: FixedBitSet::new() };
        Self { find_written, state, component: PhantomData }
    }
}

impl<T: Component> Column<T> {
    pub(crate) fn poll(&mut self, world: &World) {
        self.state.written.clear();
        (self.find_written)(world, &mut self.state.written);
    }

    pub(crate) fn state(&self) -> &ColumnState {
        &self.state
    }

    /// Whether any node may have gained the component.
    pub(super) fn may_have_come(&self, world: &World, rows: &Rows) -> bool {
        let storage = storage(world);
        let has = |&index: &usize| storage.archetypes()[index].layout().has_component::<T>();
        !self.state.written.is_clear() || rows.grown.iter().any(has)
    }

    /// Calls `visit` with the component, or its absence, of every node for which that may have changed.
    pub(crate) fn visit(&self, world: &World, rows: &Rows, mut visit: impl FnMut(NodeId, Option<&T>)) {
        rows.gone.iter().for_each(|&node| visit(node, None));
        let storage = storage(world);
        let values = |index: usize| {
            let archetype = Some(&storage.archetypes()[index]).filter(|it| it.layout().has_component::<T>())?;
            Some(storage.components().get_downcast::<T>()?.get(archetype.index())?.into_slice())
        };
        for index in self.state.written.ones() {
            let nodes = &rows.archetypes[index].nodes;
            nodes.iter().zip(values(index).unwrap_or_default()).for_each(|(&node, value)| visit(node, Some(value)));
        }
        for arrivals in rows.arrived.chunk_by(|a, b| a.0 == b.0).filter(|it| !self.state.written.contains(it[0].0)) {
            let (nodes, values) = (&rows.archetypes[arrivals[0].0].nodes, values(arrivals[0].0));
            arrivals.iter().for_each(|&(_, row)| visit(nodes[row], values.map(|values| &values[row])));
        }
    }
}

#[derive(Default)]
struct Mirror {
    entities: Vec<Entity>,
    nodes: Vec<NodeId>,
}

/// Which node each row of each archetype is. Every entity with a watched component is a node.
#[derive(Default)]
pub(crate) struct Rows {
    world: Option<WorldId>,
    archetypes: Vec<Mirror>,
    /// The archetypes and rows that hold another entity than before; and each of those archetypes once.
    arrived: Vec<(usize, usize)>,
    grown: Vec<usize>,
    gone: Vec<NodeId>,
    /// Scratch: nodes that left their row and have not turned up in another.
    missing: FixedBitSet,
}

impl Rows {
    /// The nodes whose entities are gone since the update before.
    pub(crate) fn gone(&self) -> &[NodeId] {
        &self.gone
    }

    pub(crate) fn update<'a>(
        &mut self,
        world: &World,
        columns: impl Iterator<Item = &'a ColumnState> + Clone,
        hierarchy: &mut Hierarchy,
    ) {
        self.arrived.clear();
        self.gone.clear();
        if self.world.replace(world.id()) != Some(world.id()) {
            self.gone.extend(self.archetypes.drain(..).flat_map(|mirror| mirror.nodes));
        }
        let storage = storage(world);
        self.archetypes.resize_with(storage.archetypes().len(), Mirror::default);

        for (archetype, mirror) in storage.archetypes().iter().zip(&mut self.archetypes) {
            let (index, entities) = (index_of(archetype), archetype.entities());
            let mut present =
                columns.clone().filter(|it| archetype.layout().has_component_by_id(it.component)).peekable();
            let same_length = entities.len() == mirror.entities.len();
            if present.peek().is_none() || (same_length && present.any(|it| !it.written.contains(index))) {
                continue;
            }
            let kept = entities.len().min(mirror.entities.len());
            mirror.entities.truncate(kept);
            self.gone.extend(mirror.nodes.drain(kept..));
            for (row, (old, new)) in mirror.entities.iter_mut().zip(entities).enumerate().filter(|(_, (a, b))| *a != *b)
            {
                *old = *new;
                self.gone.push(mirror.nodes[row]);
                self.arrived.push((index, row));
            }
            mirror.entities.extend(entities[kept..].iter().copied());
            mirror.nodes.resize(entities.len(), 0);
            self.arrived.extend((kept..entities.len()).map(|row| (index, row)));
        }

        self.grown.clear();
        self.grown.extend(self.arrived.chunk_by(|a, b| a.0 == b.0).map(|it| it[0].0));
        self.gone.iter().for_each(|&node| self.missing.grow_and_insert(node as usize));
        hierarchy.reserve(self.arrived.len().saturating_sub(self.gone.len()));
        for &(index, row) in &self.arrived {
            let mirror = &mut self.archetypes[index];
            mirror.nodes[row] = hierarchy.find_or_add(mirror.entities[row]);
            take(&mut self.missing, mirror.nodes[row]);
        }
        self.gone.retain(|&node| take(&mut self.missing, node));
    }
}

fn take(set: &mut FixedBitSet, node: NodeId) -> bool {
    let held = set.contains(node as usize);
    if held {
        set.remove(node as usize);
    }
    held
}

pub(super) fn storage(world: &World) -> StorageAccessor<'_> {
    world.get_component_storage::<Read<Name>>().expect("a whole world denies no access")
}

/// Whether any archetype has the component, even an empty one.
pub(crate) fn is_stored(world: &World, component: ComponentTypeId) -> bool {
    storage(world).components().get(component).is_some()
}

fn index_of(archetype: &Archetype) -> usize {
    archetype.index().0 as usize
}
