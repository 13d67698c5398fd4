//! The radiance cache. See `shaders/gi/live/cache.glsl`.

use std::sync::Arc;

use glam::Vec3;
use scoria_vk::{Buffer, BufferHandle, Device, Dispatch, Graph};

use crate::error::Result;
use crate::render::gpu_scene::GpuSceneHandles;
use crate::render::shaders::{CACHE_CELLS, CacheCell, LiveAge, LiveCells, LiveScene, RadianceCache, View};

/// Of all cells together, in a frame: one for each pixel, within these bounds.
const RAYS: [u32; 2] = [1 << 13, 1 << 15];
const CELLS: usize = CACHE_CELLS as usize;

pub(super) struct Cache {
    /// That which its cells count from.
    origin: Vec3,
    keys: Buffer<u32>,
    requests: Buffer<u32>,
    cells: Buffer<CacheCell>,
}

/// In the frame being built.
pub(super) struct CacheHandles {
    keys: BufferHandle<u32>,
    requests: BufferHandle<u32>,
    cells: BufferHandle<CacheCell>,
    eye: Vec3,
    frame: u32,
}

pub(super) struct CacheUpdate<'a> {
    pub(super) live: LiveScene<'a>,
    pub(super) view: View,
    pub(super) frame: u32,
    /// This frame's over the last one's.
    pub(super) exposure_ratio: f32,
    /// That a cell averages over.
    pub(super) most_frames: u32,
}

impl Cache {
    fn new(device: &Arc<Device>, origin: Vec3) -> Result<Self> {
        Ok(Self {
            origin,
            keys: Buffer::new(device, "cache keys", CELLS)?,
            requests: Buffer::new(device, "cache requests", CELLS)?,
            cells: Buffer::new(device, "cache cells", CELLS)?,
        })
    }
}

impl CacheHandles {
    pub(super) fn get(&mut self) -> RadianceCache<'_> {
        let Self { keys, requests, cells, eye, frame } = self;
        RadianceCache { keys, requests, cells, eye: *eye, frame: *frame }
    }

    pub(super) fn alias(&self) -> Self {
        Self { keys: self.keys.alias(), requests: self.requests.alias(), cells: self.cells.alias(), ..*self }
    }
}

impl CacheUpdate<'_> {
    /// Takes in what the last frame found, and casts the cells' rays.
    pub(super) fn run(
        self,
        graph: &mut Graph,
        gpu_scene: &GpuSceneHandles,
        kept: &mut Option<Cache>,
    ) -> Result<CacheHandles> {
        let Self { live, view, frame, exposure_ratio, most_frames } = self;
        let old = kept.take().filter(|it| it.origin == live.origin);
        let is_new = old.is_none();
        let Cache { keys, requests, cells, .. } =
            kept.insert(old.map_or_else(|| Cache::new(graph.device(), live.origin), Ok)?);
        let (keys, requests, cells) = (graph.import(keys), graph.import(requests), graph.import(cells));
        let mut cache = CacheHandles { keys, requests, cells, eye: view.eye - live.origin, frame };
        let (mut listed, mut count) = (graph.buffer("cells listed", CELLS), graph.buffer("cell count", 1));
        graph.transfer("live GI: reset count").clear(&mut count, 0..1);
        if is_new {
            let mut pass = graph.transfer("live GI: reset cache");
            pass.clear(&mut cache.keys, 0..CELLS)
                .clear(&mut cache.requests, 0..CELLS)
                .clear(&mut cache.cells, 0..CELLS);
        }
        let shader =
            LiveAge { cache: cache.get(), listed: &mut listed, count: &mut count, exposure_ratio, most_frames };
        graph.compute("live GI: age cache", Dispatch::Row(CACHE_CELLS), shader);
        let budget = view.size.element_product().clamp(RAYS[0], RAYS[1]);
        let shader = LiveCells { live, cache: cache.get(), listed: &listed, count: &count, budget };
        graph.compute("live GI: trace cache", Dispatch::Row(CACHE_CELLS), gpu_scene.specialise(shader));
        Ok(cache)
    }
}
