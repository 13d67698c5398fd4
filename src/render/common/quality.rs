//! Presets of quality.

use scoria_engine::Effects;
use scoria_vk::AdapterInfo;

use super::settings::RenderSettings;

/// A preset for [`RenderSettings::quality`], which may change from frame to frame.
///
/// It turns effects on for the cameras that draw to the screen, and scales the settings. What a camera's own
/// [`Effects`] ask for stays on, and no component is changed, so none of it is saved with a scene.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
#[doc(alias("preset", "scalability", "graphics settings"))]
pub enum Quality {
    /// High on a discrete GPU, and low on any other device
    Auto,
    /// For an integrated GPU: TAA from three quarters of the width, and coarser shadows, meshes and fog
    Low,
    /// TAA, ambient occlusion and bloom
    Medium,
    /// TAA, bloom, reflections, and live GI unless the scene has baked light
    High,
    /// As high, with finer shadows, meshes and fog, and twice the rays
    Ultra,
}

impl Quality {
    /// What `Auto` stands for on a device. Any other stays as it is.
    pub fn on(self, device: &AdapterInfo) -> Self {
        match self {
            Self::Auto if device.kind == "discrete GPU" => Self::High,
            Self::Auto => Self::Low,
            other => other,
        }
    }

    pub(crate) fn add_to(self, effects: &mut Effects, has_bakes: bool) {
        let or = |own: f32, preset: f32| if own > 0.0 { own } else { preset };
        if self == Self::Low {
            return effects.render_scale = effects.render_scale.min(0.75);
        }
        effects.reflections |= self != Self::Medium;
        effects.live_gi |= self != Self::Medium && !has_bakes;
        effects.bloom = or(effects.bloom, 0.03);
        effects.occlusion_radius = or(effects.occlusion_radius, if effects.live_gi { 0.0 } else { 0.5 });
    }
}

impl RenderSettings {
    /// As its preset leaves them on a device.
    pub(crate) fn scaled(&self, device: &AdapterInfo) -> Self {
        let quality = self.quality.map(|it| it.on(device));
        let [detail, fog, rays] = match quality {
            Some(Quality::Low) => [0.5, 0.5, 0.5],
            Some(Quality::Medium) => [1.0, 0.75, 1.0],
            Some(Quality::Ultra) => [2.0, 1.5, 2.0],
            _ => [1.0; 3],
        };
        let times = |value: u32, factor: f32| (value as f32 * factor) as u32;
        Self {
            quality,
            shadow_size: times(self.shadow_size, detail),
            lod_error: self.lod_error / detail,
            fog_rows: times(self.fog_rows, fog),
            gi_rays: times(self.gi_rays, rays),
            ..self.clone()
        }
    }
}
