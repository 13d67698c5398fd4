//! Trails, and the strokes that they share with paths.

mod section;

use glam::Vec3;
pub use section::{Section, Template};
use serde::{Deserialize, Serialize};

use super::requests::Requesting;
use crate::asset::Handle;
use crate::base::Curve;
use crate::ecs::{Scene, register_plugin};
use crate::graphics::Material;
use crate::reflect::Trust;

/// Leaves a stroke in the world behind its entity. It grows in the frames that are drawn, and its points live on the GPU.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Trail {
    /// How it looks. Its curves run from the head, at 0, to the end of a point's life.
    pub stroke: Stroke,
    /// In seconds. If it is infinite, the oldest point goes when there is no room for a new one.
    pub lifetime: f32,
    /// How many points a lifetime has at most: 64 by default, and up to [`Trail::MAX_POINTS`]. A change clears it.
    pub points: u32,
    /// The least distance between points, in metres. 2 cm by default.
    pub spacing: f32,
    /// Where it starts, in the entity's space.
    pub offset: Vec3,
    /// While it is set, nothing is added, and what there is still fades. It goes on after a gap.
    pub paused: bool,
    /// Whether it fades out once the component or the entity is gone, or vanishes with it.
    pub lingers: bool,
    #[serde(skip)]
    pub(crate) command: TrailCommand,
}

/// What a game has asked to be done once.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct TrailCommand {
    /// See [`Trail::clear`].
    pub clear: bool,
    /// See [`Trail::cut`].
    pub cut: bool,
}

impl Default for Trail {
    fn default() -> Self {
        Self::new(Stroke::default(), 1.0)
    }
}

impl Trail {
    /// The most `points`.
    pub const MAX_POINTS: u32 = 1 << 14;

    /// Whose points live for these seconds.
    pub fn new(stroke: Stroke, lifetime: f32) -> Self {
        let (offset, paused, lingers, command) = Default::default();
        Self { stroke, lifetime, points: 64, spacing: 0.02, offset, paused, lingers, command }
    }

    /// Removes all that it has left so far.
    pub fn clear(&mut self) {
        self.command.clear = true;
    }

    /// Leaves a gap between where the entity was a frame ago and where it is drawn next, as for a teleport.
    pub fn cut(&mut self) {
        self.command.cut = true;
    }
}

/// What is swept along a [`Trail`] or a [`Path`](crate::Path).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Stroke {
    /// Its shape across.
    pub section: Section,
    /// Any material: lit or unlit; opaque, masked, blended or additive. U runs along it, and V across or around.
    pub material: Handle<Material>,
    /// In metres. 0.1 by default.
    pub width: Curve<f32>,
    /// Multiplies the material's base colour.
    pub color: Curve<Vec3>,
    /// Multiplies its alpha.
    pub opacity: Curve<f32>,
    /// The metres after which maps repeat, fixed in place. Without it they stretch over the whole.
    pub tile: Option<f32>,
    /// On for tubes. Ribbons that face the camera, and additive materials, never do.
    pub casts_shadows: bool,
}

impl Default for Stroke {
    fn default() -> Self {
        Self::ribbon(Material::glow(Vec3::ONE))
    }
}

impl Stroke {
    /// With any section.
    pub fn new(section: Section, material: impl Into<Handle<Material>>) -> Self {
        let (casts_shadows, material) = (matches!(section, Section::Tube(_)), material.into());
        Self {
            section,
            material,
            width: 0.1.into(),
            color: Vec3::ONE.into(),
            opacity: 1.0.into(),
            tile: None,
            casts_shadows,
        }
    }

    /// A ribbon that faces the camera.
    pub fn ribbon(material: impl Into<Handle<Material>>) -> Self {
        Self::new(Section::Facing, material)
    }

    /// A round tube.
    pub fn tube(material: impl Into<Handle<Material>>) -> Self {
        Self::new(Section::polygon(12), material)
    }

    /// With this width, such as `0.2` or `[0.2, 0.0]`.
    pub fn with_width(self, width: impl Into<Curve<f32>>) -> Self {
        Self { width: width.into(), ..self }
    }

    /// With this colour.
    pub fn with_color(self, color: impl Into<Curve<Vec3>>) -> Self {
        Self { color: color.into(), ..self }
    }

    /// With this opacity.
    pub fn with_opacity(self, opacity: impl Into<Curve<f32>>) -> Self {
        Self { opacity: opacity.into(), ..self }
    }

    /// With maps that repeat after these metres.
    pub fn with_tile(self, metres: f32) -> Self {
        Self { tile: Some(metres), ..self }
    }
}

crate::impl_with!(Stroke Trail);
crate::impl_bundle!(Trail);

impl Requesting for Trail {
    type Request = TrailCommand;

    fn request(&self) -> TrailCommand {
        self.command
    }

    fn move_request(&mut self, earlier: &mut TrailCommand) {
        let TrailCommand { clear, cut } = std::mem::take(&mut self.command);
        *earlier = TrailCommand { clear: earlier.clear | clear, cut: earlier.cut | cut };
    }
}

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Trail>("Trail", Trust::Validated);
    scene.feed.track_in_order::<Trail>("Trail");
    scene.add_plugin(super::requests::plugin::<Trail>);
}
