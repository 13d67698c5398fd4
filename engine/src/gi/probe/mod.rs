//! Probes: light that was baked at points of space, for whatever comes near.

mod plan;
mod sight;
mod tetrahedra;

use glam::{UVec3, Vec3, Vec4};
pub use plan::ProbePlan;
use serde::{Deserialize, Serialize};
pub use sight::Sight;

use crate::asset::Handle;
use crate::base::{Aabb, Packed};
use crate::graphics::{Conditions, Fingerprint, Texture, Tracing};
use crate::reflect::Shared;

/// The directions in which a probe knows the nearest wall.
pub const PROBE_WALLS: usize = 256;
const MOST_PROBES: usize = 1 << 16;

/// Gives the surfaces within it baked light in place of the sky's, unless they have a lightmap. It moves with its entity.
/// Where several overlap, the one with closer probes counts first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProbeVolume {
    /// Where it counts in full.
    pub bounds: Aabb,
    /// The distance outside those over which it fades out.
    pub fade: f32,
    probes: Shared<Probes>,
    /// A bake from format 1 has only the stamps of its probes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) conditions: Option<Handle<Conditions>>,
}

/// See `shaders/gi/probe/lookup.glsl`.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub struct Probes {
    /// Divided into `cells`. Each has a probe, or with tetrahedra the one at its middle.
    pub area: Aabb,
    pub cells: UVec3,
    pub spacing: f32,
    /// Multiplies the light.
    pub scale: f32,
    /// The last number is 1, or 0 for a probe that is not used. Such a corner of a tetrahedron is a direction.
    places: Packed<Vec4>,
    /// Nine colours for each, as half floats.
    light: Packed<[u32; 14]>,
    walls: Packed<u32>,
    /// Four probes, and then the neighbour opposite each. A grid has none.
    tetrahedra: Packed<[u32; 8]>,
    starts: Packed<u32>,
    #[serde(default, skip_serializing_if = "Packed::is_empty")]
    stamps: Packed<Fingerprint>,
}

impl ProbeVolume {
    /// Where its probes are, in its entity's space.
    pub fn positions(&self) -> impl Iterator<Item = Vec3> {
        self.probes().places.0.iter().filter(|it| it.w > 0.0).map(|it| it.truncate())
    }

    /// The corners of each tetrahedron between those. A grid has none.
    pub fn tetrahedra(&self) -> impl Iterator<Item = [Vec3; 4]> {
        let Probes { places, tetrahedra, .. } = self.probes();
        let corners = tetrahedra.0.iter().map(|it| [0, 1, 2, 3].map(|corner| places.0[it[corner] as usize]));
        corners.filter(|it| it.iter().all(|it| it.w > 0.0)).map(|it| it.map(Vec4::truncate))
    }

    #[doc(hidden)]
    pub fn probes(&self) -> &Probes {
        &self.probes.0
    }

    pub(crate) fn stamps(&self) -> &[Fingerprint] {
        &self.probes().stamps.0
    }
}

impl Probes {
    /// Places, light, walls, tetrahedra and starts.
    pub fn streams(&self) -> [&[u32]; 5] {
        use bytemuck::cast_slice as words;
        [words(&self.places.0), words(&self.light.0), &self.walls.0, words(&self.tetrahedra.0), &self.starts.0]
    }

    fn is_whole(&self) -> bool {
        let (count, tetrahedra) = (self.places.0.len(), &self.tetrahedra.0);
        let below = |all: &[u32], end: usize| all.iter().all(|&it| (it as usize) < end);
        let cells = if tetrahedra.is_empty() { count } else { self.starts.0.len() };
        (self.light.0.len(), self.walls.0.len()) == (count, count * PROBE_WALLS)
            && cells > 0
            && self.cells.as_dvec3().element_product() == cells as f64
            && below(&self.starts.0, tetrahedra.len())
            && tetrahedra.iter().all(|it| below(&it[..4], count) && below(&it[4..], tetrahedra.len()))
    }
}

impl Serialize for Probes {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

impl<'de> Deserialize<'de> for Probes {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Some(Self::deserialize(from)?)
            .filter(Self::is_whole)
            .ok_or_else(|| serde::de::Error::custom("its parts do not fit together"))
    }
}

/// Where probes go.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum ProbeLayout {
    /// A tetrahedral mesh that is dense near surfaces, and twice as sparse elsewhere.
    #[default]
    Automatic,
    /// A regular grid.
    Grid,
    /// A tetrahedral mesh over these points.
    Points(Vec<Vec3>),
}

/// How probes are baked. One that lies inside something is moved out, or dropped if that is far.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ProbeSettings {
    /// Automatic by default.
    pub layout: ProbeLayout,
    /// What they light. By default the whole scene, or the surroundings of the points.
    pub bounds: Option<Aabb>,
    /// Between neighbours. By default, such that a grid has about 2,000.
    pub spacing: Option<f32>,
    /// 2,048 samples by default.
    pub tracing: Tracing,
}

impl Default for ProbeSettings {
    fn default() -> Self {
        Self { layout: ProbeLayout::default(), bounds: None, spacing: None, tracing: Tracing::new(2048) }
    }
}

/// What was seen from its entity, which surfaces within a box reflect as if it lay on that box's walls. Where several
/// overlap, the smallest counts first.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ReflectionProbe {
    /// A cube or a panorama, in its entity's axes.
    pub image: Handle<Texture>,
    /// In its entity's space.
    pub bounds: Aabb,
    /// The distance outside those over which it fades out.
    #[serde(default)]
    pub fade: f32,
}

impl ReflectionProbe {
    /// It fades out over a fiftieth of its diagonal.
    pub fn new(image: impl Into<Handle<Texture>>, bounds: Aabb) -> Self {
        Self { image: image.into(), bounds, fade: 0.02 * bounds.min.distance(bounds.max) }
    }
}

crate::impl_with!(ProbeSettings ProbeVolume ReflectionProbe);
crate::impl_bundle!(ProbeVolume ReflectionProbe);
