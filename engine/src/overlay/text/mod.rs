//! Text in the world.

mod font;
mod layout;

pub use font::Font;
use glam::{Vec2, Vec3, Vec4};
pub use layout::{Glyph, TextLayout};
use serde::{Deserialize, Serialize};

use crate::asset::Handle;
use crate::ecs::{Scene, register_plugin};
use crate::reflect::Trust;

/// Writes at its entity, sharp at any size. It is unlit, and drawn after tone mapping, so its colours are exact. A
/// [`Tint`](crate::Tint) colours and fades it. It needs the feature `text`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias("label", "Label3D", "damage number"))]
pub struct Text {
    /// In any script and direction. What lies past 65,536 bytes is left out.
    pub text: String,
    /// Each character is taken from the first that has it.
    pub fonts: Vec<Handle<Font>>,
    /// The metres of an em, which the entity's scale multiplies.
    pub size: f32,
    /// It grows where an em would have fewer pixels than this. Zero by default.
    pub min_pixels: f32,
    /// Linear RGB and opacity. White by default.
    pub color: Vec4,
    /// The width of a rim around the letters, in ems. None by default.
    pub outline: f32,
    /// Black by default.
    pub outline_color: Vec3,
    /// How its lines lie against each other.
    pub align: TextAlign,
    /// The point of its box that is at the entity, from (0, 0) at the bottom left to (1, 1). The middle by default.
    pub anchor: Vec2,
    /// The ems after which a line wraps. Infinite by default.
    pub wrap: f32,
    /// Multiplies the font's distance between lines.
    pub line_spacing: f32,
    /// Whether it is turned to each camera, as by default. If not, it lies in the entity's XY plane, and reads from +Z.
    pub faces_camera: bool,
    /// Its opacity behind other things, from 0, the default, to 1.
    pub hidden: f32,
}

/// The side on which lines end together.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it")]
pub enum TextAlign {
    Left,
    #[default]
    Centre,
    Right,
}

impl Default for Text {
    fn default() -> Self {
        Self {
            text: String::new(),
            fonts: Vec::new(),
            size: 0.25,
            min_pixels: 0.0,
            color: Vec4::ONE,
            outline: 0.0,
            outline_color: Vec3::ZERO,
            align: TextAlign::Centre,
            anchor: Vec2::splat(0.5),
            wrap: f32::INFINITY,
            line_spacing: 1.0,
            faces_camera: true,
            hidden: 0.0,
        }
    }
}

impl Text {
    /// In one font, with an em of `size` metres.
    pub fn new(text: impl Into<String>, font: impl Into<Handle<Font>>, size: f32) -> Self {
        Self { text: text.into(), fonts: vec![font.into()], size, ..Self::default() }
    }

    /// With one more font, for the characters that the others lack.
    pub fn with_fallback(mut self, font: impl Into<Handle<Font>>) -> Self {
        self.fonts.push(font.into());
        self
    }

    /// The metres that its box spans, in the fonts that have loaded.
    pub fn measure(&self) -> Vec2 {
        TextLayout::new(self).size * self.size
    }
}

crate::impl_with!(Text);
crate::impl_bundle!(Text);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene
        .registry()
        .add_own::<Text>("scoria.Text", Trust::Validated)
        .describe("size", 0.0..=f64::INFINITY, "m")
        .describe("outline", 0.0..=1.0, "em")
        .describe("hidden", 0.0..=1.0, "");
    scene.feed.track_in_order::<Text>("scoria.Text");
}
