//! One of kira's tracks for each bus that is in use.

use std::time::Duration;

use kira::effect::filter::{FilterBuilder, FilterHandle, FilterMode};
use kira::effect::reverb::{ReverbBuilder, ReverbHandle};
use kira::track::{TrackBuilder, TrackHandle};
use kira::{AudioManager, Easing, Mix, Tween};

use super::decibels;
use super::output::Pulled;
use crate::components::AudioBus;

const MOST_VOICES: usize = 1024;
const GLIDE: Duration = Duration::from_millis(40);
/// The mean seconds that a sound takes round one of Freeverb's comb filters.
const COMB: f64 = 0.031;
/// The hertz at which the low-pass and the high-pass filter rest while they are off.
const OPEN: [f32; 2] = [20_000.0, 10.0];
/// kira's resonance for a Butterworth filter.
const FLAT: f64 = (2.0 - std::f64::consts::SQRT_2) / 1.9;

pub(super) struct Bus {
    pub(super) track: TrackHandle,
    filters: [FilterHandle; 2],
    reverb: ReverbHandle,
    /// Its volume includes the master's.
    settings: AudioBus,
    /// The seconds since it last had a voice.
    idle: f32,
}

impl Bus {
    /// None past the limit of buses.
    pub(super) fn new(manager: &mut AudioManager<Pulled>, settings: Option<&AudioBus>, master: f32) -> Option<Self> {
        let settings = under_master(settings, master);
        let mut track =
            TrackBuilder::new().sound_capacity(MOST_VOICES).sub_track_capacity(1).volume(decibels(settings.volume));
        let filters = [(FilterMode::LowPass, 0), (FilterMode::HighPass, 1)].map(|(mode, index)| {
            let (cutoff, mix) = filter(&settings, index);
            track.add_effect(FilterBuilder::new().mode(mode).cutoff(cutoff).resonance(FLAT).mix(mix))
        });
        let reverb = track.add_effect(
            ReverbBuilder::new().feedback(feedback(&settings)).damping(0.25).mix(Mix(settings.reverb.min(1.0))),
        );
        Some(Self { track: manager.add_sub_track(track).ok()?, filters, reverb, settings, idle: 0.0 })
    }

    /// False once it has fallen silent.
    pub(super) fn follow(&mut self, settings: Option<&AudioBus>, master: f32, seconds: f32) -> bool {
        let settings = under_master(settings, master);
        if settings != self.settings {
            let glide = Tween { duration: GLIDE, easing: Easing::InOutPowi(2), ..Tween::default() };
            self.track.set_volume(decibels(settings.volume), glide);
            for (index, handle) in self.filters.iter_mut().enumerate() {
                let (cutoff, mix) = filter(&settings, index);
                handle.set_cutoff(cutoff, glide);
                handle.set_mix(mix, glide);
            }
            self.reverb.set_feedback(feedback(&settings), glide);
            self.reverb.set_mix(Mix(settings.reverb.min(1.0)), glide);
            self.settings = settings;
        }
        self.idle = if self.track.num_sounds() > 0 { 0.0 } else { self.idle + seconds };
        self.idle < 1.0 + 2.0 * self.settings.reverb_time
    }
}

fn under_master(settings: Option<&AudioBus>, master: f32) -> AudioBus {
    let settings = settings.cloned().unwrap_or_default();
    AudioBus { volume: settings.volume * master, ..settings }
}

fn filter(settings: &AudioBus, index: usize) -> (f64, Mix) {
    let cutoff = [settings.low_pass, settings.high_pass][index];
    (cutoff.unwrap_or(OPEN[index]).clamp(OPEN[1], OPEN[0]).into(), if cutoff.is_some() { Mix::WET } else { Mix::DRY })
}

fn feedback(settings: &AudioBus) -> f64 {
    0.001f64.powf(COMB / f64::from(settings.reverb_time.clamp(0.01, 60.0)))
}
