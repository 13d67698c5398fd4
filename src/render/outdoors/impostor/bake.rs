//! Photographs models for the baker of impostors, in a GPU scene of their own.

use scoria_engine::{ImpostorData, ImpostorSettings, Scene, Subject};
use scoria_vk::{Dispatch, Graph};

use crate::error::Result;
use crate::render::common::{RenderSettings, Views};
use crate::render::geometry::{Visible, visibility};
use crate::render::gpu_scene::{GpuScene, Residency};
use crate::render::shaders::ImpostorBake;

pub(crate) fn bake(
    graph: &mut Graph,
    mut gpu_scene: GpuScene,
    subject: &Subject,
    settings: &ImpostorSettings,
    report: &dyn Fn(f32),
) -> Result<ImpostorData> {
    let mut views = Views::default();
    let whole = RenderSettings { culling: false, lod_error: 0.0, ..RenderSettings::default() };
    scoria_engine::bake_impostor(subject, settings, |scene: &mut Scene, side: u32, done: f32| {
        report(done);
        graph.begin()?;
        let cameras = views.gather(scene, [side; 2], &whole);
        let mut frame = gpu_scene.begin_frame(graph, scene, &cameras, &whole, Residency::Whole)?;
        let cx = &mut frame.view(&cameras[0], views.history(&cameras[0]));
        let (Visible { culling, targets, .. }, graph) = (visibility::draw(cx)?, &mut *cx.graph);
        let mut samples = graph.buffer("samples", 4 * (side * side) as usize);
        let shader = ImpostorBake {
            drawn: culling.drawn(),
            visibility: &targets.visibility,
            depth: &targets.depth,
            samples: &mut samples,
        };
        let shader = culling.gpu_scene.specialise_joined(graph, shader);
        graph.compute("bake impostor", Dispatch::Grid([side; 2]), shader);
        let result = graph.fetch(&samples, samples.capacity())?;
        graph.submit()?;
        Ok(bytemuck::cast_vec(result.read()?))
    })
}
