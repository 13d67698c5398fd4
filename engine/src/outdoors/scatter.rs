//! Copies of a model all over a terrain.
//!
//! The terrain is cut into cells of one copy each. What a cell holds depends on the seed, its number and the ground
//! there alone, so an edit changes only the cells that it touches.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::{Quat, UVec2, Vec2, Vec3};
use legion::Entity;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::impostor::ImpostorData;
use super::terrain::{Area, HeightMap, Terrain};
use crate::asset::Handle;
use crate::base::{Error, Result, defaults};
use crate::ecs::{Scene, Transform, register_plugin};
use crate::graphics::Texture;
use crate::model::Subject;
use crate::reflect::Trust;

const MOST_CELLS: u32 = 1 << 26;
const TILE: u32 = 8;

/// Fills a terrain with copies of a model, which are no entities. They follow the ground as it is sculpted, and have the
/// [`Layers`](crate::Layers) and the [`Visibility`](crate::Visibility) of this component's entity.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
#[doc(alias("foliage", "instancing"))]
pub struct Scatter {
    /// The entity with the [`Terrain`].
    pub terrain: Entity,
    /// It is neither posed nor animated, and its lights are left out.
    pub subject: Subject,
    /// Stands in for the copies that look small.
    pub impostor: Option<Handle<ImpostorData>>,
    /// Copies to the square metre, where nothing thins them.
    pub density: f32,
    /// A picture over the whole terrain, whose red is the share that stays.
    pub density_map: Option<Handle<Texture>>,
    /// The least and the greatest slope that has any, in radians.
    #[serde(default = "any_slope")]
    pub slopes: [f32; 2],
    /// Likewise for the height, in the terrain's space.
    #[serde(default = "any_height")]
    pub altitudes: [f32; 2],
    /// Each copy is scaled by a number between these, and turned about its up.
    #[serde(default = "same_size")]
    pub scales: [f32; 2],
    /// How far each leans to the ground's normal, from 0 to 1.
    #[serde(default)]
    pub lean: f32,
    /// The same seed gives the same places.
    #[serde(default)]
    pub seed: u64,
    /// As for a [`MeshInstance`](crate::MeshInstance). Infinite by default.
    #[serde(default = "defaults::infinite")]
    pub draw_distance: f32,
    /// On by default.
    #[serde(default = "defaults::yes")]
    pub casts_shadows: bool,
}

impl Scatter {
    /// Evenly, at any slope and height.
    pub fn new(terrain: Entity, subject: impl Into<Subject>, density: f32) -> Self {
        Self {
            terrain,
            subject: subject.into(),
            impostor: None,
            density,
            density_map: None,
            slopes: any_slope(),
            altitudes: any_height(),
            scales: same_size(),
            lean: 0.0,
            seed: 0,
            draw_distance: f32::INFINITY,
            casts_shadows: true,
        }
    }

    /// Where the copies stand in a terrain's space.
    pub fn places(&self, terrain: &Terrain) -> Result<Vec<Transform>> {
        Ok(ScatterPoints::new(self, terrain)?.places)
    }
}

/// The copies of one scatter, each with a number that it keeps.
#[derive(Default)]
pub struct ScatterPoints {
    /// One that an edit has taken away has no size.
    pub places: Vec<Transform>,
    /// By cell. It is filled at the first edit, from `sown`.
    numbers: FxHashMap<u32, usize>,
    sown: Vec<u32>,
    cells: Cells,
}

/// The cells of one scatter on its terrain.
#[derive(Default)]
pub struct Cells {
    /// Columns and rows.
    pub size: UVec2,
    /// The density map's size and red codes.
    thinning: Option<(UVec2, Vec<u8>)>,
}

impl ScatterPoints {
    /// Of a whole terrain.
    pub fn new(scatter: &Scatter, terrain: &Terrain) -> Result<Self> {
        let map = &*terrain.heights.read();
        let mut it = Self { cells: Cells::new(scatter, terrain, map)?, ..Self::default() };
        // Tile by tile, so that a run of copies is a compact group, which is culled as one.
        let (size, tiles) = (it.cells.size, (it.cells.size + (TILE - 1)) / TILE);
        let cells = (0..tiles.element_product()).into_par_iter().flat_map_iter(|tile| {
            let min = UVec2::new(tile % tiles.x, tile / tiles.x) * TILE;
            Area { min, max: size.min(min + TILE) }.points().map(move |it| it.y * size.x + it.x)
        });
        (it.sown, it.places) =
            cells.filter_map(|cell| Some((cell, it.cells.place(scatter, terrain, map, cell)?))).unzip();
        Ok(it)
    }

    /// Those of a square of cells with this side, around a point in the terrain's space.
    pub fn around(scatter: &Scatter, terrain: &Terrain, middle: Vec3, side: f32) -> impl Iterator<Item = Transform> {
        let map = terrain.heights.snapshot();
        let cells = Cells::new(scatter, terrain, &map).unwrap_or_default();
        let middle = (Vec2::new(middle.x, middle.z) + 0.5 * terrain.extent(&map)) * scatter.density.sqrt();
        let area = Area::between(middle - 0.5 * side, middle + 0.5 * side, cells.size);
        area.points().filter_map(move |it| cells.place(scatter, terrain, &map, it.y * cells.size.x + it.x))
    }

    /// Follows an edit of these points of the height map, and adds the numbers of the copies that it changes.
    pub fn follow(&mut self, scatter: &Scatter, terrain: &Terrain, points: Area, changed: &mut Vec<usize>) {
        self.numbers.extend(std::mem::take(&mut self.sown).into_iter().zip(0..));
        let map = &*terrain.heights.read();
        let per_point = terrain.spacing * scatter.density.sqrt();
        let [low, high] = [(points.min.as_vec2() - 1.0) * per_point - 1.0, points.max.as_vec2() * per_point];
        for cell in Area::between(low, high, self.cells.size).points().map(|it| it.y * self.cells.size.x + it.x) {
            let place = self.cells.place(scatter, terrain, map, cell);
            if place.is_some() && !self.numbers.contains_key(&cell) {
                self.numbers.insert(cell, self.places.len());
                self.places.push(Transform::IDENTITY);
            }
            if let Some(&number) = self.numbers.get(&cell) {
                self.places[number] = place.unwrap_or(Transform::IDENTITY.with_scale(Vec3::ZERO));
                changed.push(number);
            }
        }
    }
}

impl Cells {
    /// It fails past the limit of places.
    pub fn new(scatter: &Scatter, terrain: &Terrain, map: &HeightMap) -> Result<Self> {
        let wanted = (terrain.extent(map) * scatter.density.max(0.0).sqrt()).max(Vec2::ZERO).ceil();
        if wanted.element_product() > MOST_CELLS as f32 {
            let density = scatter.density;
            return Err(Error::Asset(format!(
                "a scatter of density {density} is past the limit of {MOST_CELLS} places on its terrain"
            )));
        }
        let thinning = scatter.density_map.as_ref().map(Handle::read).map(|it| match it.size() {
            [0, 0] => (UVec2::ONE, vec![0]),
            size => (size.into(), it.to_rgba8().into_iter().step_by(4).collect()),
        });
        Ok(Self { size: wanted.as_uvec2(), thinning })
    }

    /// The copy in a cell, in the terrain's space. Cells are numbered row by row.
    pub fn place(&self, scatter: &Scatter, terrain: &Terrain, map: &HeightMap, cell: u32) -> Option<Transform> {
        let bits = xxh3_128_with_seed(&cell.to_le_bytes(), scatter.seed);
        let [across, down, chance, turn, size] =
            [0, 24, 48, 72, 96].map(|it| (bits >> it & 0xff_ffff) as f32 / 16_777_216.0);
        let within = UVec2::new(cell % self.size.x, cell / self.size.x).as_vec2() + Vec2::new(across, down);
        let (from_corner, extent) = (within / scatter.density.sqrt(), terrain.extent(map));
        if let Some((size, codes)) = &self.thinning {
            let texel = (from_corner / extent * size.as_vec2()).as_uvec2().min(size - 1);
            (chance * 255.0 < f32::from(codes[(texel.y * size.x + texel.x) as usize])).then_some(())?;
        }
        let at = from_corner - 0.5 * extent;
        let (height, normal) = terrain.surface(map, at)?;
        let is_within = |[least, most]: [f32; 2], value: f32| (least..=most).contains(&value);
        (is_within(scatter.altitudes, height) && is_within(scatter.slopes, normal.y.min(1.0).acos())).then(|| {
            Transform {
                translation: Vec3::new(at.x, height, at.y),
                rotation: Quat::from_rotation_arc(Vec3::Y, Vec3::Y.lerp(normal, scatter.lean).normalize_or(Vec3::Y))
                    * Quat::from_rotation_y(turn * TAU),
                scale: Vec3::splat(scatter.scales[0] + (scatter.scales[1] - scatter.scales[0]) * size),
            }
        })
    }
}

fn any_slope() -> [f32; 2] {
    [0.0, FRAC_PI_2]
}

fn any_height() -> [f32; 2] {
    [f32::NEG_INFINITY, f32::INFINITY]
}

fn same_size() -> [f32; 2] {
    [1.0; 2]
}

crate::impl_with!(Scatter);
crate::impl_bundle!(Scatter);

register_plugin!(plugin);

fn plugin(scene: &mut Scene) {
    scene.add_plugin(super::terrain::plugin);
    scene.registry().add_own::<Scatter>("Scatter", Trust::Validated);
    scene.feed.track_in_order::<Scatter>("Scatter");
}
