//! One frame, from top to bottom: what all cameras share, and then each target. See [`camera`] for each picture.

mod camera;

use scoria_engine::{AntiAliasing, Blend, Environment, Stage};
use scoria_vk::{BufferHandle, Format, Graph, ImageDesc, ImageHandle, Load};

use super::custom::pass::Ready;
use super::outline::Outlines;
use super::pick::Asked;
use super::post::{self, Film, Output};
use super::scene::{SceneHandles, Textures};
use super::session::{Job, Session};
use super::shaders::{Backdrop, Counters, Line, Surroundings};
use super::shadow::ShadowHandles;
use super::stats::new_counters;
use super::view::{Viewpoint, Views};
use super::{DebugView, RenderSettings, gizmo, particle, sky, trail};
use crate::Result;

/// What the views of a frame share.
struct Frame<'a> {
    graph: &'a mut Graph,
    settings: &'a RenderSettings,
    views: &'a mut Views,
    textures: &'a mut Textures,
    tables: SceneHandles,
    shadows: ShadowHandles<'a>,
    environment: Environment,
    /// Not exposed.
    sky: (Surroundings, Backdrop),
    passes: Vec<Ready>,
    outlines: Option<Outlines>,
    lines: Option<BufferHandle<Line>>,
    asked: Option<Asked>,
    counters: BufferHandle<Counters>,
    time: f64,
}

impl Session {
    pub(super) fn frame(
        &mut self,
        Job { scene, settings, lines }: Job<'_>,
        target: &mut ImageHandle,
        output: Output,
    ) -> Result<()> {
        self.picks.poll(&self.scene)?;
        let (graph, time) = (&mut self.graph, scene.time().elapsed);
        let viewpoints = self.views.gather(graph.device(), scene, target.size(), settings)?;
        let passes = self.passes.gather(graph.device(), scene, &mut self.scene.textures);
        let environment = scene.environment().clone();
        let sky_image = sky::image(&environment);
        let gradings = viewpoints.iter().filter_map(|it| it.effects.grading.as_ref());
        gradings.chain(sky_image.iter().map(|it| &it.texture)).for_each(|it| self.scene.textures.require(it));
        viewpoints
            .iter()
            .filter_map(|it| it.viewport.target.as_ref())
            .for_each(|it| self.scene.textures.require_canvas(it));
        let moves = settings.debug_view == DebugView::Motion
            || viewpoints.iter().any(|it| it.effects.anti_aliasing == AntiAliasing::Temporal)
            || passes.iter().any(|it| it.reads("motion_at"));

        #[cfg(feature = "gui")]
        super::gui::require(scene, &mut self.scene.textures);
        let mut tables = self.scene.update(graph, scene, moves)?;
        let (outlines, lines) = (Outlines::gather(graph, scene)?, gizmo::upload(graph, lines)?);
        let asked = self.picks.gather(graph, scene, &self.scene)?;
        let textures = &mut self.scene.textures;
        let sky_image = sky_image.map(|it| textures.record(graph.device(), &it)).transpose()?.flatten();
        let sky = self.sky.update(graph, &mut tables, &environment, sky_image)?;
        let mut counters = new_counters(graph);
        trail::advance(graph, &tables);
        particle::simulate(graph, &tables, &mut counters);
        let shadows = self.shadows.update(
            graph,
            (&mut tables, &self.scene.lights.casting),
            &viewpoints,
            settings,
            &mut counters,
        )?;

        let views = &mut self.views;
        let mut frame = Frame {
            graph,
            settings,
            views,
            textures,
            tables,
            shadows,
            environment,
            sky,
            passes,
            outlines,
            lines,
            asked,
            counters,
            time,
        };
        let (for_textures, for_target) =
            viewpoints.split_at(viewpoints.partition_point(|it| it.viewport.target.is_some()));
        for_textures
            .chunk_by(|a, b| a.viewport.target == b.viewport.target)
            .try_for_each(|it| frame.fill_canvas(it))?;
        frame.filter_canvases(&for_target[0])?;
        let film = frame.compose(for_target, target.size(), output != Output::Radiance)?;
        film.print(frame.graph, (target, Load::Discard), [0; 2], Blend::Replace, output, sky.0.filtering)?;
        #[cfg(feature = "gui")]
        super::gui::draw(frame.graph, scene, frame.textures, target, output)?;

        let Frame { asked, counters, .. } = frame;
        let graph = &mut self.graph;
        self.counters.swap(0, 1);
        graph.download(&counters, &self.counters[0]);
        asked.map_or(Ok(()), |it| self.picks.download(graph, it, &self.scene))
    }
}

impl Frame<'_> {
    /// The pictures of the cameras of one target, laid over one another.
    fn compose(&mut self, viewpoints: &[Viewpoint], size: [u32; 2], toned: bool) -> Result<Film> {
        if let [only] = viewpoints
            && only.size == size
        {
            return self.view(only, toned);
        }
        let (mut sheet, mut dithers) = (new_sheet(self.graph, size), false);
        for (viewpoint, load) in viewpoints.iter().zip([Load::Clear].into_iter().chain(std::iter::repeat(Load::Keep))) {
            let film = self.view(viewpoint, toned)?;
            film.print(
                self.graph,
                (&mut sheet, load),
                viewpoint.corner,
                viewpoint.viewport.blend,
                Output::Sheet,
                self.sky.0.filtering,
            )?;
            dithers |= film.dithers;
        }
        Ok(Film::developed(sheet, dithers))
    }

    fn fill_canvas(&mut self, viewpoints: &[Viewpoint]) -> Result<()> {
        let canvas = viewpoints[0].viewport.target.as_ref().and_then(|it| self.textures.canvas(self.graph, it));
        // It may have been resized since the cameras were gathered.
        let fits = |canvas: &ImageHandle| {
            viewpoints.iter().all(|it| it.viewport.pixels(canvas.size()) == [it.corner, it.size])
        };
        let Some(canvas) = canvas.filter(fits) else { return Ok(()) };
        let (film, mut sheet) = (self.compose(viewpoints, canvas.size(), true)?, new_sheet(self.graph, canvas.size()));
        film.print(
            self.graph,
            (&mut sheet, Load::Discard),
            [0; 2],
            Blend::Replace,
            Output::Sheet,
            self.sky.0.filtering,
        )?;
        post::paint(self.graph, &sheet, &canvas, self.sky.0.filtering);
        Ok(())
    }

    /// Only the clock of `viewpoint` counts.
    fn filter_canvases(&mut self, viewpoint: &Viewpoint) -> Result<()> {
        for it in &self.passes {
            if let Stage::Texture(texture) = &it.pass.stage
                && let Some(canvas) = self.textures.canvas(self.graph, texture)
            {
                let result =
                    it.run(self.graph, self.textures, &canvas.level(0), (viewpoint.view, None), self.sky.0.filtering)?;
                post::paint(self.graph, &result, &canvas, self.sky.0.filtering);
            }
        }
        Ok(())
    }
}

fn new_sheet(graph: &mut Graph, size: [u32; 2]) -> ImageHandle {
    graph.image("sheet", ImageDesc::new(Format::R16G16B16A16_SFLOAT, size))
}
