//! Two-phase culling into indirect draws, after Haar and Aaltonen, "GPU-Driven Rendering Pipelines", 2015.
//!
//! Each phase gives every instance that it keeps a key, of its raster state and its mesh. Sorting the keys makes
//! the instance list, and each run of equal keys becomes a command. The host's work does not depend on the scene.

use glam::UVec2;
use scoria_vk::{BufferHandle, Graph, ImageHandle, Threads};

use super::RenderSettings;
use super::scene::SceneHandles;
use super::shaders::{COMMAND_THREADS, Counters, CullCommands, CullEarly, CullLate, DrawCommand, STATES};
use super::sort::sort;
use super::view::Viewpoint;
use crate::Result;

/// What one phase draws.
pub(super) struct DrawList {
    /// The slot of each instance is the value.
    pub(super) sorted: BufferHandle<UVec2>,
    /// For each state, room for a command for every mesh.
    pub(super) commands: BufferHandle<DrawCommand>,
    /// For each state.
    pub(super) counts: BufferHandle<u32>,
}

pub(super) fn early(
    graph: &mut Graph,
    scene: &SceneHandles,
    viewpoint: &Viewpoint,
    settings: &RenderSettings,
    history: &mut BufferHandle<u32>,
    counters: &mut BufferHandle<Counters>,
) -> Result<DrawList> {
    let slots = if viewpoint.sees { scene.instance_slots } else { 0 };
    let mut keys = graph.buffer("draw keys", slots as usize);
    let shader = CullEarly {
        scene: scene.tables(),
        history,
        keys: &mut keys,
        view: viewpoint.view,
        slots,
        mesh_slots: scene.mesh_slots,
        test_frustum: settings.culling.into(),
        test_occlusion: settings.culls_occluded().into(),
    };
    graph.compute("cull early", Threads::Row(slots), shader);
    list(graph, scene, keys, counters)
}

pub(super) fn late(
    graph: &mut Graph,
    scene: &SceneHandles,
    viewpoint: &Viewpoint,
    pyramid: &ImageHandle,
    history: &mut BufferHandle<u32>,
    counters: &mut BufferHandle<Counters>,
) -> Result<DrawList> {
    let slots = if viewpoint.sees { scene.instance_slots } else { 0 };
    let mut keys = graph.buffer("draw keys", slots as usize);
    let (view, mesh_slots) = (viewpoint.view, scene.mesh_slots);
    let shader = CullLate { scene: scene.tables(), history, keys: &mut keys, view, pyramid, slots, mesh_slots };
    graph.compute("cull late", Threads::Row(slots), shader);
    list(graph, scene, keys, counters)
}

fn list(
    graph: &mut Graph,
    scene: &SceneHandles,
    keys: BufferHandle<UVec2>,
    counters: &mut BufferHandle<Counters>,
) -> Result<DrawList> {
    let key_limit = STATES * scene.mesh_slots;
    let sorted = sort(graph, keys, key_limit)?;
    let mut commands = graph.buffer("draw commands", key_limit as usize);
    let mut counts = graph.buffer("draw counts", STATES as usize);
    let shader = CullCommands {
        sorted: &sorted.items,
        count: &sorted.count,
        meshes: &scene.meshes,
        commands: &mut commands,
        command_counts: &mut counts,
        counters,
        mesh_slots: scene.mesh_slots,
    };
    graph.compute("write commands", Threads::Row(STATES * COMMAND_THREADS), shader);
    Ok(DrawList { sorted: sorted.items, commands, counts })
}
