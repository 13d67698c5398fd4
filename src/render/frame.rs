//! One frame, from top to bottom.

use scoria_engine::{Scene, ToneMap};
use scoria_vk::{ImageHandle, Load};

use super::post::{self, Encoding};
use super::view::Viewpoint;
use super::visibility::Targets;
use super::{DebugView, Renderer, cull, debug, light, pyramid, visibility};
use crate::Result;

impl Renderer {
    pub(super) fn frame(&mut self, scene: &mut Scene, target: &mut ImageHandle, encoding: Encoding) -> Result<()> {
        let (graph, settings) = (&mut self.graph, &self.settings);
        let viewpoint = Viewpoint::new(scene.active_camera(), target.size());
        let view = &viewpoint.view;
        let environment = scene.environment().clone();

        let (tables, mut history) = self.scene.update(graph, scene)?;
        let mut counters = graph.buffer("counters", 1);
        graph.transfer("reset counters").clear(&mut counters, 0..1);

        // Draw what was visible a frame ago, then whatever that does not hide.
        let mut targets = Targets::new(graph, view);
        let early = cull::early(graph, &tables, &viewpoint, settings, &mut history, &mut counters)?;
        visibility::rasterise(graph, "draw early", &tables, view, &early, &mut targets, Load::Clear);
        let pyramid = pyramid::build(graph, &targets.depth);
        if settings.culls_occluded() {
            let late = cull::late(graph, &tables, &viewpoint, &pyramid, &mut history, &mut counters)?;
            visibility::rasterise(graph, "draw late", &tables, view, &late, &mut targets, Load::Keep);
        }

        let lights = light::bin(graph, &tables, &viewpoint, settings, &targets.depth, &mut counters)?;
        let color = visibility::shade(graph, &tables, view, &targets, &lights, &environment);

        // The graph drops whichever passes the chosen picture does not need.
        let (color, tone_map) = match settings.debug_view {
            DebugView::Off => (color, viewpoint.tone_map),
            DebugView::LightHeat => (debug::light_heat(graph, view, &lights), ToneMap::None),
            DebugView::DepthPyramid(level) => (debug::depth_pyramid(graph, view, &pyramid, level), ToneMap::None),
        };
        post::output(graph, &color, tone_map, encoding, target);
        graph.download(&counters, &self.counters);
        Ok(())
    }
}
