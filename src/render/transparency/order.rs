//! Finds the transparent instances that culling kept, and sorts the blended ones back to front.

use scoria_vk::{BufferHandle, Dispatch, Graph};

use crate::error::Result;
use crate::render::common::{Sorted, SparseKeys, sort_counted, sort_sparse};
use crate::render::geometry::{Culling, DrawList};
use crate::render::shaders::{
    BlendCommands, BlendRuns, CullTransparent, DEPTH_KEY_BITS, INSTANCE_GROUP_SLOTS, ParticleCull, QUADS_AT_ONCE,
};
use crate::render::vfx::Particles;

/// The keys of glass, for [`Culling::by_state`], and of all that is blended, for [`by_depth`].
/// For picking, blended instances count as glass.
pub(crate) fn cull(graph: &mut Graph, culling: &Culling<'_>, for_picking: bool) -> [SparseKeys; 2] {
    let Culling { gpu_scene, view, slots, ref visited, ref history, ref selected_lods, .. } = *culling;
    let particles = culling.features.get::<Particles>().handles();
    let quads = if culling.sees { particles.count } else { 0 };
    let first_quad = gpu_scene.instance_slots.next_multiple_of(INSTANCE_GROUP_SLOTS);
    let mut new_keys = |name: &'static str, len: u32, most: u32| {
        let runs = len.div_ceil(INSTANCE_GROUP_SLOTS) as usize;
        let mut keyed = graph.buffer("keyed runs", runs);
        graph.transfer("reset keyed runs").clear(&mut keyed, 0..runs);
        SparseKeys { items: graph.buffer(name, len as usize), keyed, most: most as usize }
    };
    let mut glass = new_keys("glass keys", first_quad, slots);
    let mut blended = new_keys("blend keys", first_quad + quads, gpu_scene.most_blended + quads);
    let shader = CullTransparent {
        scene: gpu_scene.buffers(),
        visited,
        history,
        selected_lods,
        glass: &mut glass.items,
        blended: &mut blended.items,
        glass_keyed: &mut glass.keyed,
        blended_keyed: &mut blended.keyed,
        for_picking: for_picking.into(),
        view,
        slots,
        lod_slots: gpu_scene.lod_slots(),
    };
    graph.compute_indirect("cull transparent", (visited, 0), gpu_scene.specialise(shader));
    if quads > 0 {
        let SparseKeys { items: keys, keyed, .. } = &mut blended;
        let shader = ParticleCull { quads: particles.get(), view, keys, keyed, first_key: first_quad, count: quads };
        graph.compute("cull quads", Dispatch::Row(quads), shader);
    }
    [glass, blended]
}

/// The list has one state.
pub(super) fn by_depth(
    graph: &mut Graph,
    culling: &Culling<'_>,
    keys: SparseKeys,
    counters: &mut BufferHandle<u32>,
) -> Result<DrawList> {
    let sorted = sort_sparse(graph, keys, 1 << DEPTH_KEY_BITS)?;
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
    let most = (2 * gpu_scene.most_blended + len as u32 / QUADS_AT_ONCE + 1).min(len as u32);
    let mut commands = graph.draw_commands("blend commands", most as usize);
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
