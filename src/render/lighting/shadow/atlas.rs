//! Gives each shadow map a square of one image, and remembers what the store holds for it.
//!
//! The image is a grid of up to eight square blocks, so that five cascades need not take the room of eight. In each, cells are
//! counted along a Z curve, so an aligned run of 4ⁿ of them is a square. The store has the same runs.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::{I64Vec2, UVec2, Vec4};
use range_alloc::RangeAllocator;

use super::fit::ShadowView;
use crate::render::shaders::{NONE, SHADOW_PAGES, ShadowMap};

/// Texels along the side of a cell, which is the smallest map.
pub(super) const CELL: u32 = 64;
/// All maps together fit so many texels squared, or the device's largest image. Past that, the largest are halved.
const MOST_SIDE: u32 = 8192;
/// An atlas that is too large shrinks after this many frames, or the second many while a light may come back into view.
const PATIENCE: [u32; 2] = [8, 600];

/// The light's slot, the camera that a cascade serves, and the cascade or face.
pub(super) type Key = (usize, u64, usize);

pub(super) struct AtlasRequest {
    pub(super) key: Key,
    pub(super) shadow_view: ShadowView,
    pub(super) serves: Vec4,
    pub(super) size: u32,
    /// Of a cascade: whether a wider one follows.
    pub(super) has_next: bool,
}

struct Tile {
    cells: Range<u32>,
    size: u32,
    /// What it saw a frame ago, and whether the store has that.
    last: Option<(ShadowView, bool)>,
    wanted: bool,
}

pub(super) struct Atlas {
    tiles: BTreeMap<Key, Tile>,
    free: RangeAllocator<u32>,
    /// The side of a block, in texels; and their columns and rows.
    block: u32,
    grid: UVec2,
    idle_frames: u32,
}

pub(super) fn cells(size: u32) -> u32 {
    (size / CELL).pow(2)
}

/// Those of all maps together, on a device whose images may have such a side.
pub(super) fn most_cells(longest_side: u32) -> u32 {
    cells(1 << longest_side.min(MOST_SIDE).ilog2())
}

impl Atlas {
    pub(super) fn new() -> Self {
        Self { tiles: BTreeMap::new(), free: RangeAllocator::new(0..1), block: CELL, grid: UVec2::ONE, idle_frames: 0 }
    }

    /// The smallest that holds them, with some slack for lamps, which come and go.
    fn around(requests: &[AtlasRequest], longest_side: u32) -> Self {
        let own = |it: &AtlasRequest| cells(it.size) + if it.shadow_view.faces > 0 { cells(it.size) / 4 } else { 0 };
        let wanted = requests.iter().map(own).sum::<u32>().clamp(1, most_cells(longest_side));
        let block = requests.iter().map(|it| it.size).fold(CELL << (wanted.div_ceil(2).ilog2() / 2), u32::max);
        let (count, most) = (wanted.div_ceil(cells(block)), longest_side / block);
        let grids = (1..=most.min(count)).map(|columns| UVec2::new(columns, count.div_ceil(columns)));
        let grid =
            grids.filter(|it| it.y <= it.x).min_by_key(|it| it.element_product()).expect("they were halved to fit");
        Self { free: RangeAllocator::new(0..grid.element_product() * cells(block)), block, grid, ..Self::new() }
    }

    /// In texels.
    pub(super) fn size(&self) -> [u32; 2] {
        (self.grid * self.block).into()
    }

    pub(super) fn size_of(&self, key: Key) -> Option<u32> {
        self.tiles.get(&key).map(|it| it.size)
    }

    /// Maps keep their squares, unless the atlas has to change its size or is too broken up.
    pub(super) fn arrange(&mut self, requests: &[AtlasRequest], expects_more: bool, longest_side: u32) {
        self.tiles.values_mut().for_each(|it| it.wanted = false);
        for request in requests {
            self.tiles.entry(request.key).and_modify(|it| it.wanted = it.size == request.size);
        }
        self.tiles.extract_if(.., |_, it| !it.wanted).for_each(|(_, it)| self.free.free_range(it.cells));

        let (needed, capacity) = (requests.iter().map(|it| cells(it.size)).sum::<u32>(), self.free.initial_range().end);
        self.idle_frames = if 4 * needed <= capacity { self.idle_frames + 1 } else { 0 };
        if self.idle_frames > PATIENCE[usize::from(expects_more)] || !requests.iter().all(|it| self.place(it)) {
            *self = Self::around(requests, longest_side);
            let mut largest_first: Vec<&AtlasRequest> = requests.iter().collect();
            largest_first.sort_by_key(|it| std::cmp::Reverse(it.size));
            assert!(largest_first.into_iter().all(|it| self.place(it)), "falling powers of four leave no gaps");
        }
    }

    fn place(&mut self, request: &AtlasRequest) -> bool {
        let tile = |cells: Range<u32>| Tile { cells, size: request.size, last: None, wanted: true };
        self.tiles.contains_key(&request.key)
            || request.size <= self.block
                && self
                    .free
                    .allocate_range_aligned(cells(request.size), cells(request.size))
                    .map(|it| self.tiles.insert(request.key, tile(it)))
                    .is_ok()
    }

    /// The record of a map that was arranged. One whose lens has just changed is not stored, as it will likely again.
    pub(super) fn map(&mut self, request: &AtlasRequest, cached: bool) -> ShadowMap {
        let tile = self.tiles.get_mut(&request.key).expect("it was arranged");
        let (shadow_view, pages) = (request.shadow_view, i64::from(SHADOW_PAGES));
        let same = tile.last.filter(|(last, _)| ShadowView { page: shadow_view.page, ..*last } == shadow_view);
        let shift = same.filter(|it| it.1 && cached).map_or(I64Vec2::splat(pages), |it| shadow_view.page - it.0.page);
        let stored = cached && (same.is_some() || tile.last.is_none());
        tile.last = Some((shadow_view, stored));

        let lacking = |shift: i64| match shift.clamp(-pages, pages) {
            ahead @ 0.. => !(u64::from(u32::MAX) >> ahead) as u32,
            back => !(u64::MAX << -back) as u32,
        };
        let every_other_bit = |bits: u32| (0..16).map(|bit| (bits >> (2 * bit) & 1) << bit).sum::<u32>();
        let (block, cell) = (tile.cells.start / cells(self.block), tile.cells.start % cells(self.block));
        ShadowMap {
            corner: UVec2::new(block % self.grid.x, block / self.grid.x) * self.block
                + UVec2::new(every_other_bit(cell), every_other_bit(cell >> 1)) * CELL,
            store: if stored { tile.cells.start * CELL * CELL } else { NONE },
            scroll: shadow_view.page.rem_euclid(I64Vec2::splat(pages)).as_uvec2() * (request.size / SHADOW_PAGES),
            lacking: shift.to_array().map(lacking).into(),
            has_next: request.has_next.into(),
            shifted: (shift != I64Vec2::ZERO).into(),
            ..shadow_view.map(request.size, request.serves)
        }
    }
}
