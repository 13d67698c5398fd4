//! What a game gives its entities, and what it hears back.

mod body;
mod collider;
mod joint;

pub use body::{BodyKind, RigidBody};
pub use collider::{Collider, ColliderShape};
use glam::Vec3;
pub use joint::{Joint, JointKind, Motor};
use scoria_engine::Scene;
use scoria_engine::legion::Entity;
use serde::{Deserialize, Serialize};

/// A resource: the pull on bodies, in metres a second squared. Without it, that is the earth's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gravity(pub Vec3);

impl Default for Gravity {
    fn default() -> Self {
        Self(Vec3::new(0.0, -9.81, 0.0))
    }
}

/// An event: two colliders have begun or ceased to touch, or something has entered or left a sensor.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
#[doc(alias("collision event", "trigger", "body_entered"))]
pub struct Contact {
    /// Those with the [`Collider`]s. One that has ceased to touch may be gone.
    pub colliders: [Entity; 2],
    /// The body or character of each, or else the collider's own entity again.
    pub bodies: [Entity; 2],
    /// False if it has ended.
    pub has_begun: bool,
    /// Whether either is a sensor. Then, and at an end, the fields below are zero.
    pub is_sensor: bool,
    /// In the world.
    pub point: Vec3,
    /// From the first to the second.
    pub normal: Vec3,
    /// The metres a second at which they met.
    pub speed: f32,
}

impl Contact {
    /// The body on the other side, if `entity` is a collider or a body of this contact.
    pub fn other(&self, entity: Entity) -> Option<Entity> {
        (0..2).find(|&it| self.colliders[it] == entity || self.bodies[it] == entity).map(|it| self.bodies[1 - it])
    }
}

pub(crate) fn register(scene: &mut Scene) {
    scene.events::<Contact>();
    scene
        .registry()
        .add_resource::<Gravity>("scoria.Gravity")
        .add::<RigidBody>("scoria.RigidBody")
        .describe("mass", 1e-6..=f64::INFINITY, "kg")
        .describe("damping", 0.0..=f64::INFINITY, "1/s")
        .describe("angular_damping", 0.0..=f64::INFINITY, "1/s")
        .add::<Collider>("scoria.Collider")
        .describe("friction", 0.0..=f64::INFINITY, "")
        .describe("restitution", 0.0..=1.0, "")
        .add::<Joint>("scoria.Joint");
}
