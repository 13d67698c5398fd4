//! The optional crates.

use scoria_engine::Scene;

/// Gives a [`Scene`] the physics, navigation and sound that Cargo's features have switched on. An [`App`](crate::App) has them already.
pub fn plugins(scene: &mut Scene) {
    let all: &[fn(&mut Scene) -> &mut Scene] = &[
        #[cfg(feature = "physics")]
        |scene| scene.add_plugin(scoria_physics::plugin),
        #[cfg(feature = "navigation")]
        |scene| scene.add_plugin(scoria_navigation::plugin),
        #[cfg(feature = "audio")]
        |scene| scene.add_plugin(scoria_audio::plugin),
    ];
    all.iter().for_each(|add| _ = add(scene));
}
