//! The start of every frame, whether it draws, traces or bakes: brings the GPU up to date with the world.

use bytemuck::Zeroable;
use scoria_engine::{AntiAliasing, Blend, Environment, Scene};
use scoria_vk::BufferHandle;

use crate::Result;
use crate::render::custom::pass::Ready;
use crate::render::probe::{self, ProbeHandles};
use crate::render::scene::SceneHandles;
use crate::render::session::Session;
use crate::render::shaders::{Backdrop, Counters, FOG, Fog, Surroundings};
use crate::render::stats::new_counters;
use crate::render::view::Viewpoint;
use crate::render::{DebugView, RenderSettings, particle, sky, trail};

/// The scene, as all views share it.
pub(in crate::render) struct Setting {
    pub(in crate::render) tables: SceneHandles,
    /// Not exposed.
    pub(in crate::render) sky: (Surroundings, Backdrop),
    pub(super) probes: ProbeHandles,
    pub(super) passes: Vec<Ready>,
    pub(super) counters: BufferHandle<Counters>,
    pub(super) time: f64,
    environment: Environment,
}

impl Session {
    pub(in crate::render) fn set(
        &mut self,
        scene: &mut Scene,
        viewpoints: &[Viewpoint],
        settings: &RenderSettings,
    ) -> Result<Setting> {
        self.picks.poll(&self.scene)?;
        if settings.time_passes {
            self.graph.time_passes();
        }
        let (graph, textures) = (&mut self.graph, &mut self.scene.textures);
        let (passes, environment) = (self.passes.gather(graph.device(), scene, textures), scene.environment().clone());
        let sky_image = sky::image(&environment);
        let gradings = viewpoints.iter().filter_map(|it| it.effects.grading.as_ref());
        gradings.chain(sky_image.iter().map(|it| &it.texture)).for_each(|it| textures.require(it));
        viewpoints.iter().filter_map(|it| it.viewport.target.as_ref()).for_each(|it| textures.require_canvas(it));
        probe::require(scene, textures);
        #[cfg(feature = "gui")]
        crate::render::gui::require(scene, textures);
        let moves = settings.debug_view == DebugView::Motion
            || viewpoints.iter().any(|it| it.effects.anti_aliasing == AntiAliasing::Temporal)
            || passes.iter().any(|it| it.reads("motion_at"));

        let mut tables = self.scene.update(graph, scene, moves)?;
        self.picks.follow(&self.scene);
        let textures = &mut self.scene.textures;
        let sky_image = sky_image.map(|it| textures.record(graph.device(), &it)).transpose()?.flatten();
        let sky = self.sky.update(graph, &mut tables, &environment, sky_image)?;
        let probes = self.probes.update(graph, scene, &mut tables, textures, sky.0.filtering)?;
        tables.features |= if environment.fog.is_some_and(|it| it.density > 0.0) { FOG } else { 0 };
        let mut counters = new_counters(graph);
        trail::advance(graph, &tables);
        particle::simulate(graph, &tables, &mut counters);
        Ok(Setting { tables, sky, probes, passes, counters, time: scene.time().elapsed, environment })
    }
}

impl Setting {
    pub(in crate::render) fn exposed_sky(&self, exposure: f32) -> (Surroundings, Backdrop) {
        let (mut surroundings, mut backdrop) = self.sky;
        [&mut surroundings.ambient, &mut surroundings.scale, &mut backdrop.scale]
            .into_iter()
            .for_each(|it| *it *= exposure);
        (surroundings, backdrop)
    }

    /// The environment as one view sees it.
    pub(in crate::render) fn seen_by(
        &self,
        Viewpoint { view, viewport, .. }: &Viewpoint,
    ) -> (Surroundings, Backdrop, Fog) {
        let (surroundings, backdrop) = self.exposed_sky(view.exposure);
        let fog = self.environment.fog.filter(|it| it.density > 0.0).map_or(Fog::zeroed(), |it| Fog {
            color: it.color * view.exposure,
            density: it.density,
            altitude: view.eye.y - it.height,
            falloff: it.falloff,
            start: it.start,
        });
        (surroundings, if viewport.blend == Blend::Replace { backdrop } else { Backdrop::zeroed() }, fog)
    }
}
