//! Scoria's physics, on rapier: rigid bodies, colliders, joints, the character controller and ragdolls.

#![deny(unsafe_code)]

mod character;
mod components;
mod debug;
mod facets;
mod level;
mod place;
mod queries;
mod ragdoll;
mod simulation;
mod space;
mod suffixes;

#[doc(hidden)]
pub use level::{Level, Solid};
pub use prelude::*;
use scoria_engine::Scene;

/// All that games name.
pub mod prelude {
    pub use crate::character::CharacterController;
    pub use crate::components::{
        BodyKind, Collider, ColliderShape, Contact, Gravity, Joint, JointKind, Motor, RigidBody,
    };
    pub use crate::ragdoll::Ragdoll;
}

/// Gives a scene physics, which [`Scene::run_fixed_step`] moves on.
pub fn plugin(scene: &mut Scene) {
    components::register(scene);
    scene.registry().add_node_hook(suffixes::mark);
    simulation::add(scene);
    character::add(scene);
    ragdoll::add(scene);
    debug::add(scene);
}
