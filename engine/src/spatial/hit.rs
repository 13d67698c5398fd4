//! What ray casts and picking answer.

use glam::Vec3;
use legion::Entity;

/// Where a surface was met.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The one that draws it, or that has the collider; for a scattered copy, the scatter's. In a model that is a node: see [`Hierarchy::ancestors`](crate::Hierarchy::ancestors).
    pub entity: Entity,
    /// In the world.
    pub point: Vec3,
    /// Of unit length, and on the side of what met it.
    pub normal: Vec3,
    /// How far the ray or the shape went; for a pixel, from the eye; for an overlap, how deep it is.
    pub distance: f32,
}

impl Hit {
    #[doc(hidden)]
    pub fn new(entity: Entity, point: Vec3, normal: Vec3, distance: f32) -> Self {
        Self { entity, point, normal, distance }
    }
}
