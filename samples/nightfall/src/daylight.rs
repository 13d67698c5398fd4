//! The sun sinks into the sea, and then the same light is the moon.

use scoria::prelude::*;

use crate::art::Flame;
use crate::noise::ramp;
use crate::round::{FULL_BEACON, Round};

pub(crate) struct Sun;

/// As a share of the round.
const SUNSET: f32 = 0.55;

#[system]
pub(crate) fn turn(
    world: &mut SubWorld,
    rounds: &mut Query<&Round>,
    suns: &mut Query<(&Sun, &mut Light, &mut Transform)>,
    flames: &mut Query<(&Flame, Option<&mut Light>, Option<&mut Emitter>)>,
    #[resource] environment: &mut Environment,
) {
    let Some(&round) = rounds.iter(world).next() else { return };
    // In small jumps, between which the sky and the shadows are not drawn again.
    let share = (round.share() * 1500.0).floor() / 1500.0;
    let (height, bearing, color, lux) = if share < SUNSET {
        let low = ramp(0.1, SUNSET, share);
        let color = vec3(1.0, 0.95, 0.86).lerp(vec3(1.0, 0.62, 0.45), low * low);
        (0.04 + 0.95 * (SUNSET - share), 1.1 - 1.5 * share, color, 4.0 * ramp(SUNSET + 0.01, SUNSET - 0.05, share))
    } else {
        (0.5 * share, -0.9, vec3(0.5, 0.66, 1.0), 0.15 + 0.55 * ramp(SUNSET, SUNSET + 0.1, share))
    };
    suns.for_each_mut(world, |(_, light, transform)| {
        (light.color, light.intensity) = (color, lux);
        *transform = Transform::from_translation(Vec3::Z.rotate_x(-height).rotate_y(bearing)).looking_at(Vec3::ZERO);
    });
    let night = ramp(SUNSET - 0.2, SUNSET, share);
    environment.ambient = vec3(0.06, 0.075, 0.14) * night;
    environment.fog =
        Some(Fog::new(color * vec3(0.13, 0.15, 0.19) * lux.max(0.12), 0.0006 + 0.002 * night).with_height(0.0, 0.02));
    let flicker = 1.0 + 0.07 * (round.step as f32 * 0.31).sin() * (round.step as f32 * 0.13).cos();
    let strength = (round.beacon as f32 / FULL_BEACON as f32).sqrt();
    flames.for_each_mut(world, |(&Flame(full), light, emitter)| {
        light.into_iter().for_each(|it| it.intensity = full * strength * flicker);
        emitter.into_iter().for_each(|it| it.rate = full * strength);
    });
}
