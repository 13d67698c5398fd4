//! The renderer: mirrors a [`Scene`] on the GPU, and draws it. [`frame`] reads from top to bottom.

mod cull;
mod custom;
mod debug;
mod decal;
mod deform;
mod frame;
mod gizmo;
#[cfg(feature = "gui")]
mod gui;
mod light;
mod motion;
mod occlusion;
mod outline;
mod particle;
mod pick;
mod picture;
mod post;
mod pyramid;
mod reflection;
mod resident;
mod scene;
mod settings;
mod shadow;
mod sky;
mod sort;
mod stats;
#[cfg(test)]
mod tests;
mod trail;
mod translucent;
mod view;
mod visibility;

/// Generated from `shaders/` by `build.rs`.
mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

use std::sync::Arc;

use bytemuck::Pod;
use scoria_engine::Scene;
use scoria_vk::{
    AdapterInfo, Buffer, Device, Format, Graph, Image, ImageDesc, ImageHandle, Instance, Surface, Swapchain, Usage,
    Window,
};

pub use picture::Picture;
pub use settings::{DebugView, DeviceOptions, RenderSettings};
pub use stats::{PassStats, Stats};

use crate::Result;
use custom::pass::Passes;
use pick::Picks;
use post::Output;
use scene::GpuScene;
use shaders::Counters;
use shadow::Shadows;
use sky::SkyCache;
use view::Views;

/// Draws scenes, to a window or off screen. Each frame starts with [`Scene::update`].
///
/// It may be dropped and made again at any time: the new one picks the whole scene up. Do so after it fails, unless
/// only a size was refused.
pub struct Renderer {
    /// What the next frame does.
    pub settings: RenderSettings,
    graph: Graph,
    scene: GpuScene,
    sky: SkyCache,
    shadows: Shadows,
    views: Views,
    passes: Passes,
    picks: Picks,
    /// Of the last frame, and of the one before.
    counters: [Buffer<Counters>; 2],
    swapchain: Option<Swapchain>,
    offscreen: Option<Image>,
    instance: Arc<Instance>,
}

impl Renderer {
    /// A renderer without a window.
    pub fn new(options: &DeviceOptions) -> Result<Self> {
        Self::open(options, None)
    }

    /// A renderer that [`draw`](Self::draw)s to a window, such as winit's.
    pub fn for_window(options: &DeviceOptions, window: Arc<dyn Window>) -> Result<Self> {
        Self::open(options, Some(window))
    }

    fn open(options: &DeviceOptions, window: Option<Arc<dyn Window>>) -> Result<Self> {
        let instance = Instance::new(options.validate, window.as_deref())?;
        let surface = window.map(|window| Surface::new(&instance, window)).transpose()?;
        let device = Device::new(&instance, options.device.as_deref(), surface.as_ref())?;
        Ok(Self {
            settings: RenderSettings::default(),
            graph: Graph::new(&device)?,
            scene: GpuScene::new(&device)?,
            sky: SkyCache::default(),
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

    /// The device in use.
    pub fn device(&self) -> &AdapterInfo {
        self.graph.device().info()
    }

    /// Draws a frame to the window, whose size in pixels is `size`; or, without one, to an image that nothing reads.
    ///
    /// Returns before the GPU is done. False if the window cannot be drawn to just now, as when it is minimised.
    pub fn draw(&mut self, scene: &mut Scene, size: [u32; 2]) -> Result<bool> {
        self.scene.preload(&scene.update_within(self.settings.upload_budget.max(1)));
        self.graph.begin()?;
        let Some(swapchain) = &mut self.swapchain else {
            let desc = ImageDesc::new(Format::R8G8B8A8_UNORM, size);
            let kept = self.offscreen.take().filter(|image| image.desc() == desc);
            let image = kept.map_or_else(|| Image::new(self.graph.device(), "picture", desc, Usage::COLOR), Ok)?;
            let mut target = self.graph.import_image(self.offscreen.insert(image));
            self.frame(scene, &mut target, Output::Codes)?;
            self.graph.submit()?;
            return Ok(true);
        };
        let Some(mut target) = self.graph.acquire(swapchain, size, self.settings.vsync)? else { return Ok(false) };
        let output = Output::Window { encodes_srgb: swapchain.encodes_srgb() };
        self.frame(scene, &mut target, output)?;
        self.graph.present(self.swapchain.as_mut().expect("it was just acquired from"), target)?;
        Ok(true)
    }

    /// Waits for the files that are loading, draws a frame off screen and waits for that: tone mapped, in 8-bit sRGB.
    pub fn capture(&mut self, scene: &mut Scene, size: [u32; 2]) -> Result<Picture<u8>> {
        self.capture_as(scene, ImageDesc::new(Format::R8G8B8A8_UNORM, size), Output::Codes)
    }

    /// Likewise: linear radiance times exposure, not tone mapped.
    pub fn capture_linear(&mut self, scene: &mut Scene, size: [u32; 2]) -> Result<Picture<f32>> {
        self.capture_as(scene, ImageDesc::new(Format::R32G32B32A32_SFLOAT, size), Output::Radiance)
    }

    fn capture_as<T: Pod>(&mut self, scene: &mut Scene, desc: ImageDesc, output: Output) -> Result<Picture<T>> {
        self.graph.device().check_image_size("picture", desc.size)?;
        let pixels = Buffer::readback(self.graph.device(), "picture", desc.size[0] as usize * desc.size[1] as usize)?;
        scene.assets().wait();
        scene.update();
        self.graph.begin()?;
        let mut target: ImageHandle = self.graph.image("picture", desc);
        self.frame(scene, &mut target, output)?;
        self.graph.download_image(&target, &pixels);
        self.graph.submit()?;
        let picture = Picture::new(desc.size, pixels.read()?);
        self.picks.poll(&self.scene).map(|()| picture)
    }

    /// Waits until the GPU has finished every frame.
    pub fn finish(&self) -> Result<()> {
        Ok(self.graph.device().finish()?)
    }

    /// The last frame's passes, resources and barriers, as JSON.
    pub fn graph_json(&self) -> String {
        self.graph.to_json()
    }

    /// The last frame's passes, resources and barriers, for Graphviz.
    pub fn graph_dot(&self) -> String {
        self.graph.to_dot()
    }

    /// Drops the renderer. With validation on, this fails if the layer objects to anything, leaks included.
    pub fn close(self) -> Result<()> {
        let log = self.instance.validation_log().clone();
        drop(self);
        Ok(log.check()?)
    }
}

/// Every Vulkan device, in the order that [`DeviceOptions::device`] counts them.
pub fn devices() -> Result<Vec<AdapterInfo>> {
    Ok(Instance::new(false, None)?.adapters()?)
}
