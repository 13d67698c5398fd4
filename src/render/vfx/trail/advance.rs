//! Grows trails, and makes the vertices of trails and paths. See `shaders/vfx/trail`.

use scoria_vk::{BufferHandle, Dispatch, Graph};

use super::extrusion::ExtrusionHandles;
use crate::render::gpu_scene::{GpuSceneHandles, Region};
use crate::render::shaders::{EXTRUSION_THREADS, TrailAdvance, TrailBuild, View};

pub(crate) fn advance(graph: &mut Graph, gpu_scene: &GpuSceneHandles, extrusions: &ExtrusionHandles) {
    let [first_instance, first_mesh] =
        [gpu_scene.first(Region::Extrusions), gpu_scene.meshes.first_extrusion].map(|it| it + extrusions.first);
    let shader = TrailAdvance {
        extrusions: &extrusions.records,
        entities: &extrusions.transforms,
        spines: &mut extrusions.spines.alias(),
        knots: &mut extrusions.knots.alias(),
        instances: &mut gpu_scene.instances.alias(),
        transforms: &mut gpu_scene.transforms.alias(),
        previous_transforms: &mut gpu_scene.previous_transforms.alias(),
        meshes: &mut gpu_scene.buffers().meshes.alias(),
        motion: gpu_scene.motion.into(),
        count: extrusions.count,
        first_instance,
        first_mesh,
        frame: gpu_scene.clock.frame,
        now: gpu_scene.clock.ticks(),
        seconds: gpu_scene.clock.seconds as f32,
    };
    graph.compute("advance trails", Dispatch::Row(extrusions.count), shader);
}

/// Of those that a view's `visibility_history` keep; or without any, of those that cast shadows. Each is built once for each
/// change, but for a ribbon that faces the view.
pub(super) fn build(
    graph: &mut Graph,
    gpu_scene: &GpuSceneHandles,
    extrusions: &ExtrusionHandles,
    view: View,
    visibility_history: Option<&BufferHandle<u32>>,
) {
    let shader = TrailBuild {
        extrusions: &extrusions.records,
        spines: &mut extrusions.spines.alias(),
        knots: &extrusions.knots,
        keys: &extrusions.keys,
        meshes: gpu_scene.buffers().meshes,
        geometry: &mut gpu_scene.geometry().alias(),
        visibility_history: visibility_history.unwrap_or(gpu_scene.geometry()),
        for_shadows: visibility_history.is_none().into(),
        view,
        count: extrusions.count,
        first_instance: gpu_scene.first(Region::Extrusions) + extrusions.first,
        now: gpu_scene.clock.ticks(),
    };
    graph.compute("build extrusions", Dispatch::Row(extrusions.count * EXTRUSION_THREADS), shader);
}
