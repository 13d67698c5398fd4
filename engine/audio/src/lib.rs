//! Scoria's sound, on kira: sources in the world, buses, and the mix on a device or in a file.

#![deny(unsafe_code)]

mod audio;
mod components;
mod hearing;
mod mixer;
mod playback;
mod sound;

pub use prelude::*;
use scoria_engine::Scene;

/// All that games name.
pub mod prelude {
    pub use crate::audio::Audio;
    pub use crate::components::{AudioBus, AudioListener, AudioSource, SoundFinished};
    pub use crate::sound::Sound;
}

/// Gives a scene sound, which [`Scene::end_frame`] moves on.
pub fn plugin(scene: &mut Scene) {
    scene.resources.insert(Audio::default());
    components::register(scene);
    playback::add(scene);
    scene.debug_draw().add("sounds", hearing::draw);
}
