//! Light binning: lists for each tile of pixels the spheres that may reach it, as bit masks. Decals and reflection probes
//! use it too. See `shaders/lighting/light/bins.glsl`.

use bytemuck::Zeroable;
use glam::{UVec2, Vec2};
use scoria_vk::{BufferHandle, Dispatch, Graph, ImageHandle};

use crate::error::Result;
use crate::render::shaders::{LEAST_BLOCK_SHIFT, LightBins, LightBlocks, LightGrid, LightTiles, TILE_SIZE, View};

/// The most words of all blocks together, 16 MiB. Past it, blocks grow.
const BLOCK_WORDS: u32 = 1 << 22;
/// The pool has room for this many words for each tile, and for as many again that the tiles with more share.
const OWN_WORDS: u32 = 20;
/// Up to this many, binning costs more than it saves.
const FEW: usize = 4;

pub(crate) struct Bins {
    count: BufferHandle<u32>,
    blocks: BufferHandle<u32>,
    tiles: BufferHandle<UVec2>,
    pool: BufferHandle<UVec2>,
    grid: LightGrid,
}

impl Bins {
    pub(crate) fn get(&self) -> LightBins<'_> {
        let Self { count, blocks, tiles, pool, grid } = self;
        LightBins { count, blocks, tiles, pool, grid: *grid }
    }

    /// Bins the first `count` of `spheres`. Without a depth, every pixel visits them all.
    pub(crate) fn new(
        graph: &mut Graph,
        view: &View,
        spheres: &BufferHandle<[f32; 4]>,
        count: BufferHandle<u32>,
        depth: Option<&ImageHandle>,
    ) -> Result<Self> {
        let Some(depth) = depth.filter(|_| spheres.capacity() > FEW) else {
            // A walk still reads the first entry of each.
            let pool = graph.upload("no bins", 1, [UVec2::ZERO])?;
            return Ok(Self { count, blocks: pool.cast(), tiles: pool.alias(), pool, grid: LightGrid::zeroed() });
        };
        let grid = grid_for(view, spheres.capacity() as u32);
        let block_count = grid.blocks.element_product();
        let mut blocks = graph.buffer("bin blocks", (block_count * grid.block_words) as usize);
        let shader = LightBlocks {
            spheres,
            count: &count,
            blocks: &mut blocks,
            clip_from_relative: view.clip_from_relative,
            grid,
            block_span: Vec2::splat(((2 * TILE_SIZE) << grid.block_shift) as f32) / view.size.as_vec2(),
        };
        graph.compute("light binning: blocks", Dispatch::Grid([block_count, grid.block_words.min(256)]), shader);

        let own_words = grid.block_words.min(OWN_WORDS);
        let pool_size =
            grid.tiles.element_product() * if grid.block_words > OWN_WORDS { 2 * OWN_WORDS } else { own_words };
        let mut tiles = graph.buffer("bin tiles", grid.tiles.element_product() as usize);
        let mut pool = graph.buffer("bin pool", pool_size as usize);
        let mut pool_used = graph.buffer("bin pool used", 1);
        graph.transfer("reset bin pool").clear(&mut pool_used, 0..1);
        let shader = LightTiles {
            spheres,
            count: &count,
            blocks: &blocks,
            tiles: &mut tiles,
            pool: &mut pool,
            pool_used: &mut pool_used,
            view: *view,
            grid,
            depth,
            own_words,
            pool_size,
        };
        graph.compute("light binning: tiles", Dispatch::Grid(grid.tiles.into()), shader);
        Ok(Self { count, blocks, tiles, pool, grid })
    }
}

fn grid_for(view: &View, slots: u32) -> LightGrid {
    let (tiles, block_words) = (view.size.map(|side| side.div_ceil(TILE_SIZE)), slots.div_ceil(32));
    let blocks = |shift: u32| tiles.map(|side| side.div_ceil(1 << shift));
    let fits = |&shift: &u32| blocks(shift).element_product() <= (BLOCK_WORDS / block_words).max(1);
    let block_shift = (LEAST_BLOCK_SHIFT..).find(fits).expect("one block always fits");
    LightGrid { tiles, blocks: blocks(block_shift), block_shift, block_words }
}
