//! Skins and morphs what a phase of culling kept, as far as its level of detail needs.
//!
//! Posed vertices last until their pose changes, so no later phase, view or frame poses them again.

use scoria_vk::{BufferHandle, Graph, Threads};

use super::cull::Culling;
use super::shaders::{Counters, DEFORM_THREADS, DeformPlan, DeformPose, NONE};

/// The GPU alone knows how many batches there are, so a fixed number of groups shares them.
const MOST_GROUPS: u32 = 2048;

/// With `motion`, it also works out where the vertices were a frame ago.
pub(super) fn pose(
    graph: &mut Graph,
    culling: &Culling<'_>,
    is_last_phase: bool,
    motion: bool,
    counters: &mut BufferHandle<Counters>,
) {
    let (scene, own) = (culling.scene, &culling.scene.deformations);
    if own.batches == 0 || culling.slots == 0 {
        return;
    }
    let (mut batches, mut batch_count) =
        (graph.buffer("batches", own.batches as usize), graph.buffer("batch count", 1));
    graph.transfer("reset batches").clear(&mut batch_count, 0..1);
    let shader = DeformPlan {
        deformations: &mut own.records.alias(),
        history: &culling.history,
        details: &culling.details,
        levels: scene.levels(),
        batches: &mut batches,
        batch_count: &mut batch_count,
        counters,
        count: own.slots,
        is_last_phase: is_last_phase.into(),
    };
    graph.compute("plan poses", Threads::Row(own.slots), shader);
    let shader = DeformPose {
        batches: &batches,
        batch_count: &batch_count,
        deformations: &own.records,
        meshes: scene.tables().meshes,
        joints: &own.joints,
        weights: &own.weights,
        geometry: &mut scene.geometry().alias(),
        motion_frame: if motion { own.frame } else { NONE },
    };
    graph.compute("pose vertices", Threads::Row(own.batches.min(MOST_GROUPS) * DEFORM_THREADS), shader);
}
