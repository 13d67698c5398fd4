//! Colouring and fading instances, with no new material.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use crate::ecs::{Scene, Scope, UpdatePhase, register_plugin};
use crate::reflect::Trust;

/// Colours and fades all that its entity and its descendants draw. Nested ones multiply.
///
/// What fades does so as one piece: only its nearest surface shows, and not its insides. Its shadow fades with it.
///
/// ```
/// # use {glam::*, scoria_engine::*};
/// let mut scene = Scene::new();
/// let ghost = scene.spawn((MeshInstance::new(Mesh::sphere(1.0), Material::default()), Tint::new([0.6, 0.8, 1.0])));
/// scene.get_mut::<Tint>(ghost).unwrap().opacity = 0.4;
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("fade", "modulate", "transparency"))]
pub struct Tint {
    /// Linear RGB, which multiplies base colours and emission.
    pub color: Vec3,
    /// From 0, for unseen, to 1.
    pub opacity: f32,
}

impl Default for Tint {
    fn default() -> Self {
        Self::new(Vec3::ONE)
    }
}

impl Tint {
    /// Of this colour, and opaque.
    pub fn new(color: impl Into<Vec3>) -> Self {
        Self { color: color.into(), opacity: 1.0 }
    }

    /// White, with this opacity.
    pub fn faded(opacity: f32) -> Self {
        Self { color: Vec3::ONE, opacity }
    }
}

crate::impl_with!(Tint);
crate::impl_bundle!(Tint);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Tint>("Tint", Trust::Validated).describe("opacity", 0.0..=1.0, "");
    scene.feed.track::<Tint>();
    scene.add_update_step(UpdatePhase::Compare, |Scene { world, feed, hierarchy, .. }| {
        feed.preview::<Tint>(world, |node, value, _| hierarchy.set_scope(node, Scope::Tint, value.is_some()));
    });
}
