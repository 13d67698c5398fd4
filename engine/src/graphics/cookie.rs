//! Cookies and IES profiles.

use serde::{Deserialize, Serialize};

use super::texture::Texture;
use crate::asset::Handle;
use crate::ecs::{Scene, register_plugin};
use crate::reflect::Trust;

/// A texture that multiplies the [`Light`](crate::Light) on its entity, and turns with it.
///
/// A spot projects a flat one upright, so that it just holds the cone. A sun repeats it. For any other light it is a
/// panorama, as a [sky](crate::Sky::Image) is. A cube, which is what an IES file loads as, lies around any light but a sun.
///
/// ```no_run
/// # use {glam::*, scoria_engine::*};
/// let mut scene = Scene::new();
/// let profile = scene.assets().texture("downlight.ies", Encoding::Linear);
/// scene.spawn((Transform::at(0.0, 3.0, 0.0).looking_at(Vec3::ZERO), Light::point(400.0), Cookie::new(profile)));
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias("gobo", "projector", "light function", "IES profile", "cloud shadows"))]
pub struct Cookie {
    /// Until it has loaded, the light shines as if it had none.
    pub texture: Handle<Texture>,
    /// For a sun: the metres after which it repeats, up to 100,000. Its middle lies at the entity. 100 by default.
    #[serde(default = "hundred")]
    pub size: f32,
}

impl Cookie {
    /// Takes a texture, or a handle to share one.
    pub fn new(texture: impl Into<Handle<Texture>>) -> Self {
        Self { texture: texture.into(), size: hundred() }
    }
}

fn hundred() -> f32 {
    100.0
}

crate::impl_with!(Cookie);
crate::impl_bundle!(Cookie);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Cookie>("Cookie", Trust::Plain).describe("size", 0.0..=1e5, "m");
    scene.feed.track::<Cookie>();
}
