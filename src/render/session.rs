//! All that a renderer holds on one device, from when that is opened until it fails or is closed.

use std::sync::Arc;

use bytemuck::Pod;
use glam::Vec3;
use scoria_engine::{Pen, Scene};
use scoria_vk::{Buffer, Device, Format, Graph, Image, ImageDesc, Instance, Surface, Swapchain, Usage, Window};

use super::custom::pass::Passes;
use super::pick::Picks;
use super::post::Output;
use super::probe::ProbeCache;
use super::scene::GpuScene;
use super::shaders::Counters;
use super::shadow::Shadows;
use super::sky::SkyCache;
use super::view::Views;
use super::{DeviceOptions, Picture, RenderSettings};
use crate::Result;

pub(super) struct Session {
    pub(super) graph: Graph,
    pub(super) scene: GpuScene,
    pub(super) sky: SkyCache,
    pub(super) probes: ProbeCache,
    pub(super) shadows: Shadows,
    pub(super) views: Views,
    pub(super) passes: Passes,
    pub(super) picks: Picks,
    /// Of the last frame, and of the one before.
    pub(super) counters: [Buffer<Counters>; 2],
    swapchain: Option<Swapchain>,
    offscreen: Option<Image>,
    instance: Arc<Instance>,
}

/// What a frame draws.
pub(super) struct Job<'a> {
    pub(super) scene: &'a mut Scene,
    pub(super) settings: &'a RenderSettings,
    pub(super) lines: &'a [([Vec3; 2], Pen)],
}

impl Session {
    pub(super) fn open(options: &DeviceOptions, window: Option<Arc<dyn Window>>) -> Result<Self> {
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
            counters: [Buffer::readback(&device, "statistics", 1)?, Buffer::readback(&device, "statistics", 1)?],
            swapchain: surface.map(|surface| Swapchain::new(&device, surface)).transpose()?,
            offscreen: None,
            instance,
        })
    }

    pub(super) fn draw(&mut self, job: Job<'_>, size: [u32; 2]) -> Result<bool> {
        self.graph.begin()?;
        let Some(swapchain) = &mut self.swapchain else {
            let desc = ImageDesc::new(Format::R8G8B8A8_UNORM, size);
            let kept = self.offscreen.take().filter(|image| image.desc() == desc);
            let image = kept.map_or_else(|| Image::new(self.graph.device(), "picture", desc, Usage::COLOR), Ok)?;
            let mut target = self.graph.import_image(self.offscreen.insert(image));
            self.frame(job, &mut target, Output::Codes)?;
            self.graph.submit()?;
            return Ok(true);
        };
        let Some(mut target) = self.graph.acquire(swapchain, size, job.settings.vsync)? else { return Ok(false) };
        let output = Output::Window { encodes_srgb: swapchain.encodes_srgb() };
        self.frame(job, &mut target, output)?;
        self.graph.present(self.swapchain.as_mut().expect("it was just acquired from"), target)?;
        Ok(true)
    }

    /// Until every camera that traces has all its samples.
    pub(super) fn converge(&mut self, job: &mut Job<'_>, size: [u32; 2], report: &dyn Fn(f32)) -> Result<()> {
        self.graph.device().check_image_size("picture", size)?;
        let mut done = if job.scene.shots().any(|it| it.effects.tracing.is_some()) { 0.0 } else { 1.0 };
        while done < 1.0 {
            done = self.trace(job, size)?;
            report(done);
        }
        Ok(())
    }

    pub(super) fn capture<T: Pod>(&mut self, mut job: Job<'_>, desc: ImageDesc, output: Output) -> Result<Picture<T>> {
        self.converge(&mut job, desc.size, &|_| {})?;
        let pixels = Buffer::readback(self.graph.device(), "picture", desc.size[0] as usize * desc.size[1] as usize)?;
        self.graph.begin()?;
        let mut target = self.graph.image("picture", desc);
        self.frame(job, &mut target, output)?;
        self.graph.download_image(&target, &pixels);
        self.graph.submit()?;
        let picture = Picture::new(desc.size, pixels.read()?);
        self.picks.poll(&self.scene).map(|()| picture)
    }

    /// Fails if the validation layer objects to anything, leaks included.
    pub(super) fn close(self) -> Result<()> {
        let log = self.instance.validation_log().clone();
        drop(self);
        Ok(log.check()?)
    }
}
