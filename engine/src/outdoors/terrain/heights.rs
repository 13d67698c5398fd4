//! Height maps.

use fixedbitset::FixedBitSet;
use glam::{UVec2, Vec2, Vec3};
use serde::{Deserialize, Serialize};

use super::chunks::{self, CHUNK_CELLS, Tier};
use super::edits::{Area, Edits, Grid};
use crate::base::{Aabb, Error, Packed, Result};

const HIGHEST: f32 = 1e9;

/// A grid of heights, in rows along +X that follow each other along +Z. The default is blank, and shows nothing.
///
/// See [`Assets::height_map`](crate::Assets::height_map), and [`Terrain`](crate::Terrain) for queries and edits.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(try_from = "Stored", into = "Stored")]
pub struct HeightMap {
    size: UVec2,
    heights: Vec<f32>,
    /// A bit for each cell, at the index of its first point. It is empty until a hole is cut.
    holes: FixedBitSet,
    tiers: Vec<Tier>,
    edits: Edits,
}

impl HeightMap {
    /// The most points along a side.
    pub const MAX_SIDE: u32 = 16_385;

    /// Each side needs two points or more, and each height must be finite.
    pub fn new(size: [u32; 2], heights: Vec<f32>) -> Result<Self> {
        let ([width, depth], size) = (size, Self::check_size(size)?);
        if heights.len() != size.element_product() as usize {
            let (needed, given) = (size.element_product(), heights.len());
            return Err(Error::Asset(format!("a {width}x{depth} height map needs {needed} heights, not {given}")));
        }
        if let Some((index, height)) = (0..).zip(&heights).find(|it: &(u32, &f32)| !is_usable(*it.1)) {
            let (column, row) = (index % width, index / width);
            return Err(Error::Asset(format!(
                "the height in column {column} of row {row} is {height}, and must be a number within ±{HIGHEST:e}"
            )));
        }
        let mut tiers = chunks::tiers(size);
        chunks::measure(&mut tiers, size, &heights, Area::whole(size));
        Ok(Self { size, heights, tiers, ..Self::default() })
    }

    /// The same from a function of the column and the row, which runs on all cores.
    pub fn from_fn(size: [u32; 2], height: impl Fn(Vec2) -> f32 + Sync) -> Result<Self> {
        Self::new(size, super::fill(Self::check_size(size)?, height))
    }

    /// Its columns and rows, which are zero if it is blank.
    pub fn size(&self) -> [u32; 2] {
        self.size.into()
    }

    /// Row by row.
    pub fn heights(&self) -> &[f32] {
        &self.heights
    }

    /// Words of the bits of the cells that are holes, by the index of their first point. None while it never had any.
    #[doc(hidden)]
    pub fn hole_words(&self) -> &[u32] {
        bytemuck::cast_slice(self.holes.as_slice())
    }

    #[doc(hidden)]
    pub fn tiers(&self) -> &[Tier] {
        &self.tiers
    }

    /// For each tier, the chunks that depend on these points.
    #[doc(hidden)]
    pub fn touched(&self, points: Area) -> impl Iterator<Item = Area> {
        chunks::touched(&self.tiers, points)
    }

    #[doc(hidden)]
    pub fn edits(&self) -> &Edits {
        &self.edits
    }

    pub(super) fn check_size([width, depth]: [u32; 2]) -> Result<UVec2> {
        match width.min(depth) >= 2 && width.max(depth) <= Self::MAX_SIDE {
            true => Ok(UVec2::new(width, depth)),
            false => Err(Error::Asset(format!(
                "a height map of {width}x{depth} is outside the limit of 2 to {} points a side",
                Self::MAX_SIDE
            ))),
        }
    }

    /// From the grid's first point to its last, and from its least height to its greatest.
    pub(crate) fn bounds(&self) -> Option<Aabb> {
        let (root, last) = (self.tiers.last()?.chunks[0], (self.size - 1).as_vec2());
        Some(Aabb { min: Vec3::Y * root.low, max: Vec3::new(last.x, root.high, last.y) })
    }

    /// A least and a greatest height, between which those of these points lie. They are exact for a few points.
    pub(crate) fn range(&self, points: Area) -> Option<[f32; 2]> {
        let both = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        if points.size().element_product() <= 25 {
            return points.points().map(|it| [self.at(it); 2]).reduce(both);
        }
        let finest = CHUNK_CELLS.ilog2();
        let level = (points.size().max_element().ilog2().saturating_sub(finest) as usize).min(self.tiers.len() - 1);
        let (tier, shift) = (&self.tiers[level], finest + level as u32);
        // A chunk has the points on its far edges too.
        let [min, last] = [points.min, points.max - 1].map(|it| (it >> shift).min(tier.size - 1));
        Area { min, max: last + 1 }.points().map(|it| tier.at(it)).map(|it| [it.low, it.high]).reduce(both)
    }

    /// The height of the finest triangles at a place on the grid, and how it grows along each axis.
    pub(crate) fn surface(&self, at: Vec2) -> Option<(f32, Vec2)> {
        let last = self.size.as_vec2() - 1.0;
        // The slack is for a rim that was reached through a transform.
        if !(at.cmpge(Vec2::splat(-1e-3)).all() && at.cmple(last + 1e-3).all()) {
            return None;
        }
        let cell = at.as_uvec2().min(self.size - 2);
        let (corners @ [first, right, down, far], within) = (self.corners(cell)?, at - cell.as_vec2());
        let slope = if within.x >= within.y { [right - first, far - right] } else { [far - down, down - first] };
        Some((across_cell(corners, within), slope.into()))
    }

    /// Gives `meet` the finest triangles in the boxes that `enters` lets it into, the nearer first.
    pub(crate) fn walk(
        &self,
        reach: &mut f32,
        enters: impl Fn(Aabb, f32) -> Option<f32>,
        meet: &mut impl FnMut([Vec3; 3], &mut f32),
    ) {
        let finest = CHUNK_CELLS.ilog2();
        // Each is a square of 1 << shift cells, and how far away that is.
        let mut open: Vec<(f32, UVec2, u32)> = Vec::new();
        open.extend(self.tiers.len().checked_sub(1).map(|top| (0.0, UVec2::ZERO, finest + top as u32)));
        while let Some((distance, corner, shift)) = open.pop() {
            if distance > *reach {
                continue;
            }
            let Some(shift) = shift.checked_sub(1) else {
                let Some(heights) = self.corners(corner) else { continue };
                let place =
                    |it: u32| Vec3::new((corner.x + it % 2) as f32, heights[it as usize], (corner.y + it / 2) as f32);
                [[0, 2, 3], [0, 3, 1]].into_iter().for_each(|it| meet(it.map(place), reach));
                continue;
            };
            let (known, level) = (open.len(), shift.saturating_sub(finest));
            for min in Area::whole(UVec2::splat(2)).points().map(|it| corner + (it << shift)) {
                if min.cmplt(self.size - 1).all() {
                    let (chunk, max) = (self.tiers[level as usize].at(min >> (finest + level)), min + (1 << shift));
                    let [min_at, max_at] =
                        [(min, chunk.low), (max, chunk.high)].map(|(it, y)| Vec3::new(it.x as f32, y, it.y as f32));
                    open.extend(enters(Aabb { min: min_at, max: max_at }, *reach).map(|it| (it, min, shift)));
                }
            }
            open[known..].sort_by(|a, b| b.0.total_cmp(&a.0));
        }
    }

    pub(super) fn at(&self, point: UVec2) -> f32 {
        self.heights[(point.y * self.size.x + point.x) as usize]
    }

    /// `change` takes each point's height and its item of `each`. A result that is no usable height changes nothing.
    pub(super) fn change<T>(&mut self, area: Area, each: Vec<T>, change: impl Fn(f32, T) -> f32) {
        for (at, own) in area.points().zip(each) {
            let height = &mut self.heights[(at.y * self.size.x + at.x) as usize];
            *height = Some(change(*height, own)).filter(|&it| is_usable(it)).unwrap_or(*height);
        }
        chunks::measure(&mut self.tiers, self.size, &self.heights, area);
        self.edits.add(area);
    }

    pub(super) fn set_holes(&mut self, area: Area, open: bool, cells: impl Fn(UVec2) -> bool) {
        self.holes.grow(self.heights.len());
        area.points().filter(|&it| cells(it)).for_each(|it| self.holes.set((it.y * self.size.x + it.x) as usize, open));
        self.edits.add(area.grown(1, self.size));
    }

    /// None for a hole.
    fn corners(&self, cell: UVec2) -> Option<[f32; 4]> {
        let (first, row) = ((cell.y * self.size.x + cell.x) as usize, self.size.x as usize);
        (!self.holes.contains(first)).then(|| [0, 1, row, row + 1].map(|it| self.heights[first + it]))
    }
}

/// A cell is two triangles, which share the diagonal from its first corner to its last.
pub(super) fn across_cell([first, right, down, far]: [f32; 4], at: Vec2) -> f32 {
    let (side, more, less) = if at.x >= at.y { (right, at.x, at.y) } else { (down, at.y, at.x) };
    first + more * (side - first) + less * (far - side)
}

fn is_usable(height: f32) -> bool {
    height.abs() <= HIGHEST
}

impl Grid for HeightMap {
    type Point = f32;

    fn points(&self) -> UVec2 {
        self.size
    }

    fn point(&self, at: UVec2) -> f32 {
        self.heights[(at.y * self.size.x + at.x) as usize]
    }

    fn exchange(&mut self, area: Area, points: &mut [f32]) {
        for (at, point) in area.points().zip(points) {
            std::mem::swap(&mut self.heights[(at.y * self.size.x + at.x) as usize], point);
        }
        chunks::measure(&mut self.tiers, self.size, &self.heights, area);
        self.edits.add(area);
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    size: [u32; 2],
    heights: Packed<f32>,
    /// The index of each one's first point.
    #[serde(default)]
    holes: Packed<u32>,
}

impl From<HeightMap> for Stored {
    fn from(HeightMap { size, heights, holes, .. }: HeightMap) -> Self {
        Self { size: size.into(), heights: Packed(heights), holes: Packed(holes.ones().map(|it| it as u32).collect()) }
    }
}

impl TryFrom<Stored> for HeightMap {
    type Error = Error;

    fn try_from(Stored { size, heights, holes }: Stored) -> Result<Self> {
        let mut map = if size == [0; 2] { Self::default() } else { Self::new(size, heights.0)? };
        for hole in holes.0.into_iter().map(|it| it as usize) {
            if hole >= map.heights.len() {
                return Err(Error::Asset(format!("the hole {hole} lies outside the height map")));
            }
            map.holes.grow(map.heights.len());
            map.holes.insert(hole);
        }
        Ok(map)
    }
}

crate::impl_debug!(HeightMap);
