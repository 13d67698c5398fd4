//! Culls decals, orders them, and bins them as lights are.

use glam::{UVec2, Vec3};
use scoria_vk::{BufferHandle, Dispatch, ImageHandle};

use super::split;
use crate::error::Result;
use crate::render::common::{Sorted, sort_counted};
use crate::render::gpu_scene::{GpuSceneHandles, ViewContext};
use crate::render::lighting::{Bins, planes};
use crate::render::shaders::{Decal, DecalCull, DecalGather, Decals, GpuSceneBuffers};

const GATHERING_THREADS: u32 = 1 << 14;

pub(crate) struct BinnedDecals<'a> {
    visible: BufferHandle<UVec2>,
    bins: Bins,
    records: &'a BufferHandle<Decal>,
    gpu_scene: &'a GpuSceneHandles,
    eye: Vec3,
}

impl BinnedDecals<'_> {
    pub(crate) fn get(&self) -> Decals<'_> {
        let Self { ref visible, ref bins, records, gpu_scene, eye } = *self;
        let GpuSceneBuffers { materials, maps, parameters, .. } = gpu_scene.buffers();
        Decals {
            bins: bins.get(),
            visible,
            records,
            materials,
            maps,
            parameters,
            eye,
            time: split(gpu_scene.clock.time),
        }
    }
}

pub(crate) fn bin<'a>(cx: &mut ViewContext<'a>, depth: &ImageHandle) -> Result<BinnedDecals<'a>> {
    let (depth, eye) = (cx.binning_depth(depth), cx.camera.view.eye);
    let ViewContext { ref mut graph, gpu_scene, features, camera, ref mut counters, .. } = *cx;
    let &super::DecalHandles { ref spheres, ref records, slots } = features.get::<super::Decals>().handles();
    let mut packed_spheres = graph.buffer("decal spheres", slots as usize);
    let mut found = Sorted { items: graph.upload("no decals", 0, [])?, count: graph.upload("no decals", 1, [0])? };
    if slots > 0 {
        found = Sorted { items: graph.buffer("decals found", slots as usize), count: graph.buffer("decal count", 1) };
        graph.transfer("reset decal count").clear(&mut found.count, 0..1);
        let planes = planes(camera, depth.is_some());
        let shader =
            DecalCull { spheres, records, found: &mut found.items, count: &mut found.count, planes, eye, slots };
        graph.compute("cull decals", Dispatch::Row(slots), shader);
        found = sort_counted(graph, found, 256 * slots);
        let shader = DecalGather {
            spheres,
            visible: &found.items,
            count: &found.count,
            packed_spheres: &mut packed_spheres,
            counters,
            eye,
        };
        graph.compute("gather decals", Dispatch::Row(slots.min(GATHERING_THREADS)), shader);
    }
    Ok(BinnedDecals {
        records,
        gpu_scene,
        eye,
        visible: found.items,
        bins: Bins::new(graph, &camera.view, &packed_spheres, found.count, depth)?,
    })
}
