//! The engine's own features, in the order in which their steps run.

use crate::ecs::{self, Scene};
use crate::reflect::Registry;
use crate::{animation, gi, graphics, model, outdoors, overlay, serialize, spatial, spawn, vfx};

impl Default for Scene {
    fn default() -> Self {
        let mut scene = Self::bare();
        scene
            .add_plugin(ecs::plugin)
            .add_plugin(spawn::plugin)
            .add_plugin(graphics::plugin)
            .add_plugin(model::plugin)
            .add_plugin(serialize::plugin)
            .add_plugin(animation::plugin)
            .add_plugin(vfx::plugin)
            .add_plugin(outdoors::plugin)
            .add_plugin(spatial::plugin)
            .add_plugin(gi::plugin)
            .add_plugin(overlay::plugin);
        scene
    }
}

/// It has the engine's own components.
impl Default for Registry {
    fn default() -> Self {
        Scene::new().resources.remove().expect("a new scene has one")
    }
}
