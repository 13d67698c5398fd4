//! One frame, from top to bottom: what all cameras share, and then each target. See [`camera`] for each picture.

mod data;
pub(crate) mod features;
mod session;
mod start;
mod target;
mod view;

pub(crate) use data::FrameData;
use scoria_engine::{Blend, Stage};
use scoria_vk::{BufferHandle, Format, Graph, ImageDesc, ImageHandle, Load};
pub(crate) use session::{Job, Session};

pub(crate) use super::common::view::gather::Views;
use super::common::{RenderSettings, RenderView, paint};
use super::gpu_scene::Textures;
use super::lighting::ShadowHandles;
#[cfg(feature = "gui")]
use super::overlay::gui;
use super::overlay::{Asked, Outlines, Picks, gizmo};
use super::post::{Output, PostChain};
use super::shaders::Line;
use crate::error::Result;

/// What the views of a frame share.
struct Frame<'a> {
    graph: &'a mut Graph,
    settings: &'a RenderSettings,
    views: &'a mut Views,
    textures: &'a mut Textures,
    frame_data: FrameData,
    shadows: ShadowHandles<'a>,
    outlines: Option<Outlines>,
    lines: Option<BufferHandle<Line>>,
    asked: Option<Asked>,
    #[cfg(feature = "shaders")]
    gpu_passes: &'a mut super::gpu_pass::RunningPasses,
    sampler_index: u32,
}

impl Session {
    /// A frame that only traces. Returns the share that is done of the camera that is furthest behind.
    fn trace(&mut self, Job { scene, settings, .. }: &mut Job<'_>, size: [u32; 2]) -> Result<f32> {
        self.graph.begin()?;
        let render_views = self.views.gather(self.graph.device(), scene, size, settings)?;
        let (frame_data, mut done) = (self.set(scene, &render_views, settings)?, 1f32);
        for (render_view, tracing) in render_views.iter().filter_map(|it| Some((it, it.effects.tracing?))) {
            let path_tracer = self.views.history(render_view).path_tracer.get_or_insert_default();
            done = done.min(path_tracer.advance(&mut self.graph, &frame_data, (render_view, tracing), false)?);
        }
        self.graph.submit()?;
        Ok(done)
    }

    fn frame(
        &mut self,
        Job { scene, settings, lines }: Job<'_>,
        target: &mut ImageHandle,
        output: Output,
    ) -> Result<()> {
        let _span = tracing::info_span!("build frame").entered();
        #[cfg(feature = "shaders")]
        self.gpu_passes.follow(scene);
        let render_views = self.views.gather(self.graph.device(), scene, target.size(), settings)?;
        let mut frame_data = self.set(scene, &render_views, settings)?;
        let (graph, views, textures) = (&mut self.graph, &mut self.views, &mut self.scene.textures);
        let (outlines, lines) = (Outlines::gather(graph, scene)?, gizmo::upload(graph, lines)?);
        let (asked, sampler_index) = (Picks::gather(graph, scene)?, frame_data.sky.0.sampler_index);
        let casters = (&mut frame_data.gpu_scene, &self.scene.lights.casting[..]);
        let shadows = self.shadows.update(graph, casters, &render_views, settings, &mut frame_data.counters)?;

        #[cfg(feature = "shaders")]
        self.gpu_passes.compute(graph, scene)?;

        let mut frame = Frame {
            graph,
            settings,
            views,
            textures,
            frame_data,
            shadows,
            outlines,
            lines,
            asked,
            sampler_index,
            #[cfg(feature = "shaders")]
            gpu_passes: &mut self.gpu_passes,
        };
        let (for_textures, for_target) =
            render_views.split_at(render_views.partition_point(|it| it.viewport.target.is_some()));
        for_textures
            .chunk_by(|a, b| a.viewport.target == b.viewport.target)
            .try_for_each(|it| frame.fill_canvas(it))?;
        frame.filter_canvases(&for_target[0])?;
        let chain = frame.compose(for_target, target.size(), output != Output::Radiance)?;
        chain.resolve(frame.graph, (target, Load::Discard), [0; 2], Blend::Replace, output, sampler_index)?;
        #[cfg(feature = "gui")]
        gui::draw(frame.graph, scene, frame.textures, target, output)?;

        let Frame { asked, frame_data: FrameData { counters, .. }, .. } = frame;
        let graph = &mut self.graph;
        self.counters.swap(0, 1);
        graph.download(&counters, &self.counters[0]);
        asked.map_or(Ok(()), |it| self.picks.download(graph, it, &self.scene))
    }
}

impl Frame<'_> {
    /// The pictures of the cameras of one target, laid over one another.
    fn compose(&mut self, render_views: &[RenderView], size: [u32; 2], is_tone_mapped: bool) -> Result<PostChain> {
        if let [only] = render_views
            && only.size == size
        {
            return self.view(only, is_tone_mapped);
        }
        let (mut composite, mut dithers) = (composite_target(self.graph, size), false);
        for (render_view, load) in
            render_views.iter().zip([Load::Clear].into_iter().chain(std::iter::repeat(Load::Keep)))
        {
            let chain = self.view(render_view, is_tone_mapped)?;
            chain.resolve(
                self.graph,
                (&mut composite, load),
                render_view.corner,
                render_view.viewport.blend,
                Output::Composite,
                self.sampler_index,
            )?;
            dithers |= chain.dithers;
        }
        Ok(PostChain::finished(composite, dithers))
    }

    fn fill_canvas(&mut self, render_views: &[RenderView]) -> Result<()> {
        let canvas = render_views[0].viewport.target.as_ref().and_then(|it| self.textures.canvas(self.graph, it));
        // It may have been resized since the cameras were gathered.
        let fits = |canvas: &ImageHandle| {
            render_views.iter().all(|it| it.viewport.pixels(canvas.size()) == [it.corner, it.size])
        };
        let Some(canvas) = canvas.filter(fits) else { return Ok(()) };
        let (chain, mut composite) =
            (self.compose(render_views, canvas.size(), true)?, composite_target(self.graph, canvas.size()));
        chain.resolve(
            self.graph,
            (&mut composite, Load::Discard),
            [0; 2],
            Blend::Replace,
            Output::Composite,
            self.sampler_index,
        )?;
        paint(self.graph, &composite, &canvas, self.sampler_index);
        Ok(())
    }

    /// Only the clock of `render_view` counts.
    fn filter_canvases(&mut self, render_view: &RenderView) -> Result<()> {
        for it in &self.frame_data.passes {
            if let Stage::Texture(texture) = &it.pass.stage
                && let Some(canvas) = self.textures.canvas(self.graph, texture)
            {
                let result =
                    it.run(self.graph, self.textures, &canvas.level(0), (render_view.view, None), self.sampler_index)?;
                paint(self.graph, &result, &canvas, self.sampler_index);
            }
        }
        Ok(())
    }
}

fn composite_target(graph: &mut Graph, size: [u32; 2]) -> ImageHandle {
    graph.image("composite", ImageDesc::new(Format::R16G16B16A16_SFLOAT, size))
}
