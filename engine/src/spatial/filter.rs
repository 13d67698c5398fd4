//! What a query looks at.

use legion::Entity;

use crate::ecs::{Hierarchy, Layers, NodeId};

/// What a query of [`Spatial`](crate::Spatial) looks at: all on some layers, but for the entities that it leaves out.
/// [`Layers`] convert to one.
#[derive(Clone, Debug, PartialEq)]
pub struct SpatialFilter {
    layers: Layers,
    left_out: Vec<Entity>,
    pub(super) wants_colliders: bool,
}

impl SpatialFilter {
    /// Leaves out one more entity, with its descendants.
    #[must_use]
    pub fn without(mut self, entity: Entity) -> Self {
        self.left_out.push(entity);
        self
    }

    /// Looks at the colliders of the feature `physics`, and not at what is drawn. Sensors are left out. They are found
    /// where the last fixed step left them.
    #[must_use]
    pub fn colliders(self) -> Self {
        Self { wants_colliders: true, ..self }
    }

    pub(super) fn admits(&self, layers: Layers, node: NodeId, lineage: &Lineage) -> bool {
        let is_left_out = |entity: Entity| self.left_out.contains(&entity);
        layers.0 & self.layers.0 != 0 && (self.left_out.is_empty() || !lineage.upwards(node).any(is_left_out))
    }
}

impl From<Layers> for SpatialFilter {
    fn from(layers: Layers) -> Self {
        Self { layers, left_out: Vec::new(), wants_colliders: false }
    }
}

impl Layers {
    /// For a query of [`Spatial`](crate::Spatial): all on these layers, but for an entity and its descendants.
    pub fn without(self, entity: Entity) -> SpatialFilter {
        SpatialFilter::from(self).without(entity)
    }

    /// For a query of [`Spatial`](crate::Spatial): the [colliders](SpatialFilter::colliders) on these layers.
    pub fn colliders(self) -> SpatialFilter {
        SpatialFilter::from(self).colliders()
    }
}

/// A copy of each node's entity and parent, since a query cannot borrow the hierarchy.
#[derive(Default)]
pub(super) struct Lineage(Vec<Option<(Entity, Option<NodeId>)>>);

impl Lineage {
    /// A node that gets another parent is among those that have moved.
    pub(super) fn follow(&mut self, hierarchy: &Hierarchy) {
        let new = self.0.len() as NodeId..hierarchy.node_slots() as NodeId;
        self.0.resize(hierarchy.node_slots(), None);
        for node in hierarchy.moved.iter().copied().chain(new) {
            self.0[node as usize] = Some((hierarchy.entity(node), hierarchy.parent(node)));
        }
    }

    /// A node's entity, and then those of its ancestors.
    fn upwards(&self, node: NodeId) -> impl Iterator<Item = Entity> {
        std::iter::successors(self.0.get(node as usize).copied().flatten(), |it| self.0[it.1? as usize]).map(|it| it.0)
    }
}
