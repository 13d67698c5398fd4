//! Sources, the listener and buses.

use scoria_engine::legion::Entity;
use scoria_engine::{Handle, Scene};
use serde::{Deserialize, Serialize};

use crate::sound::Sound;

/// Plays a [`Sound`] at its entity. However it is started, stopped, changed or despawned, it does not click.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("AudioPlayer", "AudioStreamPlayer3D", "emitter", "music"))]
pub struct AudioSource {
    /// Another one starts from its beginning, and cross-fades with the old.
    pub sound: Handle<Sound>,
    /// Multiplies its amplitude.
    pub volume: f32,
    /// Multiplies its pace, and so its pitch. From 1/64 to 64.
    pub speed: f32,
    /// Whether it starts over at its end.
    pub is_looping: bool,
    /// False holds it where it is. It becomes so at its end.
    pub is_playing: bool,
    /// The seconds into the sound. Write it to seek.
    pub time: f64,
    /// The seconds in which it comes in and goes out. Zero by default.
    pub fade: f32,
    /// The name of the [`AudioBus`] that it goes through. None by default.
    pub bus: String,
    /// Whether it is heard from where it is, in mono. If not, or without a `Transform`, it is heard as it was recorded.
    pub is_spatial: bool,
    /// The metres within which it has its full volume, 1 by default. Beyond, it has `near / distance` of that.
    pub near: f32,
    /// The metres at which it is silent, having faded over the last fifth. Infinite by default.
    pub range: f32,
    /// Multiplies the speeds of the Doppler effect. 1 by default.
    pub doppler: f32,
    /// Whether it goes on while the game's `Time` is paused, as a menu's sounds do.
    pub plays_in_pause: bool,
    /// Whether its entity is despawned at its end.
    pub despawns: bool,
    /// How often it has been told to play.
    #[serde(skip)]
    pub(crate) starts: u32,
}

impl Default for AudioSource {
    fn default() -> Self {
        Self::new(Sound::default())
    }
}

impl AudioSource {
    /// It plays once, as soon as the sound has loaded.
    pub fn new(sound: impl Into<Handle<Sound>>) -> Self {
        Self {
            sound: sound.into(),
            volume: 1.0,
            speed: 1.0,
            is_looping: false,
            is_playing: true,
            time: 0.0,
            fade: 0.0,
            bus: String::new(),
            is_spatial: true,
            near: 1.0,
            range: f32::INFINITY,
            doppler: 1.0,
            plays_in_pause: false,
            despawns: false,
            starts: 0,
        }
    }

    /// Likewise, and then its entity is despawned.
    #[doc(alias = "one-shot")]
    pub fn once(sound: impl Into<Handle<Sound>>) -> Self {
        Self { despawns: true, ..Self::new(sound) }
    }

    /// It plays on and on.
    pub fn looping(sound: impl Into<Handle<Sound>>) -> Self {
        Self { is_looping: true, ..Self::new(sound) }
    }

    /// It loops, in stereo, on the bus `"music"`, and fades in two seconds.
    pub fn music(sound: impl Into<Handle<Sound>>) -> Self {
        Self { is_spatial: false, fade: 2.0, ..Self::looping(sound).on_bus("music") }
    }

    /// With this volume.
    pub fn with_volume(self, volume: f32) -> Self {
        Self { volume, ..self }
    }

    /// Through this bus.
    pub fn on_bus(self, bus: impl Into<String>) -> Self {
        Self { bus: bus.into(), ..self }
    }

    /// From its beginning.
    pub fn play(&mut self) {
        (self.is_playing, self.time, self.starts) = (true, 0.0, self.starts.wrapping_add(1));
    }

    /// And goes back to its beginning.
    pub fn stop(&mut self) {
        (self.is_playing, self.time) = (false, 0.0);
    }

    /// The first field that cannot be played, and what it holds.
    pub(crate) fn fault(&self) -> Option<(&'static str, f32)> {
        let amounts = [
            ("volume", self.volume),
            ("speed", self.speed),
            ("fade", self.fade),
            ("near", self.near),
            ("doppler", self.doppler),
        ];
        let others =
            [("time", self.time as f32), ("range", if self.range == f32::INFINITY { 0.0 } else { self.range })];
        amounts.into_iter().chain(others).find(|it| !(0.0..=f32::MAX).contains(&it.1))
    }
}

/// Hears from its entity, whose +X is to the right. Without one, the first camera does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct AudioListener;

/// Shapes all the sources that name it. Changes glide.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("mixer group", "submix"))]
pub struct AudioBus {
    /// The empty one is that of sources which name none.
    pub name: String,
    /// Multiplies their amplitude.
    pub volume: f32,
    /// The hertz above which they are muffled, by 12 dB an octave.
    pub low_pass: Option<f32>,
    /// Likewise below.
    pub high_pass: Option<f32>,
    /// The share of reverb in the mix, from 0 to 1.
    pub reverb: f32,
    /// The seconds in which that dies down by 60 dB. 1.5 by default.
    pub reverb_time: f32,
}

impl Default for AudioBus {
    fn default() -> Self {
        Self::new("")
    }
}

impl AudioBus {
    /// One that changes nothing.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), volume: 1.0, low_pass: None, high_pass: None, reverb: 0.0, reverb_time: 1.5 }
    }

    /// As that of a source.
    pub(crate) fn fault(&self) -> Option<(&'static str, f32)> {
        let filters = [("low_pass", self.low_pass.unwrap_or(0.0)), ("high_pass", self.high_pass.unwrap_or(0.0))];
        let amounts = [("volume", self.volume), ("reverb", self.reverb), ("reverb_time", self.reverb_time)];
        amounts.into_iter().chain(filters).find(|it| !(0.0..=f32::MAX).contains(&it.1))
    }
}

/// An event: an [`AudioSource`] has come to its end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct SoundFinished {
    /// Whose it is.
    pub entity: Entity,
}

scoria_engine::impl_with!(AudioBus AudioSource);
scoria_engine::impl_bundle!(AudioBus AudioListener AudioSource);

pub(crate) fn register(scene: &mut Scene) {
    scene.events::<SoundFinished>();
    scene
        .registry()
        .add::<AudioSource>("scoria.AudioSource")
        .describe("volume", 0.0..=f64::INFINITY, "")
        .describe("speed", 1.0 / 64.0..=64.0, "")
        .describe("time", 0.0..=f64::INFINITY, "s")
        .describe("fade", 0.0..=f64::INFINITY, "s")
        .describe("near", 0.0..=f64::INFINITY, "m")
        .describe("range", 0.0..=f64::INFINITY, "m")
        .add::<AudioListener>("scoria.AudioListener")
        .add::<AudioBus>("scoria.AudioBus")
        .describe("volume", 0.0..=f64::INFINITY, "")
        .describe("reverb", 0.0..=1.0, "")
        .describe("reverb_time", 0.0..=60.0, "s");
}
