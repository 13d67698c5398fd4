//! A traced picture, which takes samples from frame to frame.

use bytemuck::bytes_of;
use scoria_engine::Tracing;
use scoria_vk::{Buffer, Dispatch, Graph, ImageHandle};

use super::batches::BatchScheduler;
use super::denoise::denoise;
use super::{Traced, Tracer};
use crate::error::Result;
use crate::render::common::{DebugView, RenderView};
use crate::render::geometry::color_image;
use crate::render::gpu_scene::{GpuSceneHandles, RenderFeatures, ViewContext};
use crate::render::lighting::{Fogs, SkyLight, fog};
use crate::render::shaders::{
    Backdrop, PathTracerCamera, PathTracerCorners, PathTracerResolve, PathTracerSplit, PixelSums, TracedFog, View,
};

const DENOISING_ROUNDS: u32 = 5;

/// What a camera that traces carries from frame to frame.
#[derive(Default)]
struct PathTracerState {
    tracer: Tracer,
    /// With the bytes of all that it depends on, besides the trees.
    accumulator: Option<(Accumulator, Vec<u8>)>,
}

/// The sums of a picture's pixels.
pub(crate) struct Accumulator {
    view: View,
    seed: u32,
    sums: Buffer<PixelSums>,
    batches: BatchScheduler,
}

/// For a camera that traces, in a frame that shows nothing: does one frame's work, and returns the share that is done.
pub(crate) fn trace_unseen(cx: &mut ViewContext<'_>, tracing: Tracing) -> Result<f32> {
    let ViewContext { ref mut graph, gpu_scene, features, camera, .. } = *cx;
    cx.history.get::<PathTracerState>().advance(graph, (gpu_scene, features), (camera, tracing), false)
}

/// Likewise in a frame that shows the picture so far, which it returns once each pixel has a sample.
pub(crate) fn trace(cx: &mut ViewContext<'_>) -> Result<Option<ImageHandle>> {
    let ViewContext { ref mut graph, gpu_scene, features, camera, .. } = *cx;
    let Some(tracing) = camera.effects.tracing else {
        cx.history.forget::<PathTracerState>();
        return Ok(None);
    };
    if [gpu_scene.is_joined::<PathTracerCorners>(graph), gpu_scene.is_joined::<PathTracerCamera>(graph)] != [true; 2] {
        cx.history.forget::<PathTracerState>();
        return Ok(None);
    }
    let state = cx.history.get::<PathTracerState>();
    state.advance(graph, (gpu_scene, features), (camera, tracing), true)?;
    let shown = state.accumulator.as_ref().filter(|_| cx.settings.debug_view == DebugView::Off);
    Ok(shown.and_then(|it| it.0.resolve(graph, tracing.denoise)))
}

impl PathTracerState {
    fn advance(
        &mut self,
        graph: &mut Graph,
        (gpu_scene, features): (&GpuSceneHandles, &RenderFeatures),
        (camera, tracing): (&RenderView, Tracing),
        is_watched: bool,
    ) -> Result<f32> {
        let (view, sky) = (camera.view, features.get::<SkyLight>());
        let volumes = features.get::<Fogs>().volumes(graph)?;
        let (ibl, backdrop, fog) = (sky.ibl(&view), sky.backdrop(camera), fog::traced(features, &view, &volumes));
        let Some(traced) = self.tracer.advance(graph, gpu_scene, features, &view, |_| true)? else {
            self.accumulator.iter_mut().for_each(|it| it.0.batches.rewind());
            return Ok(0.0);
        };
        let timeless = View { time: 0.0, ..view };
        let subject =
            [bytes_of(&timeless), bytes_of(&ibl), bytes_of(&backdrop), bytes_of(&fog.layer), bytes_of(&fog.aerial)]
                .concat();
        let kept = self.accumulator.take().filter(|it| (it.0.view.size, it.0.seed) == (view.size, tracing.seed));
        let (accumulator, known) = self.accumulator.insert(match kept {
            Some(kept) => kept,
            None => (Accumulator::new(graph, view, tracing.seed)?, Vec::new()),
        });
        let samples = tracing.samples.max(1);
        if std::mem::replace(known, subject) != *known || accumulator.batches.whole() > samples {
            accumulator.batches.rewind();
            accumulator.view = view;
        }
        accumulator.accumulate(graph, &traced, (backdrop, fog), samples, is_watched)
    }
}

impl Accumulator {
    pub(crate) fn new(graph: &Graph, view: View, seed: u32) -> Result<Self> {
        let [pixels, threads] =
            [1, 8].map(|group| view.size.map(|it| it.next_multiple_of(group)).element_product() as usize);
        if pixels > u32::MAX as usize / size_of::<PixelSums>() {
            return Err(crate::error::Error::Limit("a traced picture is past the limit of 82 million pixels".into()));
        }
        Ok(Self {
            view,
            seed,
            sums: Buffer::new(graph.device(), "traced picture", pixels)?,
            batches: BatchScheduler::new(threads, seed),
        })
    }

    /// Adds a batch, unless it has its samples. Returns the share that is done, which is 1 only then.
    pub(crate) fn accumulate(
        &mut self,
        graph: &mut Graph,
        traced: &Traced<'_>,
        (backdrop, fog): (Backdrop, TracedFog<'_>),
        samples: u32,
        is_watched: bool,
    ) -> Result<f32> {
        let Some(batch) = self.batches.next(graph, samples, is_watched)? else { return Ok(1.0) };
        let sums = &mut graph.import(&self.sums);
        traced.run(
            graph,
            batch,
            PathTracerCamera { world: traced.world(), batch, view: self.view, backdrop, fog, sums },
        );
        Ok((self.batches.done() / samples as f32).min(0.9999))
    }

    /// None until each pixel has a sample.
    pub(crate) fn resolve(&self, graph: &mut Graph, denoises: bool) -> Option<ImageHandle> {
        let (view, len) = (self.view, self.sums.capacity());
        (self.batches.whole() > 0).then(|| {
            let (sums, mut color) = (graph.import(&self.sums), color_image(graph, &view));
            let denoised = match denoises {
                true => {
                    let (mut light, mut guides) = (graph.buffer("noisy", len), graph.buffer("guides", len));
                    let shader = PathTracerSplit { sums: &sums, light: &mut light, guides: &mut guides, view };
                    graph.compute("denoise: split", Dispatch::Grid(view.size.into()), shader);
                    denoise(graph, light, &guides, view.size, DENOISING_ROUNDS)
                }
                false => sums.cast(),
            };
            let shader = PathTracerResolve {
                sums: &sums,
                denoised: &denoised,
                is_denoised: denoises.into(),
                color: &mut color,
                size: view.size,
            };
            graph.compute("path tracer: resolve", Dispatch::Grid(view.size.into()), shader);
            color
        })
    }
}
