//! Finds the transparent instances that culling kept, and sorts the blended ones back to front.

use glam::UVec2;
use scoria_vk::{BufferHandle, Dispatch, Graph};

use crate::error::Result;
use crate::render::common::{Sorted, sort, sort_counted};
use crate::render::geometry::{Culling, DrawList};
use crate::render::shaders::{BlendCommands, BlendRuns, CullTransparent, DEPTH_KEY_BITS, ParticleCull, QUADS_AT_ONCE};
use crate::render::vfx::Particles;

/// The keys of glass, for [`Culling::by_state`], and of all that is blended, for [`by_depth`].
/// For picking, blended instances count as glass.
pub(crate) fn cull(graph: &mut Graph, culling: &Culling<'_>, for_picking: bool) -> [BufferHandle<UVec2>; 2] {
    let Culling { gpu_scene, view, slots, ref visits, ref history, ref selected_lods, .. } = *culling;
    let particles = culling.features.get::<Particles>().handles();
    let quads = if culling.sees { particles.count } else { 0 };
    let [mut glass, mut blended] =
        [("glass keys", slots), ("blend keys", slots + quads)].map(|it| graph.buffer(it.0, it.1 as usize));
    let lod_slots = gpu_scene.lod_slots();
    let shader = CullTransparent {
        scene: gpu_scene.buffers(),
        visits,
        history,
        selected_lods,
        glass: &mut glass,
        blended: &mut blended,
        for_picking: for_picking.into(),
        view,
        slots,
        lod_slots,
    };
    graph.compute("cull transparent", Dispatch::Row(slots), gpu_scene.specialise(shader));
    if quads > 0 {
        let shader = ParticleCull { quads: particles.get(), view, keys: &mut blended, first_key: slots, count: quads };
        graph.compute("cull quads", Dispatch::Row(quads), shader);
    }
    [glass, blended]
}

/// The list has one state.
pub(super) fn by_depth(
    graph: &mut Graph,
    culling: &Culling<'_>,
    keys: BufferHandle<UVec2>,
    counters: &mut BufferHandle<u32>,
) -> Result<DrawList> {
    let sorted = sort(graph, keys, 1 << DEPTH_KEY_BITS)?;
    let (Culling { gpu_scene, selected_lods, .. }, len) = (culling, sorted.items.capacity());
    let mut starts = Sorted { items: graph.buffer("blend runs", len), count: sorted.count.alias() };
    let shader = BlendRuns {
        scene: gpu_scene.buffers(),
        sorted: &sorted.items,
        count: &sorted.count,
        selected_lods,
        starts: &mut starts.items,
    };
    graph.compute("find blend runs", Dispatch::Row(len as u32), gpu_scene.specialise(shader));
    let starts = sort_counted(graph, starts, 1);

    // Each instance may start a run and end one.
    let most = (2 * culling.slots + len as u32 / QUADS_AT_ONCE + 1).min(len as u32);
    let mut commands = graph.buffer("blend commands", most as usize);
    let shader = BlendCommands {
        lods: gpu_scene.lods(),
        sorted: &sorted.items,
        count: &sorted.count,
        starts: &starts.items,
        run_count: &starts.count,
        selected_lods,
        commands: &mut commands,
        counters,
        quad_indices: culling.features.get::<Particles>().handles().indices,
    };
    graph.compute("write blend commands", Dispatch::Row(most), shader);
    Ok(DrawList { sorted: sorted.items, commands, counts: starts.count })
}
