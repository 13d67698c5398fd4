//! One camera's picture, from top to bottom.

use scoria_engine::{AntiAliasing, Blend, Map, Stage, ToneMap};
use scoria_vk::{Graph, ImageHandle, Load};

use super::{Frame, new_sheet};
use crate::render::cull::Culling;
use crate::render::post::{Film, Output, temporal};
use crate::render::scene::Textures;
use crate::render::shaders::{
    Backdrop, FOG, Fog, Lighting, MULTISAMPLED, OCCLUDED, REFLECTING, Surroundings, VERTEX_LIT,
};
use crate::render::stats::new_counters;
use crate::render::view::Viewpoint;
use crate::render::visibility::{Buffers, Targets};
use crate::render::{
    DebugView, debug, decal, deform, light, motion, occlusion, pyramid, reflection, translucent, visibility,
};
use crate::{Error, Result};

impl Frame<'_> {
    /// The graph drops whichever passes the picture does not need.
    pub(super) fn view(&mut self, viewpoint: &Viewpoint, toned: bool) -> Result<Film> {
        let (view, effects, filtering) = (&viewpoint.view, &viewpoint.effects, self.sky.0.filtering);
        let (surroundings, backdrop, fog) = self.prepare(viewpoint)?;
        let Self { graph, settings, tables: scene, textures, passes, .. } = self;
        let (memory, mut uncounted) = (self.views.memory(viewpoint), new_counters(graph));
        let counters = if viewpoint.is_main { &mut self.counters } else { &mut uncounted };
        let run_passes =
            |graph: &mut Graph, textures: &mut Textures, stage: Stage, color: ImageHandle, buffers: &Buffers| {
                let mut own = passes.iter().filter(|it| it.applies(&stage, view));
                own.try_fold(color, |color, it| it.run(graph, textures, &color, (*view, Some(buffers)), filtering))
            };

        // Draw what was visible a frame ago, then whatever that does not hide.
        let history = memory.verdicts.fit(graph, scene.instance_slots as usize)?;
        let (mut culling, mut samples) =
            (Culling::new(graph, scene, viewpoint, history), Targets::new(graph, view, scene.uses(MULTISAMPLED)));
        let early = culling.early(graph, settings, counters)?;
        deform::pose(graph, scene, counters);
        visibility::rasterise(graph, "draw early", &culling, &early, &mut samples, Load::Clear);
        let farthest = samples.farthest(graph, &culling);
        let pyramid = pyramid::build(graph, &farthest);
        if settings.culls_occluded() {
            let late = culling.late(graph, &pyramid, counters)?;
            deform::pose(graph, scene, counters);
            visibility::rasterise(graph, "draw late", &culling, &late, &mut samples, Load::Keep);
        }
        let targets = samples.resolved(graph, &culling);
        let (normals, motion) =
            (targets.normals(graph, &culling), motion::vectors(graph, &culling, &targets, viewpoint.earlier));
        let mut buffers = Buffers { depth: targets.depth, normals, motion };

        let (tight, shadowed) = (settings.binning.then_some(&buffers.depth), self.shadows.lights(graph, viewpoint)?);
        let lights = light::bin(graph, scene, viewpoint, tight, &shadowed, counters)?;
        let decals = decal::bin(graph, scene, viewpoint, tight, counters)?;
        let lighting = Lighting {
            bins: lights.bins.get(),
            lights: &lights.visible,
            surroundings,
            shadows: self.shadows.maps(viewpoint),
            decals: decals.get(scene, viewpoint, self.time),
            fog,
            exposure: view.exposure,
            unlit_exposure: view.unlit_exposure,
        };
        let occlusion = scene
            .uses(OCCLUDED)
            .then(|| occlusion::ambient(graph, view, &buffers.depth, &buffers.normals, effects.occlusion_radius));
        let vertex_light =
            scene.uses(VERTEX_LIT).then(|| light::vertex::sum(graph, &culling, &targets.visibility, &lights, lighting));
        let shaded =
            visibility::shade(graph, &culling, &samples, (lighting, backdrop), [occlusion, vertex_light.transpose()?]);
        let color = match effects.reflections {
            true => reflection::trace(graph, &culling, &buffers, &shaded, surroundings),
            false => shaded.color,
        };
        let color = run_passes(graph, textures, Stage::Opaque, color, &buffers)?;
        let color = translucent::draw(graph, &culling, lighting, color, &mut buffers.depth, counters)?;

        let (color, tone_map) = match settings.debug_view {
            DebugView::Off => (color, viewpoint.camera.tone_map),
            DebugView::Motion => (debug::motion(graph, view, &buffers.motion), ToneMap::None),
            DebugView::LightHeat => (debug::light_heat(graph, view, &lights), ToneMap::None),
            DebugView::DepthPyramid(level) => (debug::depth_pyramid(graph, view, &pyramid, level), ToneMap::None),
        };
        memory.temporal.take_if(|_| effects.anti_aliasing != AntiAliasing::Temporal);
        let color = match effects.anti_aliasing {
            AntiAliasing::Temporal => {
                temporal::resolve(graph, viewpoint, &mut memory.temporal, &color, &buffers, filtering)?
            }
            _ => color,
        };
        let color = run_passes(graph, textures, Stage::Radiance, color, &buffers)?;
        let film = Film::exposed(graph, color, viewpoint, &mut memory.gain, filtering)?;
        if !toned {
            return Ok(film);
        }
        let grading = effects.grading.as_ref().map(|it| textures.record(graph.device(), &Map::new(it))).transpose()?;
        let film = film.toned(tone_map, grading.flatten());
        if !passes.iter().any(|it| it.applies(&Stage::Display, view)) {
            return Ok(film);
        }
        let mut sheet = new_sheet(graph, viewpoint.size);
        film.print(graph, (&mut sheet, Load::Discard), [0; 2], Blend::Replace, Output::Sheet, filtering)?;
        Ok(Film::developed(run_passes(graph, textures, Stage::Display, sheet, &buffers)?, film.dithers))
    }

    /// Sets the view's own features, and gives the environment as it sees that.
    fn prepare(
        &mut self,
        Viewpoint { view, effects, viewport, .. }: &Viewpoint,
    ) -> Result<(Surroundings, Backdrop, Fog)> {
        let multisampled = effects.anti_aliasing == AntiAliasing::Msaa4;
        if multisampled && !Targets::can_multisample(self.graph.device()) {
            return Err(Error::Limit("the device cannot multisample integers. Use temporal anti-aliasing"));
        }
        let fog = self.environment.fog.filter(|it| it.density > 0.0);
        let own = [
            (MULTISAMPLED, multisampled),
            (OCCLUDED, effects.occlusion_radius > 0.0),
            (REFLECTING, effects.reflections),
            (FOG, fog.is_some()),
        ];
        own.into_iter()
            .for_each(|(flag, used)| self.tables.features = self.tables.features & !flag | if used { flag } else { 0 });

        let (mut surroundings, mut backdrop) = self.sky;
        [&mut surroundings.ambient, &mut surroundings.scale, &mut backdrop.scale]
            .into_iter()
            .for_each(|it| *it *= view.exposure);
        if viewport.blend != Blend::Replace {
            backdrop = bytemuck::Zeroable::zeroed();
        }
        let fog = fog.map_or(bytemuck::Zeroable::zeroed(), |it| Fog {
            color: it.color * view.exposure,
            density: it.density,
            altitude: view.eye.y - it.height,
            falloff: it.falloff,
            start: it.start,
        });
        Ok((surroundings, backdrop, fog))
    }
}
