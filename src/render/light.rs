//! Culls lights and bins them. See `shaders/light/bins.glsl`.

use bytemuck::Zeroable;
use glam::{UVec2, Vec2};

use scoria_vk::{BufferHandle, Graph, ImageHandle, Threads};

use super::RenderSettings;
use super::scene::SceneHandles;
use super::shaders::{
    Counters, LEAST_BLOCK_SHIFT, LightBins, LightBlocks, LightCull, LightGather, LightGrid, LightTiles, Lighting,
    ShadowMaps, ShadowedLight, Surroundings, TILE_SIZE, View, VisibleLight,
};
use super::sort::sort;
use super::view::Viewpoint;
use crate::Result;

/// The most words of all blocks together, 16 MiB. Past it, blocks grow.
const BLOCK_WORDS: u32 = 1 << 22;
/// The pool has room for this many words of lights for each tile, on average.
const POOL_WORDS_PER_TILE: u32 = 32;
/// Up to this many lights, binning costs more than it saves.
const FEW_LIGHTS: u32 = 4;

pub(super) struct BinnedLights {
    visible: BufferHandle<VisibleLight>,
    count: BufferHandle<u32>,
    blocks: BufferHandle<u32>,
    tiles: BufferHandle<UVec2>,
    pool: BufferHandle<UVec2>,
    grid: LightGrid,
}

impl BinnedLights {
    pub(super) fn bins(&self) -> LightBins<'_> {
        LightBins {
            count: &self.count,
            blocks: &self.blocks,
            tiles: &self.tiles,
            pool: &self.pool,
            grid: self.grid,
            loose: 0,
        }
    }

    pub(super) fn lighting<'a>(
        &'a self,
        view: &View,
        surroundings: Surroundings,
        shadows: ShadowMaps<'a>,
    ) -> Lighting<'a> {
        Lighting {
            bins: self.bins(),
            lights: &self.visible,
            surroundings,
            shadows,
            exposure: view.exposure,
            unlit_exposure: view.unlit_exposure,
        }
    }
}

pub(super) fn bin(
    graph: &mut Graph,
    scene: &SceneHandles,
    viewpoint: &Viewpoint,
    settings: &RenderSettings,
    depth: &ImageHandle,
    shadowed: &BufferHandle<ShadowedLight>,
    counters: &mut BufferHandle<Counters>,
) -> Result<BinnedLights> {
    let (view, lights, slots) = (&viewpoint.view, &scene.lights, scene.light_slots);
    // Planes of zeros keep every light.
    let planes = viewpoint.planes.map(|it| it.normal.extend(it.offset).into());
    let planes = if settings.binning { planes } else { [[0.0; 4]; 6] };
    let mut keys = graph.buffer("light keys", slots as usize);
    graph.compute(
        "cull lights",
        Threads::Row(slots),
        LightCull { lights, keys: &mut keys, planes, eye: view.eye, slots },
    );
    let kept = sort(graph, keys, 1)?;

    let mut visible = graph.buffer("visible lights", slots as usize);
    let mut spheres = graph.buffer("light spheres", slots as usize);
    let gather = LightGather {
        lights,
        kept: &kept.items,
        count: &kept.count,
        visible: &mut visible,
        spheres: &mut spheres,
        counters,
        eye: view.eye,
        exposure: view.exposure,
        shadowed,
        shadowed_count: shadowed.capacity() as u32,
    };
    graph.compute("gather lights", Threads::Row(slots), gather);

    let count = kept.count;
    if !settings.binning || slots <= FEW_LIGHTS {
        let (blocks, tiles, pool) =
            (graph.upload("no bins", 0, [])?, graph.upload("no bins", 0, [])?, graph.upload("no bins", 0, [])?);
        return Ok(BinnedLights { visible, count, blocks, tiles, pool, grid: LightGrid::zeroed() });
    }

    let grid = grid_for(view, slots);
    let block_count = grid.blocks.element_product();
    let mut blocks = graph.buffer("light blocks", (block_count * grid.block_words) as usize);
    let shader = LightBlocks {
        spheres: &spheres,
        count: &count,
        blocks: &mut blocks,
        clip_from_relative: view.clip_from_relative,
        grid,
        block_span: Vec2::splat(((2 * TILE_SIZE) << grid.block_shift) as f32) / view.size.as_vec2(),
    };
    graph.compute("bin lights: blocks", Threads::Grid([block_count, grid.block_words.min(256)]), shader);

    let pool_size = grid.tiles.element_product() * grid.block_words.min(POOL_WORDS_PER_TILE);
    let mut tiles = graph.buffer("light tiles", grid.tiles.element_product() as usize);
    let mut pool = graph.buffer("light pool", pool_size as usize);
    let mut pool_used = graph.buffer("light pool used", 1);
    graph.transfer("reset light pool").clear(&mut pool_used, 0..1);
    let shader = LightTiles {
        spheres: &spheres,
        count: &count,
        blocks: &blocks,
        tiles: &mut tiles,
        pool: &mut pool,
        pool_used: &mut pool_used,
        view: *view,
        grid,
        depth,
        pool_size,
    };
    graph.compute("bin lights: tiles", Threads::Grid(grid.tiles.into()), shader);
    Ok(BinnedLights { visible, count, blocks, tiles, pool, grid })
}

fn grid_for(view: &View, slots: u32) -> LightGrid {
    let (tiles, block_words) = (view.size.map(|side| side.div_ceil(TILE_SIZE)), slots.div_ceil(32));
    let blocks = |shift: u32| tiles.map(|side| side.div_ceil(1 << shift));
    let fits = |&shift: &u32| blocks(shift).element_product() <= (BLOCK_WORDS / block_words).max(1);
    let block_shift = (LEAST_BLOCK_SHIFT..).find(fits).expect("one block always fits");
    LightGrid { tiles, blocks: blocks(block_shift), block_shift, block_words }
}
