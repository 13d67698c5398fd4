//! The mix, captured to a file and compared with closed forms.

mod device;
mod files;
mod mixing;

use std::f32::consts::TAU;

use glam::{Vec3, vec3};
use scoria_audio::*;
use scoria_engine::legion::Entity;
use scoria_engine::*;

const RATE: f32 = 48_000.0;

struct Studio {
    scene: Scene,
    folder: tempfile::TempDir,
}

impl Studio {
    fn new() -> Self {
        let mut this = Self { scene: Scene::new(), folder: tempfile::tempdir().unwrap() };
        this.scene.add_plugin(plugin);
        let path = this.folder.path().join("mix.wav");
        this.audio().capture(path).unwrap();
        this
    }

    fn audio(&mut self) -> impl std::ops::DerefMut<Target = Audio> {
        self.scene.resources.get_mut::<Audio>().unwrap()
    }

    fn source(&mut self, entity: Entity) -> &mut AudioSource {
        self.scene.get_mut(entity).unwrap()
    }

    fn run(&mut self, frames: usize) {
        for _ in 0..frames {
            self.scene.time().advance(1.0 / 60.0);
            self.scene.end_frame();
        }
    }

    /// The left and the right channel.
    fn finish(&mut self) -> [Vec<f32>; 2] {
        self.audio().stop_capture().unwrap();
        let samples: Vec<f32> = hound::WavReader::open(self.folder.path().join("mix.wav"))
            .unwrap()
            .samples()
            .map(|it| it.unwrap())
            .collect();
        [0, 1].map(|side| samples.iter().skip(side).step_by(2).copied().collect())
    }
}

fn tone(hertz: f32, seconds: f32) -> Handle<Sound> {
    Handle::new(Sound::from_fn(seconds, |time| 0.25 * (TAU * (hertz * time).fract()).sin()).unwrap())
}

fn flat(source: AudioSource) -> AudioSource {
    source.with(|it| it.is_spatial = false)
}

fn between(samples: &[f32], from: f32, to: f32) -> &[f32] {
    &samples[(from * RATE) as usize..(to * RATE) as usize]
}

/// That of one frequency, as a share of a tone's, through a Hann window.
fn amplitude(samples: &[f32], hertz: f32) -> f32 {
    let term = |(index, sample): (usize, &f32)| {
        let window = 1.0 - (TAU * index as f32 / samples.len() as f32).cos();
        glam::Vec2::from_angle(TAU * (f64::from(hertz) * index as f64 / f64::from(RATE)).fract() as f32)
            * *sample
            * window
    };
    samples.iter().enumerate().map(term).sum::<glam::Vec2>().length() * 8.0 / samples.len() as f32
}

fn pitch(samples: &[f32]) -> f32 {
    let rises = samples.windows(2).enumerate().filter(|it| it.1[0] < 0.0 && it.1[1] >= 0.0);
    let times: Vec<f32> = rises.map(|(index, it)| index as f32 + it[0] / (it[0] - it[1])).collect();
    RATE * (times.len() - 1) as f32 / (times[times.len() - 1] - times[0])
}

fn peak(samples: &[f32]) -> f32 {
    samples.iter().fold(0.0, |most, it| it.abs().max(most))
}

#[track_caller]
fn assert_near(value: f32, expected: f32, tolerance: f32) {
    assert!((value - expected).abs() <= tolerance, "{value} is not within {tolerance} of {expected}");
}
