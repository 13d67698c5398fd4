//! The longest vector in each tile of an image, which bounds how far a blur reaches there.

use glam::UVec2;
use scoria_vk::{Dispatch, Format, Graph, ImageDesc, ImageHandle};

use crate::render::shaders::{PostTileMax, TileMaxima};

pub(super) struct Tiles {
    longest: ImageHandle,
    side: u32,
}

impl Tiles {
    /// `side` is at least 2.
    pub(super) fn of(graph: &mut Graph, vectors: &ImageHandle, side: u32) -> Self {
        let longest = [UVec2::new(side, 1), UVec2::new(1, side)].into_iter().fold(vectors.level(0), |vectors, run| {
            let size = UVec2::from(vectors.size());
            let runs = ((size + run - 1) / run).into();
            let mut longest = graph.image("tile maxima", ImageDesc::new(Format::R16G16_SFLOAT, runs));
            graph.compute(
                "tile maxima",
                Dispatch::Grid(runs),
                PostTileMax { vectors: &vectors, longest: &mut longest, size, run },
            );
            longest
        });
        Self { longest, side }
    }

    pub(super) fn get(&self) -> TileMaxima<'_> {
        TileMaxima { longest: &self.longest, side: self.side, count: self.longest.size().into() }
    }
}
