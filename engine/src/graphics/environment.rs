//! What surrounds the world.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::atmosphere::Atmosphere;
use super::texture::Texture;
use crate::asset::Handle;
use crate::ecs::Scene;

/// The light and the view from afar. A resource of the [`Scene`](crate::Scene).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Environment {
    /// Lights the scene, and is reflected in it.
    pub sky: Sky,
    /// Multiplies the sky's radiance. 1 by default.
    pub intensity: f32,
    /// Linear radiance that arrives alike from every direction, besides the sky's. None by default.
    pub ambient: Vec3,
    /// What shows where nothing is drawn.
    pub background: Background,
    /// None by default.
    pub fog: Option<Fog>,
}

impl Default for Environment {
    fn default() -> Self {
        Self { sky: Sky::None, intensity: 1.0, ambient: Vec3::ZERO, background: Background::Sky, fog: None }
    }
}

/// Light from infinitely far away.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Sky {
    /// Black.
    None,
    /// Soft boxes in a grey room, bright enough for an exposure of 1.
    Studio,
    /// Clear air, lit by the scene's brightest sun and following it.
    Daylight,
    /// A cube, or else an equirectangular image: u = 0.5 + atan2(z, x) / 2π, with +Y at the top.
    #[doc(alias("skybox", "environment map", "IBL", "HDRI"))]
    Image(Handle<Texture>),
    /// A physical sky from noon to night, with aerial perspective.
    Atmosphere(Atmosphere),
}

/// What shows where nothing is drawn.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Background {
    /// The [`Sky`].
    Sky,
    /// A linear colour, which is tone mapped but does not depend on exposure.
    Color(Vec3),
    /// Alpha is zero in captured pictures. A window shows black.
    Transparent,
}

/// Hides what is far, and lies thicker lower down.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fog {
    /// Its own linear radiance, which needs no light.
    pub color: Vec3,
    /// At `height`, light falls by a factor of e for each `1 / density` metres.
    pub density: f32,
    /// In the world.
    #[serde(default)]
    pub height: f32,
    /// The density falls by a factor of e for each `1 / falloff` metres upwards. At zero it is the same everywhere.
    #[serde(default)]
    pub falloff: f32,
    /// The metres from the camera that are clear.
    #[serde(default)]
    pub start: f32,
    /// The share of the light it stops that it scatters. Unless that is zero, as by default, it is volumetric: every light and
    /// shadow shows in it.
    #[serde(default)]
    #[doc(alias("volumetric fog", "god rays", "light shafts"))]
    pub albedo: Vec3,
    /// How much of that goes on forwards, from -0.9 to 0.9: Henyey and Greenstein's g. At 0 it scatters evenly.
    #[serde(default)]
    pub anisotropy: f32,
}

impl Fog {
    /// The same everywhere.
    pub fn new(color: impl Into<Vec3>, density: f32) -> Self {
        Self {
            color: color.into(),
            density,
            height: 0.0,
            falloff: 0.0,
            start: 0.0,
            albedo: Vec3::ZERO,
            anisotropy: 0.0,
        }
    }

    /// White, lit by the scene's lights and sky, and brighter towards them.
    pub fn volumetric(density: f32) -> Self {
        Self { albedo: Vec3::ONE, anisotropy: 0.5, ..Self::new(Vec3::ZERO, density) }
    }

    /// Thinning upwards.
    pub fn with_height(self, height: f32, falloff: f32) -> Self {
        Self { height, falloff, ..self }
    }
}

crate::impl_with!(Environment Fog);

impl Scene {
    /// The sky, the ambient light and the background.
    pub fn environment(&mut self) -> impl std::ops::DerefMut<Target = Environment> {
        self.resources.get_mut_or_default::<Environment>()
    }
}
