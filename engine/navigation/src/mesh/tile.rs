//! A square of the mesh, as it is baked and saved.

use scoria_engine::Packed;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

pub(crate) const CELLS_IN_RADIUS: u16 = 3;
pub(crate) const TILE_CELLS: u16 = 96;
pub(crate) const MOST_CORNERS: usize = 6;
pub(crate) const NO_CORNER: u16 = u16::MAX;

/// X and Z count cells from its corner, and Y is in the world.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Self")]
pub(crate) struct Tile {
    pub(crate) at: [i32; 2],
    /// Of the triangles that it was baked from.
    pub(crate) fingerprint: u64,
    /// On whole cells.
    pub(crate) corners: Packed<[f32; 3]>,
    /// They are convex.
    pub(crate) polygons: Packed<[u16; MOST_CORNERS]>,
    /// For each of those, so many triangles give its heights.
    pub(crate) triangle_counts: Packed<u32>,
    pub(crate) triangles: Packed<[[f32; 3]; 3]>,
}

impl Serialize for Tile {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        Self::serialize(self, to)
    }
}

impl<'de> Deserialize<'de> for Tile {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let tile = Self::deserialize(from)?;
        let is_within = |&[x, y, z]: &[f32; 3]| {
            y.abs() < 1e8 && [x, z].iter().all(|it| (-1.0..=f32::from(TILE_CELLS + 1)).contains(it))
        };
        let is_whole = tile.at.iter().all(|it| it.unsigned_abs() <= 1_000_000)
            && tile.corners.0.iter().chain(tile.triangles.0.iter().flatten()).all(is_within)
            && tile.polygons.0.iter().flatten().all(|&it| it == NO_CORNER || usize::from(it) < tile.corners.0.len())
            && tile.triangle_counts.0.len() == tile.polygons.0.len()
            && tile.triangle_counts.0.iter().map(|&it| it as usize).sum::<usize>() == tile.triangles.0.len();
        is_whole.then_some(tile).ok_or_else(|| serde::de::Error::custom("a tile of the navigation mesh is damaged"))
    }
}
