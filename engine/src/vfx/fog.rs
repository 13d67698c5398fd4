//! Local volumes of fog.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::ecs::{Scene, register_plugin};
use crate::reflect::Trust;

/// Volumetric fog in a box: a metre each way around its entity, scaled by the transform. It adds to the [`Fog`](crate::Fog) of
/// the environment and to other volumes, and shows to the cameras that share a layer with it.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let mut scene = Scene::new();
/// scene.spawn((Transform::at(0.0, 0.5, 0.0).with_scale(vec3(20.0, 2.0, 20.0)), FogVolume::ellipsoid(0.4)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("volumetric fog", "mist", "god rays", "light shafts"))]
pub struct FogVolume {
    /// Light falls by a factor of e for each `1 / density` metres.
    pub density: f32,
    /// The share of that light which is scattered. White by default.
    pub albedo: Vec3,
    /// See [`Fog::anisotropy`](crate::Fog::anisotropy).
    pub anisotropy: f32,
    /// The share of the way from its surface to its middle over which it thickens. 0.5 by default; 0 gives it a hard edge.
    pub fade: f32,
    /// Whether it fills only the ellipsoid in its box.
    pub is_round: bool,
}

impl Default for FogVolume {
    fn default() -> Self {
        Self::cuboid(0.1)
    }
}

impl FogVolume {
    /// One that fills its box.
    pub fn cuboid(density: f32) -> Self {
        Self { density, albedo: Vec3::ONE, anisotropy: 0.0, fade: 0.5, is_round: false }
    }

    /// A round one.
    pub fn ellipsoid(density: f32) -> Self {
        Self { is_round: true, ..Self::cuboid(density) }
    }
}

crate::impl_with!(FogVolume);
crate::impl_bundle!(FogVolume);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene
        .registry()
        .add_own::<FogVolume>("FogVolume", Trust::Plain)
        .describe("density", 0.0..=f64::INFINITY, "1/m")
        .describe("anisotropy", -0.9..=0.9, "")
        .describe("fade", 0.0..=1.0, "");
    scene.feed.track_in_order::<FogVolume>("FogVolume");
}
