//! Lakes and seas.

use std::f64::consts::TAU;

use glam::{Vec2, Vec3};
use serde::{Deserialize, Serialize};

use crate::ecs::{Scene, register_plugin};
use crate::reflect::Trust;

const GRAVITY: f64 = 9.81;
/// The mean of exp(sin x - 1).
const MEAN_CREST: f32 = 0.465_76;

/// The radians by which a crest is bent: by its own cross wave, and by that of the train before.
const BEND: f32 = 1.7;

/// A level sheet of water, with its middle at its entity. It needs no shape: the ground around it makes the shore.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Water {
    /// Its metres along the entity's X and Z. By default 100 km each, which reaches the horizon.
    pub size: Vec2,
    /// The linear colour of the light that deep water scatters back.
    pub color: Vec3,
    /// Red, green and blue each fall by a factor of e for each `1 / absorption` metres through it.
    pub absorption: Vec3,
    /// About the metres from a high crest to a trough. 0.4 by default.
    pub wave_height: f32,
    /// The metres between the crests of the longest wave. 14 by default.
    pub wave_length: f32,
    /// Where the waves run, in radians from the world's +X towards +Z.
    pub heading: f32,
    /// The depth in metres up to which there is foam. 0.5 by default.
    pub foam: f32,
    /// Of its surface, before ripples too small to see add theirs. 0.06 by default.
    pub roughness: f32,
}

/// One train of waves. A much longer one across it bends its crests, and gathers them into groups.
pub struct Wave {
    /// The radians that the angle of each gains in a metre along the world's X and Z.
    pub numbers: [Vec2; 2],
    /// Those angles, at the place that was asked for.
    pub angles: [f32; 2],
    /// In metres.
    pub amplitude: f32,
}

impl Default for Water {
    fn default() -> Self {
        Self {
            size: Vec2::splat(1e5),
            color: Vec3::new(0.004, 0.035, 0.06),
            absorption: Vec3::new(0.4, 0.085, 0.07),
            wave_height: 0.4,
            wave_length: 14.0,
            heading: 0.0,
            foam: 0.5,
            roughness: 0.06,
        }
    }
}

impl Water {
    /// How many of the waves shape the surface. The rest only tilt its normal.
    #[doc(hidden)]
    pub const SWELLS: usize = 6;

    /// Calmer and greener than the default, which is a sea.
    pub fn lake(size: Vec2) -> Self {
        let (color, absorption) = (Vec3::new(0.01, 0.03, 0.022), Vec3::new(0.6, 0.3, 0.45));
        Self { size, color, absorption, wave_height: 0.03, wave_length: 3.0, foam: 0.05, ..Self::default() }
    }

    /// How far the surface is above its entity at the world's (x, z), when [`Time::elapsed`](crate::Time::elapsed) is
    /// `time`.
    pub fn height(&self, at: Vec2, time: f64) -> f32 {
        let heights = self.waves(at, time).take(Self::SWELLS).scan(
            0.0,
            |earlier, Wave { angles: [angle, across], amplitude, .. }| {
                let bend = across.sin() + std::mem::replace(earlier, across.sin());
                Some(amplitude * (0.7 + 0.3 * across.cos()) * (((angle + BEND * bend).sin() - 1.0).exp() - MEAN_CREST))
            },
        );
        heights.sum()
    }

    /// The longest first, without end. Each runs at the speed that deep water gives it.
    #[doc(hidden)]
    pub fn waves(&self, at: Vec2, time: f64) -> impl Iterator<Item = Wave> + use<> {
        let tame = |value: f32| if value.is_finite() { value } else { 0.0 };
        let (height, length, heading) =
            (tame(self.wave_height).abs(), tame(self.wave_length).max(0.01), tame(self.heading));
        (0..).map(move |index: i32| {
            // Shorter waves stray further from the heading, and the golden ratio keeps any two from lining up.
            let stray = ((index as f32 * 0.618_034 + 0.5).fract() - 0.5) * (1.8 + 0.15 * index as f32);
            let number = Vec2::from_angle(heading + stray) * (TAU as f32 / (length * 0.77f32.powi(index)));
            let speed = (GRAVITY * f64::from(number.length())).sqrt();
            let numbers = [number, number.rotate(Vec2::new(0.06, if index % 2 == 0 { 0.15 } else { -0.19 }))];
            let angle = |number: Vec2, speed: f64| {
                number.as_dvec2().dot(at.as_dvec2()) - speed * time + f64::from(index * index)
            };
            let angles = [angle(number, speed), angle(numbers[1], 0.03 * speed)].map(|it| it.rem_euclid(TAU) as f32);
            Wave { numbers, angles, amplitude: 0.5 * height * 0.76f32.powi(index) }
        })
    }
}

crate::impl_with!(Water);
crate::impl_bundle!(Water);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Water>("Water", Trust::Validated);
    scene.feed.track_in_order::<Water>("Water");
}
