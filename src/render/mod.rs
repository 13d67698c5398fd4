//! The renderer: mirrors a [`Scene`] on the GPU, and draws it. [`frame`] reads from top to bottom.

mod bake;
mod common;
#[cfg(feature = "shaders")]
mod cook;
mod frame;
mod geometry;
mod gi;
#[cfg(feature = "shaders")]
mod gpu_pass;
mod gpu_scene;
mod lighting;
mod outdoors;
mod overlay;
mod post;
#[cfg(test)]
mod tests;
mod transparency;
mod vfx;

/// Generated from `shaders/` by `build.rs`.
#[cfg_attr(
    not(all(feature = "gui", feature = "text")),
    allow(dead_code, reason = "it has the shaders of every feature")
)]
mod shaders {
    include!(concat!(env!("OUT_DIR"), "/shaders.rs"));
}

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

pub use common::{
    DebugView, DeviceOptions, PassStats, Picture, PipelineProgress, Precompile, Quality, RenderSettings, Stats,
};
#[cfg(feature = "shaders")]
pub(crate) use cook::cook_shaders;
use frame::{Job, Session};
#[cfg(feature = "shaders")]
pub use gpu_pass::{Argument, GpuBuffer, GpuFrame, GpuPass, GpuPasses, GpuView};
use post::Output;
use scoria_engine::Scene;
use scoria_vk::{AdapterInfo, Format, ImageDesc, Instance, Window};
use winit::raw_window_handle::{HasDisplayHandle, HasWindowHandle};

use crate::error::Result;

/// How often one frame is tried again after a loss.
const RETRIES: u32 = 3;
/// How long a driver may take to reset, and how often it is tried meanwhile.
const RESET_PATIENCE: Duration = Duration::from_secs(10);
const RESET_PAUSE: Duration = Duration::from_millis(200);

/// Draws scenes, to a window or off screen. Each frame starts with [`Scene::update`].
///
/// It holds nothing that the scene lacks, but for trails, particles and what frames carry over. So when the device or
/// the surface is lost, it opens another and draws the frame again. After any other failure it frees all that it holds,
/// and starts afresh with the next frame.
///
/// ```no_run
/// # use scoria::prelude::*;
/// let mut scene = Scene::new();
/// scene.spawn((Transform::IDENTITY, MeshInstance::new(Mesh::sphere(1.0), Material::glow([1.0, 0.5, 0.1]))));
/// scene.spawn((Transform::at(0.0, 0.0, 4.0), Camera::default()));
/// Renderer::new(&DeviceOptions::default())?.capture(&mut scene, [640, 360])?.save_png("ball.png")?;
/// # scoria::Result::Ok(())
/// ```
pub struct Renderer {
    /// What the next frame does.
    pub settings: RenderSettings,
    options: DeviceOptions,
    adapter: AdapterInfo,
    /// None after a failure.
    session: Option<Session>,
    window: Option<Arc<dyn Window>>,
    /// Another thread may set it.
    pub(crate) cancels_bake: Arc<AtomicBool>,
}

impl Renderer {
    /// A renderer without a window.
    pub fn new(options: &DeviceOptions) -> Result<Self> {
        Self::open(options, None)
    }

    /// A renderer that [`draw`](Self::draw)s to a window, such as winit's.
    pub fn for_window(
        options: &DeviceOptions,
        window: Arc<impl HasWindowHandle + HasDisplayHandle + Send + Sync + 'static>,
    ) -> Result<Self> {
        Self::open(options, Some(window))
    }

    fn open(options: &DeviceOptions, window: Option<Arc<dyn Window>>) -> Result<Self> {
        let session = Session::open(options, window.clone())?;
        let (adapter, options) = (session.graph.device().info().clone(), options.clone());
        crate::logging::to_file(format_args!(
            "drawing on {}, {}, Vulkan {}",
            adapter.name, adapter.driver, adapter.api_version
        ));
        Ok(Self {
            settings: RenderSettings::default(),
            options,
            adapter,
            session: Some(session),
            window,
            cancels_bake: Arc::default(),
        })
    }

    /// The device in use.
    pub fn device(&self) -> &AdapterInfo {
        &self.adapter
    }

    /// Draws a frame to the window, whose size in pixels is `size`; or, without one, to an image that nothing reads.
    ///
    /// Returns before the GPU is done. False if the window cannot be drawn to just now, as when it is minimised.
    pub fn draw(&mut self, scene: &mut Scene, size: [u32; 2]) -> Result<bool> {
        self.draw_announced(scene, size, &|| {})
    }

    /// Likewise, with a call just before the window is given the frame.
    pub(crate) fn draw_announced(
        &mut self,
        scene: &mut Scene,
        size: [u32; 2],
        before_present: &dyn Fn(),
    ) -> Result<bool> {
        // New models share the budget with streaming, and keep a quarter of it.
        let (budget, coming) =
            (self.settings.upload_budget, self.session.as_ref().map_or(0, |it| it.gpu_scene.coming_bytes()));
        let uploads = scene.update_within(budget.saturating_sub(coming as usize).max(budget / 4).max(1));
        self.attempt(scene, |session, job| {
            session.gpu_scene.preload(&uploads);
            session.draw(job, size, before_present)
        })
    }

    /// Waits for the files that are loading, draws a frame off screen and waits for that: tone mapped, in 8-bit sRGB.
    pub fn capture(&mut self, scene: &mut Scene, size: [u32; 2]) -> Result<Picture<u8>> {
        scene.settle();
        self.attempt(scene, |session, job| {
            session.capture(job, ImageDesc::new(Format::R8G8B8A8_UNORM, size), Output::Codes)
        })
    }

    /// Likewise: linear radiance times exposure, not tone mapped.
    pub fn capture_linear(&mut self, scene: &mut Scene, size: [u32; 2]) -> Result<Picture<f32>> {
        scene.settle();
        self.attempt(scene, |session, job| {
            session.capture(job, ImageDesc::new(Format::R32G32B32A32_SFLOAT, size), Output::Radiance)
        })
    }

    /// Traces until every camera with [`Tracing`](crate::Tracing) has all its samples, and calls `progress` with the share
    /// that is done. The next frame of this size shows them. A capture does this itself.
    pub fn converge(&mut self, scene: &mut Scene, size: [u32; 2], progress: impl Fn(f32)) -> Result<()> {
        scene.settle();
        self.attempt_unseen(scene, |session, mut job| session.converge(&mut job, size, &progress))
    }

    /// As of the last [`draw`](Self::draw).
    pub fn pipeline_progress(&self) -> PipelineProgress {
        self.session.as_ref().map(|it| it.pipeline_progress).unwrap_or_default()
    }

    /// Waits until the GPU has finished every frame.
    pub fn finish(&self) -> Result<()> {
        Ok(self.session.as_ref().map_or(Ok(()), |it| it.graph.device().finish())?)
    }

    /// Waits for the last frame, and gives its figures. After a failure they are zeros.
    pub fn stats(&self) -> Result<Stats> {
        self.finish()?;
        self.session.as_ref().map_or(Ok(Stats::default()), |it| it.stats(false))
    }

    /// The same with the GPU's counts and times of the frame before, for which the next frame waits anyway.
    pub fn recent_stats(&self) -> Result<Stats> {
        self.session.as_ref().map_or(Ok(Stats::default()), |it| it.stats(true))
    }

    /// The last frame's passes, resources and barriers, as JSON.
    pub fn graph_json(&self) -> String {
        self.session.as_ref().map_or("{}".into(), |it| it.graph.to_json())
    }

    /// The last frame's passes, resources and barriers, for Graphviz.
    pub fn graph_dot(&self) -> String {
        self.session.as_ref().map_or("digraph {}".into(), |it| it.graph.to_dot())
    }

    /// Drops the renderer. With validation on, this fails if the layer objects to anything, leaks included.
    pub fn close(self) -> Result<()> {
        self.session.map_or(Ok(()), Session::close)
    }

    fn attempt<T>(&mut self, scene: &mut Scene, frame: impl Fn(&mut Session, Job<'_>) -> Result<T>) -> Result<T> {
        let lines = scene.gizmos().take();
        self.attempt_unseen(scene, |session, job| frame(session, Job { lines: &lines, ..job }))
    }

    /// After a loss the driver may be resetting, and offer no device for a while.
    fn reopen(&self, after_loss: bool) -> Result<Session> {
        let start = Instant::now();
        loop {
            match Session::open(&self.options, self.window.clone()) {
                Err(_) if after_loss && start.elapsed() < RESET_PATIENCE => std::thread::sleep(RESET_PAUSE),
                outcome => return outcome,
            }
        }
    }

    /// It leaves the gizmos for a frame that shows them.
    fn attempt_unseen<T>(
        &mut self,
        scene: &mut Scene,
        frame: impl Fn(&mut Session, Job<'_>) -> Result<T>,
    ) -> Result<T> {
        let mut retries = 0;
        loop {
            let mut session = self.session.take().map_or_else(|| self.reopen(retries > 0), Ok)?;
            let settings = &self.settings.scaled(session.graph.device().info());
            let why = match frame(&mut session, Job { scene, settings, lines: &[] }) {
                Ok(result) => {
                    if retries > 0 {
                        self.adapter.clone_from(session.graph.device().info());
                    }
                    self.session = Some(session);
                    return Ok(result);
                }
                Err(why) => why,
            };
            session.close()?;
            retries += 1;
            if !why.is_loss() || retries > RETRIES {
                return Err(why);
            }
            log::warn!("{why}. The renderer starts afresh");
        }
    }
}

/// Every Vulkan device, in the order that [`DeviceOptions::device`] counts them.
pub fn devices() -> Result<Vec<AdapterInfo>> {
    Ok(Instance::new(false, None)?.adapters()?)
}
