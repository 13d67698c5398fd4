//! kira's mixer, which a device or a capture pulls from.

mod bus;
mod device;
mod output;
mod voice;

use std::sync::Arc;
use std::time::Duration;

use bus::Bus;
use device::Device;
use kira::effect::compressor::CompressorBuilder;
use kira::track::MainTrackBuilder;
use kira::{AudioManager, AudioManagerSettings, Capacities, Decibels};
use output::{Output, Pulled};
use rustc_hash::FxHashMap;
use voice::Voice;
pub(crate) use voice::{Playing, Target};

use crate::audio::{Audio, CAPTURE_RATE};
use crate::components::{AudioBus, AudioSource};

const MOST_BUSES: usize = 256;

pub(crate) struct Mixer {
    manager: AudioManager<Pulled>,
    output: Arc<Output>,
    device: Option<Device>,
    buses: FxHashMap<String, Bus>,
    /// What the scene says of them.
    settings: FxHashMap<String, AudioBus>,
    volume: f32,
}

impl Mixer {
    pub(crate) fn new() -> Self {
        let output = Arc::<Output>::default();
        // It holds a loud mix down, where that would clip.
        let limiter = CompressorBuilder::new()
            .threshold(-1.0)
            .ratio(50.0)
            .attack_duration(Duration::from_micros(100))
            .release_duration(Duration::from_millis(150));
        let Ok(manager) = AudioManager::new(AudioManagerSettings {
            capacities: Capacities { sub_track_capacity: MOST_BUSES, ..Capacities::default() },
            main_track_builder: MainTrackBuilder::new().with_effect(limiter),
            internal_buffer_size: 128,
            backend_settings: output.clone(),
        });
        Self { manager, output, device: None, buses: FxHashMap::default(), settings: FxHashMap::default(), volume: 1.0 }
    }

    /// Takes this frame's settings. False if nothing pulls the mix.
    pub(crate) fn follow(&mut self, audio: &Audio, settings: &FxHashMap<String, AudioBus>, seconds: f32) -> bool {
        self.output.set_capturing(audio.capture.is_some());
        if audio.wants_device && audio.capture.is_none() && self.device.is_none() {
            self.device = Some(Device::open(self.output.clone()));
        }
        self.volume = if audio.volume > 0.0 { audio.volume.min(1e3) } else { 0.0 };
        self.settings.clone_from(settings);
        self.buses.retain(|name, bus| bus.follow(settings.get(name), self.volume, seconds));
        self.output.is_pulled()
    }

    /// From so many seconds in. `age` is how far its fade has come.
    pub(crate) fn play(&mut self, source: &AudioSource, seconds: f64, target: Target, age: f32) -> Option<Playing> {
        if !self.buses.contains_key(&source.bus) {
            let bus = Bus::new(&mut self.manager, self.settings.get(&source.bus), self.volume)?;
            self.buses.insert(source.bus.clone(), bus);
        }
        let voice = Voice::new(&source.sound.read(), seconds, target, [source.fade, age], self.output.is_capturing());
        self.buses.get_mut(&source.bus)?.track.play(voice).ok()
    }

    pub(crate) fn render(&mut self, stereo: &mut [f32]) {
        self.output.render(stereo, 2, CAPTURE_RATE);
    }
}

fn decibels(amplitude: f32) -> Decibels {
    Decibels((20.0 * amplitude.min(1e3).log10()).max(Decibels::SILENCE.0))
}
