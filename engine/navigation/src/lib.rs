//! Scoria's navigation: meshes baked with rerecast, any-angle paths, and agents that avoid each other.

#![deny(unsafe_code)]

mod bake;
mod components;
mod crowd;
mod debug;
mod mesh;
mod navigation;

pub use prelude::*;
use scoria_engine::Scene;

/// All that games name.
pub mod prelude {
    pub use crate::components::{AgentStatus, LinkKind, NavAgent, NavLink, NavSurface};
    pub use crate::mesh::{NavMesh, NavPath, Waypoint};
    pub use crate::navigation::Navigation;
}

/// Gives a scene navigation, and the physics that it is baked from.
pub fn plugin(scene: &mut Scene) {
    scene.add_plugin(scoria_physics::plugin);
    scene.resources.insert(Navigation::default());
    components::register(scene);
    bake::add(scene);
    crowd::add(scene);
    scene.debug_draw().add("navigation", debug::draw);
}
