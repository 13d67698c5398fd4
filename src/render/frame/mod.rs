//! One frame, from top to bottom: what all cameras share, and then each render target. See [`view`] for each picture.

mod compose;
mod session;
mod target;
mod view;

use scoria_engine::Blend;
use scoria_vk::{ImageHandle, Load};
pub(crate) use session::{Job, Session};

use super::gi::live::LiveBvh;
use super::gi::path_tracer;
#[cfg(feature = "shaders")]
use super::gpu_pass::RunningPasses;
use super::gpu_scene::Residency;
use super::lighting::Shadows;
#[cfg(feature = "gui")]
use super::overlay::gui;
use super::overlay::{GizmoBuffer, Outlines, Picks};
use super::post::{Output, custom_pass};
use crate::error::Result;

impl Session {
    fn frame(&mut self, Job { scene, settings, lines }: Job<'_>, target: &mut ImageHandle, output: Output) -> Result {
        let _span = tracing::info_span!("build frame").entered();
        #[cfg(feature = "shaders")]
        self.gpu_scene.features.get_mut::<RunningPasses>().follow(scene);
        let (cameras, views) = (self.views.gather(scene, target.size(), settings), &mut self.views);
        let is_traced = cameras.iter().any(|it| it.effects.tracing.is_some());
        let residency = if is_traced { Residency::Whole } else { Residency::Streamed };
        // Each feature uploads what changed. `step` then finds one by its type.
        let frame = &mut self.gpu_scene.begin_frame(&mut self.graph, scene, &cameras, settings, residency)?;
        frame.step(Outlines::gather)?;
        frame.step(|gizmos: &mut GizmoBuffer, frame| gizmos.gather(frame.graph, lines))?;
        frame.step(Picks::gather)?;
        frame.step(Shadows::draw)?;
        frame.step(LiveBvh::update)?;
        #[cfg(feature = "shaders")]
        frame.step(RunningPasses::compute)?;

        // Those that render to textures come first, and at least one renders to the screen.
        let (for_textures, for_screen) = cameras.split_at(cameras.partition_point(|it| it.viewport.target.is_some()));
        for cameras in for_textures.chunk_by(|a, b| a.viewport.target == b.viewport.target) {
            compose::fill_canvas(frame, views, cameras)?;
        }
        custom_pass::run_on_canvases(frame, for_screen[0].view)?;
        let is_tone_mapped = output != Output::Radiance;
        let chain = compose::compose(frame, views, for_screen, target.size(), is_tone_mapped)?;
        chain.resolve(frame.graph, (target, Load::Discard), [0; 2], Blend::Replace, output, frame.sampler_index)?;
        #[cfg(feature = "gui")]
        gui::draw(frame, target, output)?;

        self.counters.swap(0, 1);
        frame.graph.download(&frame.counters, &self.counters[0]);
        frame.feedback.download(frame.graph, &frame.gpu_scene.feedback)?;
        frame.step(Picks::download)
    }

    /// Streams in all that the last frame lacked, by frames that only upload. Returns whether there was any.
    fn catch_up(&mut self, Job { scene, settings, .. }: &mut Job<'_>) -> Result<bool> {
        let has_lacked = self.gpu_scene.read_feedback()? || self.gpu_scene.coming_bytes() > 0;
        while self.gpu_scene.coming_bytes() > 0 {
            self.graph.begin()?;
            self.gpu_scene.begin_frame(&mut self.graph, scene, &[], settings, Residency::Awaited)?.graph.submit()?;
        }
        has_lacked.then(|| self.views.repeat_cuts());
        Ok(has_lacked)
    }

    /// A frame that only traces. Returns the share that is done of the camera that is furthest behind.
    fn trace(&mut self, Job { scene, settings, .. }: &mut Job<'_>, size: [u32; 2]) -> Result<f32> {
        self.graph.begin()?;
        let (cameras, mut done) = (self.views.gather(scene, size, settings), 1f32);
        let mut frame = self.gpu_scene.begin_frame(&mut self.graph, scene, &cameras, settings, Residency::Whole)?;
        for (camera, tracing) in cameras.iter().filter_map(|it| Some((it, it.effects.tracing?))) {
            done = done.min(path_tracer::accumulate::trace_unseen(
                &mut frame.view(camera, self.views.history(camera)),
                tracing,
            )?);
        }
        frame.graph.submit()?;
        Ok(done)
    }
}
