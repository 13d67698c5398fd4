//! Skins and morphs what a phase of culling kept, as far as its level of detail needs.
//!
//! Posed vertices last until their pose changes, so no later phase, view or frame poses them again.

use scoria_vk::{BufferHandle, Dispatch, Graph};

use crate::render::gpu_scene::handles::GpuSceneHandles;
use crate::render::shaders::{DEFORM_THREADS, NONE, SkinningPlan, SkinningPose};

/// The GPU alone knows how many batches there are, so a fixed number of groups shares them.
const MOST_GROUPS: u32 = 2048;

pub(crate) fn pose(graph: &mut Graph, gpu_scene: &GpuSceneHandles, counters: &mut BufferHandle<u32>) {
    let own = &gpu_scene.deformations;
    if own.batches == 0 {
        return;
    }
    let (mut batches, mut batch_count) =
        (graph.buffer("batches", own.batches as usize), graph.buffer("batch count", 1));
    graph.transfer("reset batches").clear(&mut batch_count, 0..1);
    let shader = SkinningPlan {
        deformations: &mut own.records.alias(),
        batches: &mut batches,
        batch_count: &mut batch_count,
        counters,
        count: own.slots,
    };
    graph.compute("plan poses", Dispatch::Row(own.slots), shader);
    let shader = SkinningPose {
        batches: &batches,
        batch_count: &batch_count,
        deformations: &own.records,
        meshes: gpu_scene.buffers().meshes,
        joints: &own.joints,
        weights: &own.weights,
        geometry: &mut gpu_scene.geometry().alias(),
        motion_frame: if gpu_scene.motion { own.frame } else { NONE },
    };
    graph.compute("pose vertices", Dispatch::Row(own.batches.min(MOST_GROUPS) * DEFORM_THREADS), shader);
}
