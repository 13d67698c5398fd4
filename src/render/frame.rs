//! One frame, from top to bottom.

use scoria_engine::{Scene, ToneMap};
use scoria_vk::{ImageHandle, Load};

use super::cull::Culling;
use super::post::{self, Output};
use super::view::Viewpoint;
use super::visibility::Targets;
use super::{DebugView, Renderer, debug, deform, light, motion, pyramid, sky, translucent, visibility};
use crate::Result;

impl Renderer {
    pub(super) fn frame(&mut self, scene: &mut Scene, target: &mut ImageHandle, output: Output) -> Result<()> {
        let (graph, settings) = (&mut self.graph, &self.settings);
        let viewpoint = Viewpoint::new(scene, target.size());
        let view = &viewpoint.view;
        let (earlier_view, moves) = (self.earlier_view.replace(*view).unwrap_or(*view), settings.needs_motion());
        let environment = scene.environment().clone();

        let (mut tables, history) = self.scene.update(graph, scene, sky::image(&environment), moves)?;
        let (surroundings, backdrop) = self.sky.update(graph, &mut tables, &environment, view.exposure)?;
        let mut counters = graph.buffer("counters", 1);
        graph.transfer("reset counters").clear(&mut counters, 0..1);

        let viewpoints = std::slice::from_ref(&viewpoint);
        let shadows =
            self.shadows.update(graph, (&mut tables, &self.scene.casting), viewpoints, settings, &mut counters)?;

        // Draw what was visible a frame ago, then whatever that does not hide.
        let (mut culling, mut targets) = (Culling::new(graph, &tables, &viewpoint, history), Targets::new(graph, view));
        let early = culling.early(graph, settings, &mut counters)?;
        deform::pose(graph, &tables, &mut counters);
        visibility::rasterise(graph, "draw early", &culling, &early, &mut targets, Load::Clear);
        let pyramid = pyramid::build(graph, &targets.depth);
        if settings.culls_occluded() {
            let late = culling.late(graph, &pyramid, &mut counters)?;
            deform::pose(graph, &tables, &mut counters);
            visibility::rasterise(graph, "draw late", &culling, &late, &mut targets, Load::Keep);
        }

        let motion = motion::vectors(graph, &culling, &targets, earlier_view);
        let shadowed = shadows.lights(graph, &viewpoint)?;
        let lights = light::bin(graph, &tables, &viewpoint, settings, &targets.depth, &shadowed, &mut counters)?;
        let lighting = lights.lighting(view, surroundings, shadows.maps(&viewpoint));
        let color = visibility::shade(graph, &culling, &targets, lighting, backdrop);
        let color = translucent::draw(graph, &culling, lighting, color, &mut targets.depth, &mut counters)?;

        // The graph drops whichever passes the chosen picture does not need.
        let (color, tone_map) = match settings.debug_view {
            DebugView::Off => (color, viewpoint.camera.tone_map),
            DebugView::Motion => (debug::motion(graph, view, &motion), ToneMap::None),
            DebugView::LightHeat => (debug::light_heat(graph, view, &lights), ToneMap::None),
            DebugView::DepthPyramid(level) => (debug::depth_pyramid(graph, view, &pyramid, level), ToneMap::None),
        };
        post::output(graph, &color, tone_map, output, target);
        graph.download(&counters, &self.counters);
        Ok(())
    }
}
