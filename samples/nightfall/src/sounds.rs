//! What things sound like. A game with artists would load all this from files.

use std::f32::consts::TAU;

use scoria::prelude::*;

use crate::daylight::SUNSET;
use crate::noise::noise;
use crate::round::Round;

pub(crate) struct Sounds {
    pub(crate) fire: AudioSource,
    pub(crate) whirl: AudioSource,
    pub(crate) bolt: AudioSource,
    pub(crate) blast: AudioSource,
    pub(crate) fall: AudioSource,
    pub(crate) knock: AudioSource,
    /// By day and by night.
    tunes: [Handle<Sound>; 2],
}

/// Noise around a pitch.
fn hiss(time: f32, hertz: f32) -> f32 {
    noise(vec2(time * hertz, 0.37), 1 << 20)
}

fn tone(time: f32, hertz: f32) -> f32 {
    (TAU * hertz * time).sin()
}

/// Eight plucked notes that ring on, so many semitones above 220 Hz.
fn tune(notes: [i8; 8], beat: f32) -> scoria::Result<Handle<Sound>> {
    let pluck = |time: f32, (place, note): (u8, i8)| {
        let (age, hertz) = ((time - f32::from(place) * beat).rem_euclid(8.0 * beat), (f32::from(note) / 12.0).exp2());
        let string = tone(age, 220.0 * hertz) + 0.4 * (-6.0 * age).exp() * tone(age, 440.0 * hertz);
        0.05 * (age * 300.0).min(1.0) * (-age / beat).exp() * string
    };
    Ok(Sound::from_fn(8.0 * beat, |time| (0..).zip(notes).map(|it| pluck(time, it)).sum())?.into())
}

impl Sounds {
    pub(crate) fn new() -> scoria::Result<Self> {
        let once = |seconds: f32, wave: fn(f32) -> f32| -> scoria::Result<AudioSource> {
            let sound = Sound::from_fn(seconds, |time| wave(time) * (1.0 - time / seconds).powi(3))?;
            Ok(AudioSource::once(sound).with(|it| (it.near, it.range) = (7.0, 60.0)))
        };
        let crackle = |time: f32| 0.2 * hiss(time, 300.0) + (hiss(time, 47.0) - 0.25).max(0.0) * hiss(time, 4000.0);
        Ok(Self {
            fire: AudioSource::looping(Sound::from_fn(3.0, crackle)?).with(|it| it.near = 3.0),
            whirl: once(0.5, |time| hiss(time + 3.0 * time * time, 700.0) * (8.0 * time).min(1.0))?,
            bolt: once(0.3, |time| 0.15 * tone(time - 1.4 * time * time, 1100.0))?,
            blast: once(0.9, |time| 0.7 * hiss(time, 170.0) + 0.3 * hiss(time, 900.0) * (-9.0 * time).exp())?,
            fall: once(0.35, |time| 0.08 * tone(time - time * time, 150.0) + 0.15 * hiss(time, 500.0))?,
            knock: once(0.12, |time| 0.2 * tone(time, 190.0) + 0.1 * tone(time, 430.0) + 0.1 * hiss(time, 1500.0))?,
            tunes: [tune([3, 7, 10, 15, 5, 10, 7, -2], 0.75)?, tune([-12, 0, 3, 0, -11, 0, 6, 3], 0.375)?],
        })
    }

    pub(crate) fn music(&self) -> AudioSource {
        AudioSource::music(&self.tunes[0]).with(|it| it.plays_in_pause = true)
    }
}

/// One whose entity goes when it ends.
pub(crate) fn play(commands: &mut CommandBuffer, sound: &AudioSource, at: Vec3) {
    let pitch = 0.9 + 0.2 * (at.x * 37.0).rem_euclid(1.0);
    commands.push((Transform::from_translation(at), sound.clone().with(|it| it.speed = pitch)));
}

#[system]
pub(crate) fn choose_music(
    world: &mut SubWorld,
    rounds: &mut Query<&Round>,
    sources: &mut Query<&mut AudioSource>,
    #[resource] sounds: &Sounds,
) {
    let is_night = rounds.iter(world).any(|it| it.share() > SUNSET && it.outcome.is_none());
    for music in sources.iter_mut(world).filter(|it| it.bus == "music") {
        music.sound = sounds.tunes[usize::from(is_night)].clone();
    }
}
