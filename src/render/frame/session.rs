//! All that a renderer holds on one device, from when that is opened until it fails or is closed.

use std::sync::Arc;

use glam::Vec3;
use scoria_engine::{Pen, Scene};
use scoria_vk::{Buffer, Device, Graph, Image, Instance, Surface, Swapchain, Window};

use crate::error::Result;
use crate::render::common::{DeviceOptions, PassStats, PipelineProgress, RenderSettings, Stats, Views};
use crate::render::gpu_scene::GpuScene;
use crate::render::shaders::{COUNTERS, INSTANCES_DRAWN, LIGHTS_VISIBLE, TRIANGLES_HIGH, TRIANGLES_LOW};

pub(crate) struct Session {
    pub(crate) graph: Graph,
    pub(crate) gpu_scene: GpuScene,
    pub(super) views: Views,
    /// Of the last frame, and of the one before.
    pub(crate) counters: [Buffer<u32>; 2],
    pub(super) swapchain: Option<Swapchain>,
    pub(super) offscreen: Option<Image>,
    pub(super) has_begun_precompiling: bool,
    /// The most of users' programs that a frame has gone without, since one had them all.
    pub(super) most_put_off: usize,
    pub(crate) pipeline_progress: PipelineProgress,
    instance: Arc<Instance>,
    /// Last, so that all that is still to be compiled has been given up.
    #[cfg(feature = "shaders")]
    _compiler: scoria_glsl::BackgroundGuard,
}

/// What a frame draws.
pub(crate) struct Job<'a> {
    pub(crate) scene: &'a mut Scene,
    pub(crate) settings: &'a RenderSettings,
    pub(crate) lines: &'a [([Vec3; 2], Pen)],
}

impl Job<'_> {
    /// For one of several frames that draw it.
    pub(super) fn again(&mut self) -> Job<'_> {
        Job { scene: self.scene, ..*self }
    }
}

impl Session {
    pub(crate) fn open(options: &DeviceOptions, window: Option<Arc<dyn Window>>) -> Result<Self> {
        let instance = Instance::new(options.validate, window.as_deref())?;
        let surface = window.map(|window| Surface::new(&instance, window)).transpose()?;
        let device =
            Device::new(&instance, options.device.as_deref(), surface.as_ref(), options.ray_queries, &options.faults)?;
        Ok(Self {
            graph: Graph::new(&device)?,
            gpu_scene: GpuScene::new(&device)?,
            views: Views::default(),
            counters: [
                Buffer::readback(&device, "statistics", COUNTERS)?,
                Buffer::readback(&device, "statistics", COUNTERS)?,
            ],
            swapchain: surface.map(|surface| Swapchain::new(&device, surface)).transpose()?,
            offscreen: None,
            has_begun_precompiling: false,
            pipeline_progress: PipelineProgress::default(),
            most_put_off: 0,
            instance,
            #[cfg(feature = "shaders")]
            _compiler: scoria_glsl::BackgroundGuard,
        })
    }

    pub(crate) fn stats(&self, before_last: bool) -> Result<Stats> {
        let (counters, inventory) = (self.counters[usize::from(before_last)].read()?, self.graph.device().inventory());
        let passes =
            self.graph.pass_times(before_last)?.into_iter().map(|it| PassStats { name: it.name, gpu_ms: it.gpu_ms });
        let mut stats = Stats {
            instances_drawn: counters[INSTANCES_DRAWN] as usize,
            triangles_drawn: u64::from(counters[TRIANGLES_HIGH]) << 32 | u64::from(counters[TRIANGLES_LOW]),
            lights_visible: counters[LIGHTS_VISIBLE] as usize,
            draw_calls: self.graph.draw_calls(),
            uploaded_bytes: self.graph.uploaded_bytes(),
            gpu_memory_bytes: inventory.bytes,
            gpu_objects: inventory.allocations + inventory.descriptors + inventory.pipelines,
            gpu_objects_made: self.graph.device().objects_made(),
            pipeline_stalls: self.graph.device().pipeline_stalls(),
            passes: passes.collect(),
            ..Stats::default()
        };
        self.gpu_scene.report(&counters, &mut stats);
        Ok(stats)
    }

    /// Fails if the validation layer objects to anything, leaks included.
    pub(crate) fn close(self) -> Result<()> {
        let log = self.instance.validation_log().clone();
        drop(self);
        Ok(log.check()?)
    }
}
