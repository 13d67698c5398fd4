//! Lights on the GPU. See `shaders/light/records.glsl`.

use bytemuck::Zeroable;
use glam::{Affine3A, Vec2, Vec3};
use scoria_engine::{Layers, Light, LightKind};

use crate::render::shaders;

/// Stands for no range. Its square is still finite, and far beyond any distance that a frame can hold.
const UNBOUNDED: f32 = 1e18;

/// A hidden light, or one whose numbers are not finite, gets a record that gives no light.
pub(super) fn record(shown: Option<(&Light, &Affine3A, Layers)>) -> shaders::Light {
    let Some((light, placed, layers)) = shown else { return shaders::Light::zeroed() };
    let direction = -Vec3::from(placed.z_axis).normalize_or(Vec3::Z);
    let mut record = shaders::Light {
        position: placed.translation.into(),
        w: 1.0,
        intensity: light.color * light.intensity,
        range: light.range.clamp(0.0, UNBOUNDED),
        direction,
        cone: Vec2::Y,
        layers: layers.0,
    };
    match light.kind {
        LightKind::Sun => (record.position, record.w, record.range) = (-direction, 0.0, UNBOUNDED),
        LightKind::Spot { inner, outer } => {
            // The least width of the fade is the one in the extension's own example.
            let fade = inner.cos() - outer.cos();
            record.cone = Vec2::new(1.0, -outer.cos()) / fade.clamp(0.001, 2.0);
        }
        _ => {}
    }
    let usable = placed.is_finite() && record.intensity.is_finite() && record.cone.is_finite() && record.range > 0.0;
    if usable && record.intensity != Vec3::ZERO { record } else { shaders::Light::zeroed() }
}
