//! Finds the transparent instances that culling kept, and sorts the blended ones back to front.

use std::sync::Arc;

use glam::UVec2;
use scoria_vk::{BufferHandle, Dispatch, Faces, Graph, Indirect, Recompiled};

use crate::error::Result;
use crate::render::common::{Sorted, SparseKeys, sort_counted, sort_sparse};
use crate::render::geometry::Culling;
use crate::render::gpu_scene::{ClassVariant, GpuSceneHandles};
use crate::render::shaders::{
    BLENDING_ROLES, BlendCommands, BlendForward, BlendRuns, BlendSlices, CullTransparent, DEPTH_KEY_BITS, DrawCommand,
    INSTANCE_GROUP_SLOTS, ParticleCull, QUADS_AT_ONCE, ROLE_QUAD,
};

/// Where users' shaders are blended, the slices of depth are as many as keep to so many draws, within these bounds.
const MOST_DRAWS: u32 = 256;
const SLICES: [u32; 2] = [4, 32];

/// All that is blended, furthest first. See `shaders/transparency/blend/order.glsl`.
pub(super) struct BlendList {
    pub(super) sorted: BufferHandle<UVec2>,
    /// The same room for each class of each slice, and how many each has.
    commands: BufferHandle<DrawCommand>,
    counts: BufferHandle<u32>,
    pub(super) slices: u32,
    /// Has the shaders of all quads in it. Until that is ready, each draws its own.
    joined: Option<Arc<Recompiled>>,
    draw_classes: u32,
    room: u32,
}

impl BlendList {
    /// The forms of the forward shader that draw it, where meshes are in these roles.
    pub(super) fn variants(&self, gpu_scene: &GpuSceneHandles, roles: u32) -> impl Iterator<Item = ClassVariant> {
        gpu_scene.variants::<BlendForward>(roles | quad_role(&self.joined)).map(|mut it| {
            it.variant.code = it.variant.code.or_else(|| self.joined.clone());
            it
        })
    }

    pub(super) fn draws<'a>(
        &'a self,
        gpu_scene: &'a GpuSceneHandles,
        slice: u32,
        draw_class: u32,
    ) -> Indirect<'a, DrawCommand> {
        let (Self { commands, counts, room, .. }, state) = (self, slice * self.draw_classes + draw_class);
        let (indices, range) = (gpu_scene.geometry(), state * room..(state + 1) * room);
        Indirect { indices, commands, range, counts, count_index: state, faces: Faces::Both }
    }
}

fn quad_role(joined: &Option<Arc<Recompiled>>) -> u32 {
    if joined.is_some() { 0 } else { ROLE_QUAD }
}

/// The keys of glass, for [`Culling::by_state`], and of all that is blended, for [`by_depth`].
/// For picking, blended instances count as glass.
pub(crate) fn cull(graph: &mut Graph, culling: &Culling<'_>, for_picking: bool) -> [SparseKeys; 2] {
    let Culling { gpu_scene, view, slots, ref visited, ref history, ref selected_lods, .. } = *culling;
    let particles = &gpu_scene.quads;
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

pub(super) fn by_depth(
    graph: &mut Graph,
    culling: &Culling<'_>,
    keys: SparseKeys,
    counters: &mut BufferHandle<u32>,
) -> Result<BlendList> {
    let mut sorted = sort_sparse(graph, keys, 1 << DEPTH_KEY_BITS)?;
    let (Culling { gpu_scene, selected_lods, .. }, len) = (culling, sorted.items.capacity());
    let joined = gpu_scene.joined_code::<BlendForward>(graph, ROLE_QUAD);
    let (particles, roles) = (&gpu_scene.quads, BLENDING_ROLES | quad_role(&joined));
    let draw_classes = gpu_scene.last_draw_class::<BlendForward>(roles) + 1;
    let (is_sliced, mut slices) = (u32::from(draw_classes > 1), 1);
    if draw_classes > 1 {
        let draws = gpu_scene.variants::<BlendForward>(roles).count() as u32;
        slices = (MOST_DRAWS / draws).clamp(SLICES[0], SLICES[1]).min(len.max(1) as u32);
        let Sorted { items, count } = &mut sorted;
        let shader = BlendSlices {
            scene: gpu_scene.buffers(),
            quads: particles.get(),
            sorted: items,
            count,
            slices,
            draw_classes,
            quad_role: quad_role(&joined),
        };
        graph.compute("slice blended list", Dispatch::Row(len as u32), gpu_scene.specialise(shader));
        sorted = sort_counted(graph, sorted, slices * draw_classes);
    }
    let mut starts = Sorted { items: graph.buffer("blend runs", len), count: sorted.count.alias() };
    let shader = BlendRuns {
        scene: gpu_scene.buffers(),
        sorted: &sorted.items,
        count: &sorted.count,
        selected_lods,
        starts: &mut starts.items,
        is_sliced,
    };
    graph.compute("find blend runs", Dispatch::Row(len as u32), gpu_scene.specialise(shader));
    let starts = sort_counted(graph, starts, 1);

    // Each instance may start a run and end one.
    let most = 2 * gpu_scene.most_blended + len as u32 / QUADS_AT_ONCE + 1;
    let (room, states) = (most.min((len as u32).div_ceil(slices)), slices * draw_classes);
    let mut commands = graph.draw_commands("blend commands", (states * room) as usize);
    let mut counts = graph.buffer("blend command counts", states as usize);
    graph.transfer("reset commands").clear(&mut counts, 0..states as usize);
    let shader = BlendCommands {
        lods: gpu_scene.lods(),
        sorted: &sorted.items,
        count: &sorted.count,
        starts: &starts.items,
        run_count: &starts.count,
        selected_lods,
        commands: &mut commands,
        command_counts: &mut counts,
        counters,
        quad_indices: particles.indices,
        room,
        is_sliced,
    };
    graph.compute("write blend commands", Dispatch::Row((states * room).min(len as u32)), shader);
    Ok(BlendList { sorted: sorted.items, commands, counts, slices, joined, draw_classes, room })
}
