//! What every scene starts with: the core, from the lowest layer up, and then each feature that has registered itself.

use crate::ecs::{self, Feature, Scene};
use crate::reflect::Registry;
use crate::{animation, graphics, model, serialize, spawn};

impl Default for Scene {
    fn default() -> Self {
        let mut scene = Self::bare();
        scene
            .add_plugin(ecs::plugin)
            .add_plugin(spawn::plugin)
            .add_plugin(graphics::plugin)
            .add_plugin(model::plugin)
            .add_plugin(serialize::plugin)
            .add_plugin(animation::plugin);
        Feature::add_all(&mut scene);
        scene
    }
}

/// It has the engine's own components.
impl Default for Registry {
    fn default() -> Self {
        Scene::new().resources.remove().expect("a new scene has one")
    }
}
