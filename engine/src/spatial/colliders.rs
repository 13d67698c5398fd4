//! How the physics plugin answers the queries that ask for colliders.

use std::sync::Arc;

use glam::Vec3;

use super::{Capsule, Hit};
use crate::ecs::{Layers, NodeId, Scene};

/// Whether a query looks at an entity.
pub type Admits<'a> = &'a dyn Fn(Layers, NodeId) -> bool;

/// As the methods of [`Spatial`](super::Spatial), for a shape that is finite.
pub trait ColliderQueries: Send + Sync {
    /// `way` is of unit length.
    fn sweep(&self, shape: Capsule, way: Vec3, reach: f32, admits: Admits<'_>) -> Option<Hit>;

    /// An entity may come several times.
    fn overlaps(&self, shape: Capsule, admits: Admits<'_>, meet: &mut dyn FnMut(Hit));
}

#[derive(Clone, Default)]
pub(super) struct Registered(Option<Arc<dyn ColliderQueries>>);

impl Registered {
    /// None without physics, and for a shape that is nowhere.
    pub(super) fn asked(&self, shape: Capsule) -> Option<&dyn ColliderQueries> {
        self.0.as_deref().filter(|_| (shape.ends[0] + shape.ends[1] + shape.radius).is_finite() && shape.radius >= 0.0)
    }
}

impl Scene {
    #[doc(hidden)]
    pub fn answer_collider_queries(&mut self, queries: Arc<dyn ColliderQueries>) {
        self.features.get_mut::<Registered>().0 = Some(queries);
    }
}
