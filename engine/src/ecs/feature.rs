//! How the engine's own features come to be in every scene, with no list of them.

use super::scene::Scene;

/// See [`register_plugin`].
pub(crate) struct Feature {
    pub(crate) module: &'static str,
    pub(crate) add: fn(&mut Scene),
}

inventory::collect!(Feature);

/// Gives every scene a plugin. One whose steps must follow another's adds that other first.
macro_rules! register_plugin {
    ($plugin:ident) => {
        inventory::submit!($crate::ecs::Feature { module: module_path!(), add: |scene| _ = scene.add_plugin($plugin) });
    };
}
pub(crate) use register_plugin;

impl Feature {
    /// By the paths of their modules, since the linker's order varies.
    pub(crate) fn add_all(scene: &mut Scene) {
        let mut all: Vec<&Self> = inventory::iter::<Self>.into_iter().collect();
        all.sort_unstable_by_key(|it| it.module);
        all.into_iter().for_each(|it| (it.add)(scene));
    }
}
