//! Two-phase culling into indirect draws, after Haar and Aaltonen, "GPU-Driven Rendering Pipelines", 2015.
//!
//! Each phase gives every instance that it keeps a key, of its raster state and its level of detail. Sorting the keys makes
//! the instance list, and each run of equal keys becomes a command. The host's work does not depend on the scene.

use glam::UVec2;
use scoria_vk::{BufferHandle, Faces, Graph, ImageHandle, Indirect, Threads};

use super::scene::SceneHandles;
use super::shaders::{
    BlendCommands, BlendRuns, COMMAND_THREADS, Counters, CullCommands, CullEarly, CullLate, CullTranslucent,
    DEPTH_KEY_BITS, DISPLACED, Detail, DrawCommand, Drawn, IMPOSTOR, MASKED, QUADS_AT_ONCE, STATE_IMPOSTOR,
    STATE_SPECIAL, TERRAIN, THIN, View,
};
use super::sort::{Sorted, sort, sort_counted};
use super::view::Viewpoint;
use super::{RenderSettings, particle};
use crate::Result;

/// Indirect draws, and the instances that they count through.
pub(super) struct DrawList {
    /// The slot of each instance is the value.
    pub(super) sorted: BufferHandle<UVec2>,
    /// The same room for each state.
    pub(super) commands: BufferHandle<DrawCommand>,
    /// For each state.
    pub(super) counts: BufferHandle<u32>,
}

impl DrawList {
    /// The keys are a state below `states`, times the scene's slots for levels, plus a level.
    pub(super) fn of(
        graph: &mut Graph,
        scene: &SceneHandles,
        sorted: Sorted,
        states: u32,
        counters: &mut BufferHandle<Counters>,
    ) -> Self {
        let level_slots = scene.level_slots();
        let mut commands = graph.buffer("draw commands", (states * level_slots) as usize);
        let mut counts = graph.buffer("draw counts", states as usize);
        let shader = CullCommands {
            sorted: &sorted.items,
            count: &sorted.count,
            levels: scene.levels(),
            commands: &mut commands,
            command_counts: &mut counts,
            counters,
            level_slots,
        };
        graph.compute("write commands", Threads::Row(states * COMMAND_THREADS), shader);
        Self { sorted: sorted.items, commands, counts }
    }

    /// The draws of one state.
    pub(super) fn state<'a>(&'a self, scene: &'a SceneHandles, state: u32, faces: Faces) -> Indirect<'a, DrawCommand> {
        let (Self { commands, counts, .. }, room) = (self, scene.level_slots());
        Indirect {
            indices: scene.geometry(),
            commands,
            range: state * room..(state + 1) * room,
            counts,
            count_index: state,
            faces,
        }
    }
}

/// What the phases of one view hand on.
pub(super) struct Culling<'a> {
    pub(super) scene: &'a SceneHandles,
    pub(super) view: View,
    pub(super) sees: bool,
    /// Zero if the view sees nothing, like the next.
    pub(super) slots: u32,
    quads: u32,
    pub(super) history: BufferHandle<u32>,
    pub(super) details: BufferHandle<Detail>,
}

impl<'a> Culling<'a> {
    pub(super) fn new(
        graph: &mut Graph,
        scene: &'a SceneHandles,
        viewpoint: &Viewpoint,
        history: BufferHandle<u32>,
    ) -> Self {
        let (slots, quads) = if viewpoint.sees { (scene.instance_slots, scene.quads.count) } else { (0, 0) };
        Self {
            scene,
            view: viewpoint.view,
            sees: viewpoint.sees,
            slots,
            quads,
            history,
            details: graph.buffer("levels chosen", slots as usize),
        }
    }

    /// What a shader needs to find the surface at a pixel.
    pub(super) fn drawn(&self) -> Drawn<'_> {
        Drawn { scene: self.scene.tables(), details: &self.details, view: self.view }
    }

    pub(super) fn early(
        &mut self,
        graph: &mut Graph,
        settings: &RenderSettings,
        counters: &mut BufferHandle<Counters>,
    ) -> Result<DrawList> {
        let mut keys = graph.buffer("draw keys", self.slots as usize);
        let shader = CullEarly {
            scene: self.scene.tables(),
            deformations: &mut self.scene.deformations.records.alias(),
            history: &mut self.history,
            keys: &mut keys,
            details: &mut self.details,
            view: self.view,
            slots: self.slots,
            level_slots: self.scene.level_slots(),
            lod_error: settings.lod_error,
            test_frustum: settings.culling.into(),
            test_occlusion: settings.culls_occluded().into(),
        };
        graph.compute("cull early", Threads::Row(self.slots), self.scene.specialise(shader));
        self.by_state(graph, keys, counters)
    }

    pub(super) fn late(
        &mut self,
        graph: &mut Graph,
        pyramid: &ImageHandle,
        counters: &mut BufferHandle<Counters>,
    ) -> Result<DrawList> {
        let Self { scene, view, slots, ref mut history, ref details, .. } = *self;
        let (mut keys, level_slots) = (graph.buffer("draw keys", slots as usize), scene.level_slots());
        let shader = CullLate {
            scene: scene.tables(),
            deformations: &mut scene.deformations.records.alias(),
            history,
            keys: &mut keys,
            details,
            view,
            pyramid,
            slots,
            level_slots,
        };
        graph.compute("cull late", Threads::Row(slots), scene.specialise(shader));
        self.by_state(graph, keys, counters)
    }

    /// The keys of glass, for [`by_state`](Self::by_state), and of all that is blended, for [`by_depth`](Self::by_depth).
    /// For picking, blended instances count as glass.
    pub(super) fn translucent(&self, graph: &mut Graph, for_picking: bool) -> [BufferHandle<UVec2>; 2] {
        let Self { scene, view, slots, quads, ref history, ref details, .. } = *self;
        let [mut glass, mut blended] =
            [("glass keys", slots), ("blend keys", slots + quads)].map(|it| graph.buffer(it.0, it.1 as usize));
        let level_slots = scene.level_slots();
        let shader = CullTranslucent {
            scene: scene.tables(),
            history,
            details,
            glass: &mut glass,
            blended: &mut blended,
            for_picking: for_picking.into(),
            view,
            slots,
            level_slots,
        };
        graph.compute("cull translucent", Threads::Row(slots), scene.specialise(shader));
        particle::cull(graph, self, &mut blended);
        [glass, blended]
    }

    pub(super) fn by_state(
        &self,
        graph: &mut Graph,
        keys: BufferHandle<UVec2>,
        counters: &mut BufferHandle<Counters>,
    ) -> Result<DrawList> {
        let states = match () {
            () if self.scene.uses(IMPOSTOR) => STATE_IMPOSTOR + 1,
            () if self.scene.uses(MASKED | DISPLACED | THIN | TERRAIN) => 2 * STATE_SPECIAL,
            () => STATE_SPECIAL,
        };
        let level_slots = self.scene.level_slots();
        let sorted = sort(graph, keys, states * level_slots)?;
        Ok(DrawList::of(graph, self.scene, sorted, states, counters))
    }

    /// The list has one state.
    pub(super) fn by_depth(
        &self,
        graph: &mut Graph,
        keys: BufferHandle<UVec2>,
        counters: &mut BufferHandle<Counters>,
    ) -> Result<DrawList> {
        let sorted = sort(graph, keys, 1 << DEPTH_KEY_BITS)?;
        let (Self { scene, details, .. }, len) = (self, sorted.items.capacity());
        let mut starts = Sorted { items: graph.buffer("blend runs", len), count: sorted.count.alias() };
        let shader = BlendRuns {
            scene: scene.tables(),
            sorted: &sorted.items,
            count: &sorted.count,
            details,
            starts: &mut starts.items,
        };
        graph.compute("find blend runs", Threads::Row(len as u32), scene.specialise(shader));
        let starts = sort_counted(graph, starts, 1);

        // Each instance may start a run and end one.
        let most = (2 * self.slots + len as u32 / QUADS_AT_ONCE + 1).min(len as u32);
        let mut commands = graph.buffer("blend commands", most as usize);
        let shader = BlendCommands {
            levels: scene.levels(),
            sorted: &sorted.items,
            count: &sorted.count,
            starts: &starts.items,
            run_count: &starts.count,
            details,
            commands: &mut commands,
            counters,
            quad_indices: scene.quads.indices,
        };
        graph.compute("write blend commands", Threads::Row(most), shader);
        Ok(DrawList { sorted: sorted.items, commands, counts: starts.count })
    }
}
