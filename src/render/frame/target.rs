//! Where a frame goes: to the window, to an image that nothing reads, or back to the CPU.

use bytemuck::Pod;
use scoria_engine::With;
use scoria_vk::{Buffer, Format, Image, ImageDesc, Swapchain, Usage};

use super::session::{Job, Session};
use crate::error::Result;
use crate::render::common::{Picture, Precompile};
use crate::render::geometry::Targets;
use crate::render::overlay::Picks;
use crate::render::post::Output;
use crate::render::shaders::PROGRAMS;

const OFFSCREEN_FORMAT: Format = Format::R8G8B8A8_UNORM;
/// How often a frame is drawn again for detail that it lacked. What arrives may uncover more.
const MOST_REPEATS: usize = 8;

impl Session {
    /// `before_present` is called just before a window is given the frame.
    pub(in crate::render) fn draw(&mut self, job: Job<'_>, size: [u32; 2], before_present: &dyn Fn()) -> Result<bool> {
        match job.settings.wait_for_streaming && self.swapchain.is_none() {
            true => self.until_streamed(job, |this, job| this.draw_once(job, size, before_present)),
            false => self.draw_once(job, size, before_present),
        }
    }

    /// Draws a frame until it has all the detail that it needs, or that the budgets allow.
    fn until_streamed<T>(&mut self, mut job: Job<'_>, draw: impl Fn(&mut Self, Job<'_>) -> Result<T>) -> Result<T> {
        for _ in 0..MOST_REPEATS {
            let result = draw(self, job.again())?;
            if !self.catch_up(&mut job)? {
                return Ok(result);
            }
        }
        draw(self, job)
    }

    fn draw_once(&mut self, job: Job<'_>, size: [u32; 2], before_present: &dyn Fn()) -> Result<bool> {
        self.graph.begin()?;
        let precompiled = self.precompile(job.settings.precompile);
        let is_drawn = self.draw_begun(job, size, before_present)?;
        let put_off = if is_drawn { self.graph.programs_put_off() } else { self.most_put_off };
        self.most_put_off = if put_off == 0 { 0 } else { self.most_put_off.max(put_off) };
        self.pipeline_progress.fraction = precompiled.min(1.0 - put_off as f32 / self.most_put_off.max(1) as f32);
        Ok(is_drawn)
    }

    fn draw_begun(&mut self, job: Job<'_>, size: [u32; 2], before_present: &dyn Fn()) -> Result<bool> {
        let Some(swapchain) = &mut self.swapchain else {
            let desc = ImageDesc::new(OFFSCREEN_FORMAT, size);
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
        self.graph.present(self.swapchain.as_mut().expect("it was just acquired from"), target, before_present)?;
        Ok(true)
    }

    /// For the frame being built. Returns the share of the engine's own pipelines that is done.
    fn precompile(&mut self, when: Precompile) -> f32 {
        let device = self.graph.device();
        if when == Precompile::Off || (when == Precompile::Auto && device.is_software()) {
            return 1.0;
        }
        let is_first = !std::mem::replace(&mut self.has_begun_precompiling, true);
        if is_first {
            let screen = self.swapchain.as_ref().map_or(OFFSCREEN_FORMAT, Swapchain::format);
            device.precompile(PROGRAMS, screen, Targets::can_multisample(device));
        }
        let done = device.precompiled(when != Precompile::Background);
        self.graph.allow_general_pipelines();
        if !is_first || when == Precompile::Background {
            self.graph.allow_putting_off();
        }
        done
    }

    /// Until every camera that traces has all its samples.
    pub(in crate::render) fn converge(
        &mut self,
        job: &mut Job<'_>,
        size: [u32; 2],
        report: &dyn Fn(f32),
    ) -> Result<()> {
        self.graph.device().check_image_size("picture", size)?;
        let mut done = if job.scene.active_cameras().any(|it| it.effects.tracing.is_some()) { 0.0 } else { 1.0 };
        while done < 1.0 {
            done = self.trace(job, size)?;
            report(done);
        }
        Ok(())
    }

    pub(in crate::render) fn capture<T: Pod>(
        &mut self,
        mut job: Job<'_>,
        desc: ImageDesc,
        output: Output,
    ) -> Result<Picture<T>> {
        self.converge(&mut job, desc.size, &|_| {})?;
        let pixels = Buffer::readback(self.graph.device(), "picture", desc.size[0] as usize * desc.size[1] as usize)?;
        let settings = &job.settings.clone().with(|it| it.wait_for_streaming = true);
        self.until_streamed(Job { settings, ..job }, |this, job| {
            this.graph.begin()?;
            let mut target = this.graph.image("picture", desc);
            this.frame(job, &mut target, output)?;
            this.graph.download_image(&target, &pixels);
            Ok(this.graph.submit()?)
        })?;
        let picture = Picture::new(desc.size, pixels.read()?);
        self.gpu_scene.features.get_mut::<Picks>().poll(&self.gpu_scene.owners).map(|()| picture)
    }
}
