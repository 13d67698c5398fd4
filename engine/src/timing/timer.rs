//! Counting down.

use serde::{Deserialize, Serialize};

use crate::ecs::{Scene, Time, register_plugin};
use crate::reflect::Trust;

/// Counts the seconds that a game [ticks](Self::tick) it by. Keep it in a component, in a system's state, or as a component.
///
/// ```
/// # use scoria_engine::*;
/// let (mut time, mut gun) = (Time::default(), Timer::repeating(0.1));
/// time.advance(0.25);
/// assert_eq!(gun.tick(&time), 2);
/// assert!((gun.share() - 0.5).abs() < 1e-5);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias("cooldown", "countdown"))]
pub struct Timer {
    /// How long it runs.
    pub seconds: f64,
    /// Whether it starts over, with what was left of the step.
    #[serde(default)]
    pub repeats: bool,
    /// The seconds since it started.
    #[serde(default)]
    pub elapsed: f64,
    #[serde(default)]
    is_finished: bool,
}

impl Timer {
    /// One that ends.
    pub fn once(seconds: f64) -> Self {
        Self { seconds, repeats: false, elapsed: 0.0, is_finished: false }
    }

    /// One that starts over.
    pub fn repeating(seconds: f64) -> Self {
        Self { repeats: true, ..Self::once(seconds) }
    }

    /// Moves it on by the step, unless the game is paused, and says how often it ran out.
    pub fn tick(&mut self, time: &Time) -> u32 {
        if time.paused || self.is_finished {
            return 0;
        }
        self.elapsed += f64::from(time.delta);
        // The slack lets sixty steps of a sixtieth make a second.
        let laps = if self.seconds > 0.0 { (self.elapsed / self.seconds + 1e-6).floor() } else { 1.0 };
        if self.repeats {
            self.elapsed = if self.seconds > 0.0 { self.elapsed - laps * self.seconds } else { 0.0 };
            return laps as u32;
        }
        self.is_finished = laps >= 1.0;
        self.is_finished.into()
    }

    /// Whether it has run out for good.
    pub fn is_finished(&self) -> bool {
        self.is_finished
    }

    /// How much of its time has passed, from 0 to 1.
    pub fn share(&self) -> f32 {
        if self.is_finished || self.seconds <= 0.0 { 1.0 } else { (self.elapsed / self.seconds).clamp(0.0, 1.0) as f32 }
    }

    /// Starts it again.
    pub fn restart(&mut self) {
        (self.elapsed, self.is_finished) = (0.0, false);
    }
}

crate::impl_with!(Timer);
crate::impl_bundle!(Timer);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Timer>("scoria.Timer", Trust::Plain).describe("seconds", 0.0..=f64::INFINITY, "s");
}
