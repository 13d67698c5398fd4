//! Terrains, and what stands on them.

mod chunks;
mod edits;
mod file;
mod heights;
mod instance;
mod splat;

pub use chunks::CHUNK_CELLS;
pub use edits::Area;
pub(crate) use edits::Grid;
use glam::{Affine3A, UVec2, Vec2, Vec3, Vec3Swizzles, Vec4};
pub use heights::HeightMap;
pub(crate) use instance::{TerrainInstance, TerrainInstances};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
pub use splat::SplatMap;

use crate::asset::Handle;
use crate::base::defaults;
use crate::ecs::{Scene, UpdatePhase, register_plugin};
use crate::graphics::{Map, Material};
use crate::reflect::Trust;

/// The side of the splat map that painting makes of a blank one, at most.
const PAINTED_SIDE: u32 = 2049;

/// Ground, with its middle at its entity. Its methods take places as (x, z) in that entity's space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Terrain {
    /// Its shape and its holes.
    pub heights: Handle<HeightMap>,
    /// The metres between the map's points.
    #[serde(default = "defaults::one")]
    pub spacing: f32,
    /// The metres that a height of 1 stands for.
    #[serde(default = "defaults::one")]
    pub height_scale: f32,
    /// Up to 256. A number past the last means the last.
    #[serde(default)]
    pub layers: Vec<TerrainLayer>,
    /// Which of those show where.
    #[serde(default = "blank")]
    pub splat: Handle<SplatMap>,
    /// How far, where layers mix, the higher one wins: from 0, a plain fade, to 1. A half by default.
    #[serde(default = "half")]
    pub height_blend: f32,
    /// A picture over the whole terrain, which covers the base colour by its alpha.
    pub overlay: Option<Map>,
    /// Multiplies that picture's colour and alpha.
    #[serde(default = "white")]
    pub overlay_tint: Vec4,
    /// How far, in metres, ground shades ground from the sky. 30 by default; at zero nothing is baked.
    #[serde(default = "thirty")]
    pub occlusion_radius: f32,
    /// That shade is blurred between points whose heights differ by less than about this many metres. 1 by default.
    #[serde(default = "defaults::one")]
    pub occlusion_range: f32,
    /// On by default.
    #[serde(default = "defaults::yes")]
    pub casts_shadows: bool,
}

/// One kind of ground.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TerrainLayer {
    /// Its base colour, metalness, roughness, specular weight and emission count, with the first two maps and the
    /// normal map. The base
    /// colour's alpha is its height, for blending.
    pub material: Handle<Material>,
    /// The metres after which its maps repeat.
    #[serde(default = "defaults::one")]
    pub tile: f32,
}

impl TerrainLayer {
    /// Takes a material, or a handle to share one.
    pub fn new(material: impl Into<Handle<Material>>, tile: f32) -> Self {
        Self { material: material.into(), tile }
    }
}

impl Terrain {
    /// Plain grey, until it has layers.
    pub fn new(heights: impl Into<Handle<HeightMap>>, spacing: f32, height_scale: f32) -> Self {
        Self {
            heights: heights.into(),
            spacing,
            height_scale,
            layers: Vec::new(),
            splat: blank(),
            height_blend: half(),
            overlay: None,
            overlay_tint: white(),
            occlusion_radius: thirty(),
            occlusion_range: 1.0,
            casts_shadows: true,
        }
    }

    /// With these layers, laid out so.
    pub fn with_layers(
        self,
        layers: impl IntoIterator<Item = TerrainLayer>,
        splat: impl Into<Handle<SplatMap>>,
    ) -> Self {
        Self { layers: layers.into_iter().collect(), splat: splat.into(), ..self }
    }

    /// Its metres along X and Z.
    pub fn size(&self) -> Vec2 {
        self.extent(&self.heights.read())
    }

    /// That of its finest triangles. None past its rim and in a hole.
    pub fn height(&self, at: Vec2) -> Option<f32> {
        self.surface(&self.heights.read(), at).map(|it| it.0)
    }

    /// Likewise.
    pub fn normal(&self, at: Vec2) -> Option<Vec3> {
        self.surface(&self.heights.read(), at).map(|it| it.1)
    }

    /// Gives each point within `radius` a new height. `change` takes the old one, in metres, and a weight that falls
    /// smoothly from 1 at the centre to 0. To raise the ground: `|height, weight| height + weight`.
    ///
    /// `change` may read the terrain, and finds it as it was before the stroke.
    pub fn sculpt(&self, centre: Vec2, radius: f32, mut change: impl FnMut(f32, f32) -> f32) {
        let map = self.heights.read();
        let size = map.size();
        let Some((area, weight)) = brush(size.into(), self.extent(&map), centre, radius) else { return };
        let mut stroke: Vec<[f32; 2]> = area.points().map(|it| [map.at(it); 2]).collect();
        drop(map);
        for (weight, [old, new]) in area.points().map(|it| weight(it.as_vec2())).zip(&mut stroke) {
            if weight != 0.0 {
                *new = change(*old * self.height_scale, weight) / self.height_scale;
            }
        }
        self.heights.edit_in_place(|map| {
            // Meanwhile its file may have been read again, or another system's stroke have come, which this adds to.
            if map.size() == size {
                map.change(area, stroke, |now, [old, new]| new + (now - old));
            }
        });
    }

    /// See [`Edit::smooth`](crate::Edit::smooth).
    pub(crate) fn smooth(&self, centre: Vec2, radius: f32, strength: f32) {
        self.heights.edit_in_place(|map| {
            let Some((area, weight)) = brush(map.points(), self.extent(map), centre, radius) else { return };
            let mean = |at: UVec2| {
                let around = Area { min: at, max: at + 1 }.grown(1, map.points());
                around.points().map(|it| map.at(it)).sum::<f32>() / around.size().element_product() as f32
            };
            let each: Vec<[f32; 2]> = area.points().map(|it| [mean(it), strength * weight(it.as_vec2())]).collect();
            map.change(area, each, |height, [mean, share]| height + (mean - height) * share);
        });
    }

    /// Mixes in a layer: by `strength`, from 0 to 1, at the centre, and smoothly less up to `radius`.
    pub fn paint(&self, centre: Vec2, radius: f32, layer: u8, strength: f32) {
        let (points, extent) = (self.heights.read().size(), self.size());
        let painted =
            Some(self.splat.read().size()).filter(|it| *it != [0; 2]).unwrap_or(points.map(|it| it.min(PAINTED_SIDE)));
        let Some((area, weight)) = brush(painted.into(), extent, centre, radius) else { return };
        self.splat.edit_in_place(|map| {
            if map.size() == [0; 2] {
                *map = SplatMap::from_fn(painted, |_| []).unwrap_or_default();
            }
            if map.size() == painted {
                map.paint(area, layer, |at| strength * weight(at.as_vec2()));
            }
        });
    }

    /// Opens or closes the cells whose middles are within `radius`.
    pub fn set_hole(&self, centre: Vec2, radius: f32, open: bool) {
        self.heights.edit_in_place(|map| {
            let centre = centre - 0.5 * self.spacing;
            let Some((area, weight)) = brush(map.size().into(), self.extent(map), centre, radius) else { return };
            map.set_holes(area, open, |at| weight(at.as_vec2()) > 0.0);
        });
    }

    /// From (column, height, row) of a map with so many points to its entity's space.
    #[doc(hidden)]
    pub fn grid(&self, points: [u32; 2]) -> Affine3A {
        let corner = (1.0 - UVec2::from(points).as_vec2()) * self.spacing / 2.0;
        Affine3A::from_translation(Vec3::new(corner.x, 0.0, corner.y))
            * Affine3A::from_scale(Vec3::new(self.spacing, self.height_scale, self.spacing))
    }

    pub(crate) fn extent(&self, map: &HeightMap) -> Vec2 {
        UVec2::from(map.size()).saturating_sub(UVec2::ONE).as_vec2() * self.spacing
    }

    pub(crate) fn surface(&self, map: &HeightMap, at: Vec2) -> Option<(f32, Vec3)> {
        let (height, slope) = map.surface((at + 0.5 * self.extent(map)) / self.spacing)?;
        Some((height * self.height_scale, (slope * -self.height_scale / self.spacing).extend(1.0).xzy().normalize()))
    }
}

/// Keeps its entity on the highest [`Terrain`] above or below it, by changing its [`Transform`](crate::Transform).
/// Where there is none, it leaves that alone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Grounded {
    /// Its metres above the ground.
    pub offset: f32,
    /// How far its up leans to the ground's normal, from 0 to 1. At 0 its rotation is left alone.
    pub lean: f32,
}

impl Grounded {
    /// With both.
    pub fn new(offset: f32, lean: f32) -> Self {
        Self { offset, lean }
    }
}

/// The points of a grid over a terrain that a round brush may reach, and its weight at each. None if it reaches none.
pub(crate) fn brush(size: UVec2, extent: Vec2, centre: Vec2, radius: f32) -> Option<(Area, impl Fn(Vec2) -> f32)> {
    let (density, centre) = ((size.as_vec2() - 1.0).max(Vec2::splat(1e-9)) / extent, centre + 0.5 * extent);
    let area = Area::between((centre - radius) * density, (centre + radius) * density, size);
    let weight = move |at: Vec2| (1.0 - (at / density).distance_squared(centre) / (radius * radius)).max(0.0).powi(2);
    (area.size().min_element() > 0).then_some((area, weight))
}

fn fill<T: Send>(size: UVec2, value: impl Fn(Vec2) -> T + Sync) -> Vec<T> {
    (0..size.element_product())
        .into_par_iter()
        .map(|it| value(UVec2::new(it % size.x, it / size.x).as_vec2()))
        .collect()
}

fn blank() -> Handle<SplatMap> {
    SplatMap::default().into()
}

fn half() -> f32 {
    0.5
}

fn thirty() -> f32 {
    30.0
}

fn white() -> Vec4 {
    Vec4::ONE
}

crate::impl_with!(Grounded Terrain TerrainLayer);
crate::impl_bundle!(Grounded Terrain);

register_plugin!(plugin);

pub(super) fn plugin(scene: &mut Scene) {
    scene
        .registry()
        .add_own::<Terrain>("Terrain", Trust::Validated)
        .starts_as(|| Terrain::new(HeightMap::from_fn([129; 2], |_| 0.0).unwrap_or_default(), 0.5, 1.0))
        .add_own::<Grounded>("Grounded", Trust::Validated);
    scene.feed.track_in_order::<Terrain>("Terrain");
    scene.feed.track::<Grounded>();
    scene.features.init::<instance::Ground>();
    scene.add_update_step(UpdatePhase::Constraints, instance::ground);
}
