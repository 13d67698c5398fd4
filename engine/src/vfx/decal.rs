//! Decals.

use serde::{Deserialize, Serialize};

use crate::asset::Handle;
use crate::base::defaults;
use crate::ecs::{Scene, register_plugin};
use crate::graphics::Material;
use crate::reflect::Trust;

/// Paints the surfaces in a box: a metre each way around its entity, scaled by the transform. It projects down -Z, with
/// its maps upright, onto the meshes that share a layer with it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Decal {
    /// Its base colour, metalness, roughness and emission, with their maps and the normal map. Its alpha says how far
    /// it covers, whatever the alpha mode. It shows once its textures have loaded.
    pub material: Handle<Material>,
    /// Multiplies that alpha.
    #[serde(default = "defaults::one")]
    pub opacity: f32,
    /// How far it changes the base colour and emission. 1 by default, like the next two.
    #[serde(default = "defaults::one")]
    pub color: f32,
    /// How far it changes the normal.
    #[serde(default = "defaults::one")]
    pub normal: f32,
    /// How far it changes roughness and metalness.
    #[serde(default = "defaults::one")]
    #[doc(alias = "roughness and metallic strength")]
    pub finish: f32,
    /// Higher ones lie on top. Equals keep their order for as long as they live.
    #[serde(default)]
    pub priority: i8,
    /// It fades out between these angles of the surface to its face, in radians: by default 60° and 80°.
    #[serde(default = "steep")]
    pub angles: [f32; 2],
    /// It fades out between these values of [`Time::elapsed`](crate::Time::elapsed). The entity stays.
    pub lifetime: Option<[f64; 2]>,
}

impl Decal {
    /// The most that a scene may have.
    pub const MAX_COUNT: usize = 1 << 23;

    /// Takes a material, or a handle to share one.
    pub fn new(material: impl Into<Handle<Material>>) -> Self {
        Self {
            material: material.into(),
            opacity: 1.0,
            color: 1.0,
            normal: 1.0,
            finish: 1.0,
            priority: 0,
            angles: steep(),
            lifetime: None,
        }
    }
}

fn steep() -> [f32; 2] {
    [60f32, 80.0].map(f32::to_radians)
}

crate::impl_with!(Decal);
crate::impl_bundle!(Decal);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Decal>("Decal", Trust::Plain);
    scene.feed.track_in_order::<Decal>("Decal");
}
