//! Camera shake.

use glam::{DVec3, Quat};
use scoria_engine::legion::IntoQuery;
use scoria_engine::{Camera, Scene};
use serde::{Deserialize, Serialize};

/// Sways the camera on its entity by the square of its `trauma`, which wears off (Eiserloh, 2016).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Shake {
    /// From 0 to 1. Add to it at a blow.
    pub trauma: f32,
    /// How much wears off in a second. 1 by default.
    pub recovery: f32,
    /// The greatest turn about each axis, in radians. 0.06 by default.
    pub angle: f32,
    /// In hertz. 9 by default.
    pub frequency: f32,
}

impl Default for Shake {
    fn default() -> Self {
        Self { trauma: 0.0, recovery: 1.0, angle: 0.06, frequency: 9.0 }
    }
}

pub(super) fn steer(scene: &mut Scene) {
    let time = *scene.time();
    for (shake, camera) in <(&mut Shake, &mut Camera)>::query().iter_mut(&mut scene.world) {
        shake.trauma = (shake.trauma.min(1.0) - shake.recovery * time.delta).max(0.0);
        // Waves whose periods have no common multiple.
        let phase = DVec3::new(1.0, 0.83, 1.19) * time.elapsed * f64::from(shake.frequency) * std::f64::consts::TAU;
        let wave = 0.6 * phase.sin() + 0.4 * (phase * 0.618).sin();
        camera.sway = Quat::from_scaled_axis(wave.as_vec3() * shake.angle * shake.trauma * shake.trauma);
    }
}
