//! Lightmaps: light that was baked on surfaces.

mod apply;
mod charts;
mod instance;
mod seams;
mod unwrap;

pub use apply::apply_lightmaps;
use glam::UVec2;
pub use instance::InstanceLightmap;
use serde::{Deserialize, Serialize};

use crate::asset::Handle;
use crate::base::Packed;
use crate::graphics::{Conditions, Fingerprint, Mesh, Tracing};
use crate::reflect::Shared;

/// The baked light of the [`MeshInstance`](crate::MeshInstance) on its entity, in place of the sky's and the probes'.
/// It is ignored, with a warning, if that has other triangles, normals, UVs or colours than were baked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lightmap {
    /// It is drawn in place of the instance's own. Its last UVs are in texels.
    mesh: Handle<Mesh>,
    pub(crate) stamp: Fingerprint,
    texels: Shared<Texels>,
    /// A bake from format 1 has neither of these.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) attributes: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) conditions: Option<Handle<Conditions>>,
}

/// See `shaders/gi/lightmap/lookup.glsl`.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
struct Texels {
    size: UVec2,
    /// Multiplies the light.
    scale: f32,
    /// Those of the front, and then those of the back if that is drawn.
    words: Packed<[u32; 4]>,
}

impl Lightmap {
    /// The texels across and down.
    pub fn size(&self) -> [u32; 2] {
        self.texels.0.size.into()
    }

    /// The mesh, the scale and the texels.
    #[doc(hidden)]
    pub fn parts(&self) -> (&Handle<Mesh>, f32, &[[u32; 4]]) {
        (&self.mesh, self.texels.0.scale, &self.texels.0.words.0)
    }

    pub(crate) fn has_uvs(&self) -> bool {
        self.mesh.read().uv_sets().len() > 0
    }
}

impl Serialize for Texels {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

impl<'de> Deserialize<'de> for Texels {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let fits = |it: &Self| {
            it.size.min_element() >= 2
                && [1.0, 2.0].contains(&(it.words.0.len() as f64 / it.size.as_dvec2().element_product()))
        };
        Some(Self::deserialize(from)?)
            .filter(fits)
            .ok_or_else(|| serde::de::Error::custom("its texels do not fit its size"))
    }
}

/// How lightmaps are baked.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LightmapSettings {
    /// Texels to the metre. By default, such that about 200,000 cover the scene.
    pub density: Option<f32>,
    /// Whether they hold all light. By default they lack what comes straight from a [`Light`](crate::Light), so that has sharp shadows.
    pub direct: bool,
    /// The UVs whose islands are used, of a mesh that has them. Others are unwrapped. The second set by default.
    pub uv_set: Option<usize>,
    /// 256 samples by default.
    pub tracing: Tracing,
}

impl Default for LightmapSettings {
    fn default() -> Self {
        Self { density: None, direct: false, uv_set: Some(1), tracing: Tracing::default() }
    }
}

crate::impl_with!(LightmapSettings);
crate::impl_bundle!(Lightmap);
