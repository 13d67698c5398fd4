//! All that a renderer holds on one device, from when that is opened until it fails or is closed.

use std::sync::Arc;

use glam::Vec3;
use scoria_engine::{Pen, Scene};
use scoria_vk::{Buffer, Device, Graph, Image, Instance, Surface, Swapchain, Window};

use crate::error::Result;
use crate::render::common::view::gather::Views;
use crate::render::common::{DeviceOptions, PassStats, RenderSettings, Stats};
use crate::render::gi::ProbeCache;
use crate::render::gpu_scene::GpuScene;
use crate::render::lighting::{Shadows, SkyCache};
use crate::render::overlay::Picks;
use crate::render::post::Passes;
use crate::render::shaders::Counters;

pub(crate) struct Session {
    pub(crate) graph: Graph,
    pub(crate) scene: GpuScene,
    pub(crate) sky: SkyCache,
    pub(crate) probes: ProbeCache,
    pub(crate) shadows: Shadows,
    pub(crate) views: Views,
    pub(crate) passes: Passes,
    pub(crate) picks: Picks,
    #[cfg(feature = "shaders")]
    pub(super) gpu_passes: crate::render::gpu_pass::RunningPasses,
    /// Of the last frame, and of the one before.
    pub(crate) counters: [Buffer<Counters>; 2],
    pub(super) swapchain: Option<Swapchain>,
    pub(super) offscreen: Option<Image>,
    instance: Arc<Instance>,
}

/// What a frame draws.
pub(crate) struct Job<'a> {
    pub(crate) scene: &'a mut Scene,
    pub(crate) settings: &'a RenderSettings,
    pub(crate) lines: &'a [([Vec3; 2], Pen)],
}

impl Session {
    pub(crate) fn open(options: &DeviceOptions, window: Option<Arc<dyn Window>>) -> Result<Self> {
        let instance = Instance::new(options.validate, window.as_deref())?;
        let surface = window.map(|window| Surface::new(&instance, window)).transpose()?;
        let device = Device::new(&instance, options.device.as_deref(), surface.as_ref(), &options.faults)?;
        Ok(Self {
            graph: Graph::new(&device)?,
            scene: GpuScene::new(&device)?,
            sky: SkyCache::default(),
            probes: ProbeCache::default(),
            shadows: Shadows::new(),
            views: Views::default(),
            passes: Passes::new(),
            picks: Picks::default(),
            #[cfg(feature = "shaders")]
            gpu_passes: Default::default(),
            counters: [Buffer::readback(&device, "statistics", 1)?, Buffer::readback(&device, "statistics", 1)?],
            swapchain: surface.map(|surface| Swapchain::new(&device, surface)).transpose()?,
            offscreen: None,
            instance,
        })
    }

    pub(crate) fn stats(&self, before_last: bool) -> Result<Stats> {
        let (counters, inventory) =
            (self.counters[usize::from(before_last)].read()?[0], self.graph.device().inventory());
        let passes =
            self.graph.pass_times(before_last)?.into_iter().map(|it| PassStats { name: it.name, gpu_ms: it.gpu_ms });
        let mut stats = Stats {
            instances_total: self.scene.instance_count,
            instances_drawn: counters.instances as usize,
            triangles_drawn: u64::from(counters.triangles_high) << 32 | u64::from(counters.triangles_low),
            vertices_deformed: counters.vertices_deformed as usize,
            lights_total: self.scene.lights.count,
            lights_visible: counters.lights as usize,
            lights_shadowed: self.shadows.shadowed,
            lights_past_budget: self.shadows.left_out,
            shadows_redrawn: counters.shadows_redrawn as usize,
            draw_calls: self.graph.draw_calls(),
            uploaded_bytes: self.graph.uploaded_bytes(),
            gpu_memory_bytes: inventory.bytes,
            gpu_objects: inventory.allocations + inventory.descriptors + inventory.pipelines,
            gpu_objects_made: self.graph.device().objects_made(),
            passes: passes.collect(),
            ..Stats::default()
        };
        self.scene.features().for_each(|it| it.report(&counters, &mut stats));
        Ok(stats)
    }

    /// Fails if the validation layer objects to anything, leaks included.
    pub(crate) fn close(self) -> Result<()> {
        let log = self.instance.validation_log().clone();
        drop(self);
        Ok(log.check()?)
    }
}
