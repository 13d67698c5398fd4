//! The air of a planet like Earth.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// A physical sky, lit by the scene's brightest sun. It also reddens and dims suns as they set, and veils what is far.
///
/// A sun's intensity is then that above the air.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("physical sky", "aerial perspective", "Rayleigh", "Mie", "time of day"))]
pub struct Atmosphere {
    /// How much dust and mist there is: 0 for none, 1 by default for a clear day, and up to 50.
    pub haze: f32,
    /// Of the world's origin above the sea, up to 20,000 metres. The sky is always seen from there.
    pub altitude: f32,
    /// The albedo of the planet, which shows below the horizon.
    pub ground: Vec3,
    /// The sky's own radiance for each lux of the sun, which is all that is left at night. The default is far brighter than a
    /// real night, so that it shows at the day's exposure.
    pub night: Vec3,
    /// Multiplies distances for aerial perspective, so that a small world can look large. 1 by default; 0 turns that off.
    pub distance_scale: f32,
}

/// What takes light out of a ray, for each kilometre: at sea level, and for ozone where it is thickest.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Extinction {
    pub rayleigh: Vec3,
    pub mie: f32,
    pub ozone: Vec3,
    /// The planet's radius, the scale heights of the first two, and the ozone layer's height and half its depth.
    pub kilometres: [f32; 5],
    pub altitude: f32,
}

impl Default for Atmosphere {
    fn default() -> Self {
        let night = Vec3::new(2e-4, 3.5e-4, 8e-4);
        Self { haze: 1.0, altitude: 0.0, ground: Vec3::splat(0.2), night, distance_scale: 1.0 }
    }
}

impl Atmosphere {
    /// The share of a sun's light that gets through, from this unit direction. It is zero once the sun has set.
    pub fn transmittance(&self, to_sun: Vec3) -> Vec3 {
        const STEPS: u32 = 64;
        const SUN_RADIUS: f32 = 0.0047;
        let Extinction { rayleigh, mie, ozone, kilometres: [planet, air, dust, layer, depth], altitude } =
            self.extinction();
        let radius = planet + altitude;
        let horizon = -(altitude * (radius + planet)).sqrt() / radius;
        let (cosine, seen) = (to_sun.y.max(horizon), ((to_sun.y - horizon) / (2.0 * SUN_RADIUS) + 0.5).clamp(0.0, 1.0));
        let length = ((planet + 100.0).powi(2) - radius * radius * (1.0 - cosine * cosine)).sqrt() - radius * cosine;
        let step = |index: u32| {
            let share = (index as f32 + 0.5) / STEPS as f32;
            let along = length * share * share;
            let height = altitude + along * (along + 2.0 * radius * cosine) / (2.0 * radius);
            let ozone = ozone * (1.0 - (height - layer).abs() / depth).max(0.0);
            (rayleigh * (-height / air).exp() + mie * (-height / dust).exp() + ozone)
                * (2.0 * share * length / STEPS as f32)
        };
        (-(0..STEPS).map(step).sum::<Vec3>()).exp() * seen
    }

    /// Bruneton's figures for Earth, 2017, with as much haze as a clear day has.
    #[doc(hidden)]
    pub fn extinction(&self) -> Extinction {
        let within = |value: f32, most: f32| if value > 0.0 { value.min(most) } else { 0.0 };
        Extinction {
            rayleigh: Vec3::new(5.802e-3, 13.558e-3, 33.1e-3),
            mie: 0.02 * within(self.haze, 50.0),
            ozone: Vec3::new(0.65e-3, 1.881e-3, 0.085e-3),
            kilometres: [6360.0, 8.0, 1.2, 25.0, 15.0],
            altitude: 1e-3 * within(self.altitude, 2e4),
        }
    }
}

crate::impl_with!(Atmosphere);
