//! The sun sinks into the sea, and then the same light is the moon.

use scoria::prelude::*;
use serde::{Deserialize, Serialize};

use crate::noise::ramp;
use crate::round::{FULL_BEACON, Round};

#[derive(Serialize, Deserialize)]
pub(crate) struct Sun;

/// On a fire's light and its emitters: their intensity or rate while the beacon is whole.
#[derive(Serialize, Deserialize)]
pub(crate) struct Flame(pub(crate) f32);

/// As a share of the round, like the time that the title screen shows.
pub(crate) const SUNSET: f32 = 0.55;
const EVENING: f32 = 0.47;

pub(crate) fn sun(share: f32) -> (Transform, Light) {
    let (height, bearing, color, lux) = if share < SUNSET {
        let low = ramp(0.1, SUNSET, share);
        let color = vec3(1.0, 0.95, 0.86).lerp(vec3(1.0, 0.62, 0.45), low * low);
        (0.04 + 0.95 * (SUNSET - share), 1.1 - 1.5 * share, color, 4.0 * ramp(SUNSET + 0.01, SUNSET - 0.05, share))
    } else {
        (0.5 * share, -0.9, vec3(0.5, 0.66, 1.0), 0.15 + 0.55 * ramp(SUNSET, SUNSET + 0.1, share))
    };
    let place = Transform::from_translation(Vec3::Z.rotate_x(-height).rotate_y(bearing)).looking_at(Vec3::ZERO);
    (place, Light::sun(lux).with_color(color).with_shadows())
}

#[system]
pub(crate) fn turn(
    world: &mut SubWorld,
    rounds: &mut Query<&Round>,
    suns: &mut Query<(&Sun, &mut Light, &mut Transform)>,
    flames: &mut Query<(&Flame, Option<&mut Light>, Option<&mut Emitter>)>,
    #[resource] environment: &mut Environment,
    #[resource] time: &Time,
) {
    let (share, beacon) = rounds.iter(world).next().map_or((EVENING, FULL_BEACON), |it| (it.share(), it.beacon));
    // In small jumps, between which the sky and the shadows are not drawn again.
    let share = (share * 1500.0).floor() / 1500.0;
    let (place, light @ Light { color, intensity: lux, .. }) = sun(share);
    suns.for_each_mut(world, |it| (*it.1, *it.2) = (light, place));
    let night = ramp(SUNSET - 0.2, SUNSET, share);
    environment.ambient = vec3(0.06, 0.075, 0.14) * night;
    environment.fog =
        Some(Fog::new(color * vec3(0.13, 0.15, 0.19) * lux.max(0.12), 0.0006 + 0.002 * night).with_height(0.0, 0.02));
    let flicker = 1.0 + 0.07 * ((time.elapsed * 18.6).sin() * (time.elapsed * 7.8).cos()) as f32;
    let strength = (beacon as f32 / FULL_BEACON as f32).sqrt();
    flames.for_each_mut(world, |(&Flame(full), light, emitter)| {
        light.into_iter().for_each(|it| it.intensity = full * strength * flicker);
        emitter.into_iter().for_each(|it| it.rate = full * strength);
    });
}
