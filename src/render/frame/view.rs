//! One camera's picture, from top to bottom.

use scoria_engine::{AntiAliasing, Blend, Effects, Map, Stage, ToneMap};
use scoria_vk::{Graph, ImageHandle, Load};

use super::data::FrameData;
use super::{Frame, composite_target};
use crate::error::{Error, Result};
use crate::render::common::{DebugView, RenderView, copy, new_counters};
use crate::render::geometry::{Culling, GBuffer, Targets, motion, visibility};
use crate::render::gpu_scene::Textures;
use crate::render::lighting::{light, ssao, ssr};
use crate::render::outdoors::water;
use crate::render::overlay::{debug, gizmo};
use crate::render::post::{Output, PostChain, taa};
use crate::render::shaders::{
    BLENDED, Lighting, MULTISAMPLED, SHOW_CASCADES, SHOW_LEVELS, SHOW_NORMALS, SSAO, SSR, VERTEX_LIT,
};
use crate::render::transparency;
use crate::render::vfx::decal::cull;

impl Frame<'_> {
    /// The graph drops whichever passes the picture does not need.
    pub(crate) fn view(&mut self, render_view: &RenderView, is_tone_mapped: bool) -> Result<PostChain> {
        let (view, effects, sampler_index) = (&render_view.view, &render_view.effects, self.sampler_index);
        self.specialise(effects)?;
        let Self { graph, settings, frame_data, textures, .. } = self;
        let (FrameData { gpu_scene: scene, passes, time, .. }, (ibl, backdrop, fog)) =
            (&*frame_data, frame_data.seen_by(render_view));
        let history = self.views.history(render_view);
        let counters = &mut if render_view.is_main { frame_data.counters.alias() } else { new_counters(graph) };
        let run_passes =
            |graph: &mut Graph, textures: &mut Textures, stage: Stage, color: ImageHandle, gbuffer: &GBuffer| {
                let mut own = passes.iter().filter(|it| it.applies(&stage, view));
                own.try_fold(color, |color, it| it.run(graph, textures, &color, (*view, Some(gbuffer)), sampler_index))
            };

        let kept = history.frozen.filter(|it| it.size == view.size).unwrap_or(*view);
        history.frozen = (settings.freeze_culling && render_view.is_main).then_some(kept);
        let mut culling = Culling::new(graph, scene, (render_view, settings), &mut history.visibility_history)?;
        let (samples, hiz) = visibility::draw(graph, &mut culling, history.frozen, counters)?;
        let targets = samples.resolved(graph, &culling);
        if let Some(asked) = self.asked.as_mut().filter(|_| render_view.viewport.target.is_none()) {
            asked.read(graph, (&culling, render_view), &targets)?;
        }
        let (mut depth, normals) = (targets.depth.level(0), targets.normals(graph, &culling));

        let (tight, shadowed) = (settings.binning.then_some(&depth), self.shadows.lights(graph, render_view)?);
        let lights = light::bin(graph, scene, render_view, tight, &shadowed, counters)?;
        let decals = cull::bin(graph, scene, render_view, tight, counters)?;
        let probes = frame_data.probes.bin(graph, render_view, tight)?;
        let lighting = Lighting {
            bins: lights.bins.get(),
            lights: &lights.visible,
            ibl,
            shadows: self.shadows.maps(render_view),
            decals: decals.get(scene, render_view, *time),
            probes: probes.get(),
            fog,
            exposure: view.exposure,
            unlit_exposure: view.unlit_exposure,
        };
        let occlusion =
            scene.uses(SSAO).then(|| ssao::ambient(graph, view, &depth, &normals, effects.occlusion_radius));
        let vertex_light =
            scene.uses(VERTEX_LIT).then(|| light::vertex::sum(graph, &culling, &targets.visibility, &lights, lighting));
        let shaded =
            visibility::shade(graph, &culling, &samples, (lighting, backdrop), [occlusion, vertex_light.transpose()?]);
        let mut color = match effects.reflections {
            true => ssr::trace(graph, &culling, [&depth, &normals], &shaded, sampler_index),
            false => shaded.color,
        };
        let dry_depth = water::draw(graph, (&culling, *time), lighting, &mut color, &mut depth)?;
        let motion = motion::vectors(graph, &culling, (&targets, &dry_depth), render_view.earlier);
        let mut gbuffer = GBuffer { depth, normals, motion };
        let color = run_passes(graph, textures, Stage::Opaque, color, &gbuffer)?;
        let is_drawn_over = scene.uses(BLENDED);
        #[cfg(feature = "shaders")]
        let is_drawn_over = is_drawn_over || !self.gpu_passes.is_empty();
        let opaque = (is_drawn_over && effects.anti_aliasing == AntiAliasing::Temporal).then(|| {
            let mut kept = visibility::color_image(graph, view);
            copy(graph, &color, &mut kept);
            kept
        });
        let color = transparency::draw(graph, &culling, lighting, color, &mut gbuffer.depth, counters)?;
        #[cfg(feature = "shaders")]
        let color = {
            let mut color = color;
            self.gpu_passes.draw(graph, render_view, [&mut color, &mut gbuffer.depth])?;
            color
        };

        history.path_tracer.take_if(|_| effects.tracing.is_none());
        let mut traced = None;
        if let Some(tracing) = effects.tracing {
            let path_tracer = history.path_tracer.get_or_insert_default();
            path_tracer.advance(graph, frame_data, (render_view, tracing), true)?;
            traced = path_tracer.accumulator.as_ref().and_then(|it| it.0.resolve(graph, tracing.denoise));
        }

        let cascades = (lighting.shadows, self.shadows.cascades(render_view));
        let surface = |graph: &mut Graph, shown: u32| {
            debug::surface(graph, &culling, (&targets, &gbuffer.normals), cascades, shown)
        };
        let color = match settings.debug_view {
            DebugView::Off => traced.unwrap_or(color),
            DebugView::Probes => probes.show(graph, view, color, &mut gbuffer.depth),
            DebugView::Motion => debug::motion(graph, view, &gbuffer.motion),
            DebugView::LightHeat => debug::light_heat(graph, view, &lights),
            DebugView::DepthPyramid(level) => debug::hiz(graph, view, &hiz, level),
            DebugView::Normals => surface(graph, SHOW_NORMALS),
            DebugView::Lods => surface(graph, SHOW_LEVELS),
            DebugView::Cascades => surface(graph, SHOW_CASCADES),
        };

        history.taa.take_if(|_| effects.anti_aliasing != AntiAliasing::Temporal);
        let color = match effects.anti_aliasing {
            AntiAliasing::Temporal => taa::resolve(
                graph,
                render_view,
                history.taa.get_or_insert_default(),
                (&color, opaque.as_ref()),
                &gbuffer,
                sampler_index,
            )?,
            _ => color,
        };
        let color = run_passes(graph, textures, Stage::Radiance, color, &gbuffer)?;
        let chain = PostChain::exposed(graph, color, render_view, &mut history.exposure_scale, sampler_index)?;
        if !is_tone_mapped {
            return Ok(chain);
        }
        let grading = effects.grading.as_ref().map(|it| textures.record(graph.device(), &Map::new(it))).transpose()?;
        let tone_map = if matches!(settings.debug_view, DebugView::Off | DebugView::Probes) {
            render_view.camera.tone_map
        } else {
            ToneMap::None
        };
        let chain = chain.with_tone_map(tone_map, grading.flatten());
        let (outlines, lines) =
            (self.outlines.as_ref().filter(|_| render_view.sees), self.lines.as_ref().filter(|_| render_view.sees));
        if outlines.is_none() && lines.is_none() && !passes.iter().any(|it| it.applies(&Stage::Display, view)) {
            return Ok(chain);
        }
        let mut composite = composite_target(graph, render_view.size);
        chain.resolve(
            graph,
            (&mut composite, Load::Discard),
            [0; 2],
            Blend::Replace,
            Output::Composite,
            sampler_index,
        )?;
        let mut composite = run_passes(graph, textures, Stage::Display, composite, &gbuffer)?;
        outlines.map_or(Ok(()), |it| it.draw(graph, (&culling, render_view), &targets, &mut composite, counters))?;
        lines.into_iter().for_each(|it| gizmo::draw(graph, it, render_view, &gbuffer.depth, &mut composite));
        Ok(PostChain::finished(composite, chain.dithers))
    }

    /// Sets the view's own features.
    fn specialise(&mut self, effects: &Effects) -> Result<()> {
        let multisampled = effects.anti_aliasing == AntiAliasing::Msaa4;
        if multisampled && !Targets::can_multisample(self.graph.device()) {
            return Err(Error::Limit("the device cannot multisample integers. Use temporal anti-aliasing".into()));
        }
        let features = &mut self.frame_data.gpu_scene.flags;
        let own = [(MULTISAMPLED, multisampled), (SSAO, effects.occlusion_radius > 0.0), (SSR, effects.reflections)];
        own.into_iter().for_each(|(flag, used)| *features = *features & !flag | if used { flag } else { 0 });
        Ok(())
    }
}
