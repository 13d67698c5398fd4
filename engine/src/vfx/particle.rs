//! Particles and sprites: quads that face the camera, and are ordered by depth with all else that is blended.

use glam::{UVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::requests::Requesting;
use crate::asset::Handle;
use crate::base::Curve;
use crate::ecs::{Scene, register_plugin};
use crate::graphics::Material;
use crate::reflect::Trust;

/// Gives off particles, which are simulated on the GPU in the frames that are drawn. A range is the least and the most,
/// between which each particle draws its own value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Emitter {
    /// Lit or unlit, and as a rule blended or additive.
    pub material: Handle<Material>,
    /// A new particle takes the place of the one this many before it, so this should cover the longest lifetime.
    /// Those that go early are counted in the statistics. At most [`Emitter::MAX_CAPACITY`]. A change starts afresh.
    pub capacity: u32,
    /// Particles a second.
    pub rate: f32,
    /// Many at once.
    pub bursts: Vec<Burst>,
    /// In seconds.
    pub lifetime: [f32; 2],
    /// Where they start, in the entity's space.
    pub origin: Origin,
    /// The way that they set out, in the entity's space. +Y by default. If it is zero, they fly away from the middle.
    pub direction: Vec3,
    /// How far they may stray from that, in radians. π is every way.
    pub spread: f32,
    /// In metres a second.
    pub speed: [f32; 2],
    /// The share of the entity's own velocity that they take along.
    pub inherited: f32,
    /// Whether they move with the entity, and all of the forces below are in its space; or stay in the world.
    pub local: bool,
    /// An acceleration.
    pub gravity: Vec3,
    /// How fast their velocity nears the wind's, in 1/s.
    pub drag: f32,
    /// A velocity.
    pub wind: Vec3,
    /// Acceleration towards the entity, for each metre from it.
    pub attraction: f32,
    /// Acceleration around the entity's Y axis, for each metre from it.
    pub swirl: f32,
    /// The acceleration in eddies, and their size in metres.
    pub turbulence: [f32; 2],
    /// In metres, over a life.
    pub size: Curve<f32>,
    /// Multiplies that.
    pub scale: [f32; 2],
    /// Multiplies the material's base colour.
    pub color: Curve<Vec3>,
    /// Multiplies its alpha.
    pub opacity: Curve<f32>,
    /// At birth, in radians counter-clockwise.
    pub angle: [f32; 2],
    /// In radians a second.
    pub spin: [f32; 2],
    /// Stretches each over the way that it came in these seconds, as for sparks, in place of turning it.
    pub streak: f32,
    /// The columns and rows of a flip-book in the material's maps, read row by row.
    pub frames: UVec2,
    /// How often a life plays it. At zero, each particle keeps one frame, chosen at random.
    pub cycles: f32,
    /// They fade over these metres in front of opaque surfaces.
    pub softness: f32,
    /// Whether its particles shade what lies behind them from a light, as smoke does. Off by default. Additive ones never do.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub casts_shadows: bool,
    /// The same seed and the same steps of time give the same picture.
    pub seed: u32,
    /// Whether its particles live on once the component or the entity is gone.
    pub lingers: bool,
    #[serde(skip)]
    pub(crate) asked: u32,
}

/// Many particles at once.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Burst {
    /// How many.
    pub count: u32,
    /// Seconds after the emitter is first drawn.
    #[serde(default)]
    pub after: f32,
    /// Seconds until it comes again, if it does.
    pub every: Option<f32>,
}

impl Burst {
    /// Once, at the start.
    pub fn new(count: u32) -> Self {
        Self { count, after: 0.0, every: None }
    }
}

/// Where particles start, evenly spread.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Origin {
    /// In a box of this size.
    Box(Vec3),
    /// Between two radii of a ball.
    Ball([f32; 2]),
    /// Between two radii of a disc that faces +Y.
    Disc([f32; 2]),
}

impl Default for Emitter {
    fn default() -> Self {
        Self::new(Material::glow(Vec3::ONE), 1024)
    }
}

impl Emitter {
    /// The most `capacity`.
    pub const MAX_CAPACITY: u32 = 1 << 24;

    /// It gives off nothing until it has a rate or a burst. Then they rise at 1 m/s for a second, 10 cm wide.
    pub fn new(material: impl Into<Handle<Material>>, capacity: u32) -> Self {
        let (rate, bursts, spread, inherited, local, gravity, drag, wind, attraction, swirl) = Default::default();
        let (angle, spin, streak, softness, seed, lingers, asked) = Default::default();
        Self {
            material: material.into(),
            capacity,
            rate,
            bursts,
            lifetime: [1.0; 2],
            origin: Origin::Box(Vec3::ZERO),
            direction: Vec3::Y,
            spread,
            speed: [1.0; 2],
            inherited,
            local,
            gravity,
            drag,
            wind,
            attraction,
            swirl,
            turbulence: [0.0, 1.0],
            size: 0.1.into(),
            scale: [1.0; 2],
            color: Vec3::ONE.into(),
            opacity: 1.0.into(),
            angle,
            spin,
            streak,
            frames: UVec2::ONE,
            cycles: 1.0,
            softness,
            casts_shadows: false,
            seed,
            lingers,
            asked,
        }
    }

    /// Gives off this many more in the next frame.
    pub fn burst(&mut self, count: u32) {
        self.asked = self.asked.saturating_add(count);
    }
}

/// A picture at its entity that faces the camera. Of the transform, only the place counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
#[doc(alias = "billboard")]
pub struct Sprite {
    /// Its maps are the atlas.
    pub material: Handle<Material>,
    /// In metres.
    pub size: Vec2,
    /// Whether `size` is in pixels instead, at any distance.
    pub in_pixels: bool,
    /// The UVs of its top left and bottom right corners.
    pub area: [Vec2; 2],
    /// The point of it that lies on the entity, from 0 at the top left to 1. The middle by default.
    pub anchor: Vec2,
    /// About that, in radians counter-clockwise.
    pub angle: f32,
    /// Multiplies the material's base colour.
    pub color: Vec3,
    /// Multiplies its alpha.
    pub opacity: f32,
}

impl Default for Sprite {
    fn default() -> Self {
        Self::new(Material::glow(Vec3::ONE), Vec2::ONE)
    }
}

impl Sprite {
    /// All of a material, this large in metres.
    pub fn new(material: impl Into<Handle<Material>>, size: Vec2) -> Self {
        let (material, area, anchor) = (material.into(), [Vec2::ZERO, Vec2::ONE], Vec2::splat(0.5));
        Self { material, size, in_pixels: false, area, anchor, angle: 0.0, color: Vec3::ONE, opacity: 1.0 }
    }

    /// Showing one cell of an atlas of so many columns and rows, counted row by row.
    pub fn with_cell(self, grid: [u32; 2], index: u32) -> Self {
        let grid = UVec2::from(grid).max(UVec2::ONE);
        let cell = UVec2::new(index % grid.x, index / grid.x % grid.y);
        Self { area: [cell, cell + 1].map(|it| it.as_vec2() / grid.as_vec2()), ..self }
    }
}

crate::impl_with!(Burst Emitter Sprite);
crate::impl_bundle!(Emitter Sprite);

impl Requesting for Emitter {
    /// The particles of [`Emitter::burst`].
    type Request = u32;

    fn request(&self) -> u32 {
        self.asked
    }

    fn move_request(&mut self, earlier: &mut u32) {
        *earlier = earlier.saturating_add(std::mem::take(&mut self.asked));
    }
}

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.registry().add_own::<Sprite>("Sprite", Trust::Plain).add_own::<Emitter>("Emitter", Trust::Validated);
    scene.feed.track_in_order::<Emitter>("Emitter");
    scene.feed.track_in_order::<Sprite>("Sprite");
    scene.add_plugin(super::requests::plugin::<Emitter>);
}
