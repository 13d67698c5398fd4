//! Which parts of a grid were edited, so that whoever keeps a copy takes only those.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU64, Ordering};

use glam::{UVec2, Vec2};

/// A reader that is further behind takes everything.
const REMEMBERED: usize = 256;

/// The points of a grid from `min` on and before `max`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[expect(missing_docs, reason = "the type says it")]
pub struct Area {
    pub min: UVec2,
    pub max: UVec2,
}

impl Area {
    /// All of a grid.
    pub fn whole(size: UVec2) -> Self {
        Self { min: UVec2::ZERO, max: size }
    }

    /// Those of a grid's points that lie between two places.
    pub fn between(low: Vec2, high: Vec2, size: UVec2) -> Self {
        let min = low.ceil().as_uvec2().min(size);
        Self { min, max: (high.floor() + 1.0).as_uvec2().clamp(min, size) }
    }

    /// With a margin, within a grid.
    pub fn grown(self, by: u32, size: UVec2) -> Self {
        Self {
            min: self.min.saturating_sub(UVec2::splat(by)),
            max: self.max.saturating_add(UVec2::splat(by)).min(size),
        }
    }

    /// Its columns and rows.
    pub fn size(self) -> UVec2 {
        self.max - self.min
    }

    /// Row by row.
    pub fn points(self) -> impl Iterator<Item = UVec2> {
        (self.min.y..self.max.y).flat_map(move |row| (self.min.x..self.max.x).map(move |it| UVec2::new(it, row)))
    }
}

/// A height map or a splat map.
pub(crate) trait Grid: Clone + 'static {
    type Point;

    /// Its columns and rows.
    fn points(&self) -> UVec2;

    fn point(&self, at: UVec2) -> Self::Point;

    /// Swaps those of an area, row by row.
    fn exchange(&mut self, area: Area, points: &mut [Self::Point]);
}

/// Each state has a number that no other in the process has, so a grid that was swapped for another is noticed too.
#[derive(Clone)]
pub struct Edits(VecDeque<(u64, Area)>);

impl Default for Edits {
    fn default() -> Self {
        Self([(next_state(), Area::whole(UVec2::ZERO))].into())
    }
}

impl Edits {
    /// Never zero.
    pub fn state(&self) -> u64 {
        self.0[self.0.len() - 1].0
    }

    /// What has been edited since a state; or none, if that is not known.
    pub fn since(&self, state: u64) -> Option<impl Iterator<Item = Area>> {
        Some(self.0.range(self.0.iter().rposition(|it| it.0 == state)? + 1..).map(|it| it.1))
    }

    pub(super) fn add(&mut self, area: Area) {
        self.0.push_back((next_state(), area));
        self.0.drain(..self.0.len().saturating_sub(REMEMBERED));
    }
}

fn next_state() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}
