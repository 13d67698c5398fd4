//! Photographs models for the baker of impostors, in a GPU scene of their own.

use scoria_engine::{ImpostorData, ImpostorSettings, Scene, Subject};
use scoria_vk::{Buffer, Graph, Threads};

use super::cull::Culling;
use super::scene::GpuScene;
use super::shaders::ImpostorBake;
use super::stats::new_counters;
use super::view::Views;
use super::{RenderSettings, visibility};
use crate::Result;

pub(super) fn impostor(
    graph: &mut Graph,
    subject: &Subject,
    settings: &ImpostorSettings,
    report: &dyn Fn(f32),
) -> Result<ImpostorData> {
    let (mut mirror, mut views) = (GpuScene::new(graph.device())?, Views::default());
    let whole = RenderSettings { culling: false, lod_error: 0.0, ..RenderSettings::default() };
    scoria_engine::bake_impostor(subject, settings, |scene: &mut Scene, side: u32, done: f32| {
        report(done);
        graph.begin()?;
        let viewpoint = &views.gather(graph.device(), scene, [side; 2], &whole)?[0];
        let (tables, mut counters) = (mirror.update(graph, scene, false)?, new_counters(graph));
        let history = views.memory(viewpoint).verdicts.fit(graph, tables.instance_slots as usize)?;
        let mut culling = Culling::new(graph, &tables, viewpoint, history);
        let (targets, _) = visibility::draw(graph, &mut culling, &whole, None, &mut counters)?;

        let len = 4 * (side * side) as usize;
        let (mut samples, result) = (graph.buffer("samples", len), Buffer::readback(graph.device(), "samples", len)?);
        let shader = ImpostorBake {
            drawn: culling.drawn(),
            visibility: &targets.visibility,
            depth: &targets.depth,
            samples: &mut samples,
        };
        graph.compute("bake impostor", Threads::Grid([side; 2]), tables.specialise(shader));
        graph.download(&samples, &result);
        graph.submit()?;
        Ok(bytemuck::cast_vec(result.read()?))
    })
}
