//! Light culling and light binning, for tiled shading.

mod bins;
pub(crate) mod vertex;

pub(crate) use bins::Bins;
use glam::UVec2;
use scoria_vk::{BufferHandle, Dispatch, ImageHandle};

use super::shadow::Shadows;
use crate::error::Result;
use crate::render::common::{RenderView, sort};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{LightCull, LightGather, VisibleLight};

pub(crate) struct BinnedLights {
    /// For each slot, `NONE` if it was culled.
    keys: BufferHandle<UVec2>,
    pub(crate) visible: BufferHandle<VisibleLight>,
    pub(crate) bins: Bins,
}

pub(crate) fn bin(cx: &mut ViewContext<'_>, depth: &ImageHandle) -> Result<BinnedLights> {
    let (depth, shadowed) = (cx.binning_depth(depth), &cx.features.get::<Shadows>().lights(cx.graph, cx.camera)?);
    let ViewContext { ref mut graph, gpu_scene, camera, ref mut counters, .. } = *cx;
    let (view, lights, slots) = (&camera.view, &gpu_scene.lights, gpu_scene.light_slots);
    let (mut keys, planes) = (graph.buffer("light keys", slots as usize), planes(camera, depth.is_some()));
    graph.compute(
        "cull lights",
        Dispatch::Row(slots),
        LightCull { lights, keys: &mut keys, planes, eye: view.eye, slots },
    );
    let kept = sort(graph, keys.alias(), 1)?;

    let mut visible = graph.buffer("visible lights", slots as usize);
    let mut spheres = graph.buffer("light spheres", slots as usize);
    let gather = LightGather {
        lights,
        kept: &kept.items,
        count: &kept.count,
        visible: &mut visible,
        spheres: &mut spheres,
        counters,
        eye: view.eye,
        exposure: view.exposure,
        shadowed,
        shadowed_count: shadowed.capacity() as u32,
    };
    graph.compute("gather lights", Dispatch::Row(slots), gather);
    Ok(BinnedLights { keys, visible, bins: Bins::new(graph, view, &spheres, kept.count, depth)? })
}

/// Planes of zeros keep everything.
pub(crate) fn planes(camera: &RenderView, culls: bool) -> [[f32; 4]; 6] {
    camera.planes.map(|it| if culls { it.normal.extend(it.offset).into() } else { [0.0; 4] })
}
