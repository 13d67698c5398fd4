//! What is done to a camera's picture besides drawing it.

use serde::{Deserialize, Serialize};

use super::shader::ShaderInstance;
use super::texture::Texture;
use crate::asset::Handle;

/// For the [`Camera`](crate::Camera) on its entity. A camera without it has [`Effects::NONE`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias = "post-processing")]
pub struct Effects {
    /// Temporal by default.
    pub anti_aliasing: AntiAliasing,
    /// With temporal anti-aliasing, the share of the width and height that is drawn, from 0.25 to 1.
    pub render_scale: f32,
    /// How far ambient occlusion looks, in metres. At zero, as by default, it is off.
    #[doc(alias("SSAO", "GTAO"))]
    pub occlusion_radius: f32,
    /// Whether smooth surfaces reflect what is on screen, where that is found, in place of the sky.
    #[doc(alias = "SSR")]
    pub reflections: bool,
    /// Whether light bounces and walls hide the sky, with no bake. With `reflections`, those also show what is off screen.
    #[doc(alias("global illumination", "GI", "dynamic GI"))]
    pub live_gi: bool,
    /// If set, what is out of focus is blurred. An orthographic camera has none.
    pub depth_of_field: Option<DepthOfField>,
    /// The share of a frame's time for which the shutter is open, up to 1. A film camera's is 0.5. At zero, as by default, it is off.
    pub motion_blur: f32,
    /// The share of light that spreads. 0.05 is gentle.
    pub bloom: f32,
    /// If set, exposure follows the picture, taking about this many seconds. It multiplies the camera's own by 1/1,000
    /// to 1,000.
    pub auto_exposure: Option<f32>,
    /// What that brings the mean of the brighter half of the picture to. 0.3 by default.
    pub brightness: f32,
    /// A lookup table, applied after the tone map and indexed by sRGB codes: a `.cube` file, a 3D texture, or a strip of
    /// N squares of N×N in which red runs right, green down and blue from square to square.
    pub grading: Option<Handle<Texture>>,
    /// If set, the picture is path traced. It sharpens from frame to frame, and starts afresh when anything changes.
    pub tracing: Option<Tracing>,
    /// Whether the renderer's preset of quality leaves these as they are.
    pub ignores_quality: bool,
}

impl Default for Effects {
    fn default() -> Self {
        Self { anti_aliasing: AntiAliasing::Temporal, ..Self::NONE }
    }
}

impl Effects {
    /// All off.
    pub const NONE: Self = Self {
        anti_aliasing: AntiAliasing::None,
        render_scale: 1.0,
        occlusion_radius: 0.0,
        reflections: false,
        live_gi: false,
        depth_of_field: None,
        motion_blur: 0.0,
        bloom: 0.0,
        auto_exposure: None,
        brightness: 0.3,
        grading: None,
        tracing: None,
        ignores_quality: false,
    };
}

/// The lens of a full-frame camera, whose focal length follows from the field of view. Exposure does not depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias("DoF", "bokeh"))]
pub struct DepthOfField {
    /// In metres along the camera's axis.
    pub focus_distance: f32,
    /// The focal length over the aperture. A smaller one blurs more, and may be smaller than any real lens's.
    pub f_stop: f32,
}

impl DepthOfField {
    /// With both.
    pub fn new(focus_distance: f32, f_stop: f32) -> Self {
        Self { focus_distance, f_stop }
    }
}

/// How light is traced, for a picture or a bake.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Tracing {
    /// The paths for each pixel, texel or probe. Powers of two are best. 256 by default.
    pub samples: u32,
    /// On one device, the same seed gives the same result.
    pub seed: u32,
    /// Whether the noise that is left is smoothed. On by default.
    pub denoise: bool,
}

impl Default for Tracing {
    fn default() -> Self {
        Self::new(256)
    }
}

impl Tracing {
    /// With this many samples.
    pub fn new(samples: u32) -> Self {
        Self { samples, seed: 0, denoise: true }
    }
}

/// How edges are smoothed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum AntiAliasing {
    /// They are not.
    None,
    /// Frames are shifted by parts of a pixel and averaged. A still picture settles in 16.
    #[doc(alias = "TAA")]
    Temporal,
    /// Four samples a pixel, at the edges of opaque triangles.
    #[doc(alias = "MSAA")]
    Msaa4,
}

/// A user's shader that runs over the picture of every camera that shares a layer with its entity, or over a texture.
/// It needs the feature `shaders`. The manual's page on images says what the GLSL holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias("custom pass", "post-processing shader"))]
pub struct Pass {
    /// Its code and its values.
    pub shader: ShaderInstance,
    /// When it runs.
    pub stage: Stage,
    /// Within a stage, higher ones run later.
    #[serde(default)]
    pub order: i32,
}

impl Pass {
    /// With the order 0.
    pub fn new(stage: Stage, shader: ShaderInstance) -> Self {
        Self { shader, stage, order: 0 }
    }
}

/// A point of the frame.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias = "injection point")]
pub enum Stage {
    /// On a texture, whose contents so far are the colour: after the cameras that draw into textures, before the others.
    Texture(Handle<Texture>),
    /// Once opaque surfaces, water and the sky are shaded.
    Opaque,
    /// After glass, blended surfaces and anti-aliasing; before bloom and the tone map.
    Radiance,
    /// After the tone map and grading. Colours are still linear.
    Display,
}

crate::impl_with!(DepthOfField Effects Pass Tracing);
crate::impl_bundle!(Effects Pass);
