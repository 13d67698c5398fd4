//! Two-phase culling into indirect draws, after Haar and Aaltonen, "GPU-Driven Rendering Pipelines", 2015.
//!
//! Each phase picks the instance groups to visit, and gives every instance that it keeps a key, of its raster state and its level
//! of detail. Sorting the keys makes the instance list, and each run of equal keys becomes a command. The CPU's work does
//! not depend on the scene.

use glam::UVec2;
use scoria_vk::{Buffer, BufferHandle, Device, Dispatch, Faces, Graph, ImageHandle, Indirect, Variant};

use super::meshlet::{Admission, MeshletItems, Phase};
use crate::error::Result;
use crate::render::common::{RenderSettings, Sorted, SparseKeys, Table, new_work_list, sort_sparse};
use crate::render::gpu_scene::{ClassVariant, GpuSceneHandles, RenderFeatures, ViewContext};
use crate::render::shaders::{
    BLENDED, COMMAND_THREADS, CUTTING_ROLES, CullCommands, CullEarly, CullEarlyGroups, CullLate, CullLateGroups,
    CullParams, DISPLACED, DrawCommand, Drawn, HAS_FADES, HAS_MSAA, IMPOSTOR, INSTANCE_GROUP_SLOTS, MASKED,
    MESHLET_SLICES, MeshletInstances, PHASE_EARLY, PHASE_LATE, PHASE_ONLY, ROLE_GLASS, SCAN_THREADS, SEEN_WORDS,
    SHAPING_ROLES, SOFT_RASTER_CARD_KEYS, SORT_SHORTEST_RUN, STATE_BOTH_SIDES, STATE_FRONTS, STATE_IMPOSTOR,
    STATE_MIRRORED, STATE_SPECIAL, STATE_USERS, SelectedLod, TERRAIN, THIN, TransmissionTailTint, View,
    VisibilitySpecial,
};

/// A thread draws an eighth of a speck's triangles, so they have to be few: on a GPU, whose threads are slow, and on a CPU.
const MOST_TRIANGLE_BITS: [u32; 2] = [7, 12];
/// Likewise the most pixels across an impostor, all of which one thread draws.
const MOST_CARD_SPAN: [f32; 2] = [4.0, 20.0];
/// A GPU's rasteriser sets up the triangles of fewer instances sooner than the speck's pixels are cleared and merged.
const LEAST_SLOTS: [u32; 2] = [1 << 16, 0];
/// A speck's corners are snapped in floats, whose 22 bits reach 16,384 pixels.
const MOST_SIDE: u32 = 16_000;

/// Indirect draws, and the instances that they count through.
pub(crate) struct DrawList {
    /// The slot of each instance is the value.
    pub(crate) sorted: BufferHandle<UVec2>,
    pub(crate) count: BufferHandle<u32>,
    /// The same room for each state.
    pub(crate) commands: BufferHandle<DrawCommand>,
    /// For each state.
    pub(crate) counts: BufferHandle<u32>,
}

/// What a visibility buffer holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Surfaces {
    Opaque,
    Glass,
    /// Glass, and what is blended.
    Picked,
}

impl Surfaces {
    /// The special shader's form for each draw class that these surfaces may have. Glass has a class for its tail's sake, so one
    /// whose shader shapes nothing gets the engine's own form.
    pub(crate) fn users_variants(self, gpu_scene: &GpuSceneHandles) -> Vec<ClassVariant> {
        let roles = match self {
            Self::Opaque => CUTTING_ROLES,
            Self::Glass => ROLE_GLASS,
            Self::Picked => ROLE_GLASS | SHAPING_ROLES,
        };
        let mut all: Vec<ClassVariant> = gpu_scene.users_variants::<VisibilitySpecial>(roles).collect();
        for glass in gpu_scene.users_variants::<TransmissionTailTint>(roles & ROLE_GLASS) {
            if all.iter().all(|it| it.draw_class != glass.draw_class) {
                all.push(ClassVariant { variant: Variant { constant: gpu_scene.flags, code: None }, ..glass });
            }
        }
        all
    }

    /// The flags of what needs the special shader.
    pub(super) fn special_flags(self) -> u64 {
        let blended = if self == Self::Opaque { 0 } else { BLENDED };
        u64::from(MASKED | DISPLACED | THIN | TERRAIN | IMPOSTOR | blended) | HAS_FADES
    }
}

impl DrawList {
    /// A key is this plus a level. See `shaders/geometry/cull/state.glsl`.
    pub(crate) fn first_key(gpu_scene: &GpuSceneHandles, state: u32) -> u32 {
        state * gpu_scene.lod_slots() + if state >= STATE_USERS { SOFT_RASTER_CARD_KEYS } else { 0 }
    }

    /// The keys are of the states below `states`.
    pub(crate) fn of(
        graph: &mut Graph,
        gpu_scene: &GpuSceneHandles,
        sorted: Sorted,
        states: u32,
        counters: &mut BufferHandle<u32>,
    ) -> Self {
        let lod_slots = gpu_scene.lod_slots();
        let mut commands = graph.draw_commands("draw commands", (states * lod_slots) as usize);
        let mut counts = graph.buffer("draw counts", states as usize);
        let shader = CullCommands {
            sorted: &sorted.items,
            count: &sorted.count,
            lods: gpu_scene.lods(),
            commands: &mut commands,
            command_counts: &mut counts,
            counters,
            lod_slots,
        };
        graph.compute("write commands", Dispatch::Row(states * COMMAND_THREADS), shader);
        Self { sorted: sorted.items, count: sorted.count, commands, counts }
    }

    pub(crate) fn states(&self) -> u32 {
        self.counts.capacity() as u32
    }

    /// The three states from `first` on, which differ by their faces.
    pub(crate) fn by_faces(first: u32) -> impl Iterator<Item = (u32, Faces)> {
        let all = [
            (STATE_FRONTS, Faces::CounterClockwise),
            (STATE_MIRRORED, Faces::Clockwise),
            (STATE_BOTH_SIDES, Faces::Both),
        ];
        all.into_iter().map(move |(state, faces)| (first + state - STATE_FRONTS, faces))
    }

    /// Those of a draw class, which is zero for the engine's own.
    pub(crate) fn states_of(&self, draw_class: u32) -> impl Iterator<Item = (u32, Faces)> {
        let (first, sets) = if draw_class == 0 { (STATE_FRONTS, 2) } else { (STATE_USERS + 3 * (draw_class - 1), 1) };
        let firsts = (first..).step_by(STATE_SPECIAL as usize).take(sets);
        firsts.filter(|it| it + 3 <= self.states()).flat_map(Self::by_faces)
    }

    /// The draws of those.
    pub(crate) fn of_class<'a>(
        &'a self,
        gpu_scene: &'a GpuSceneHandles,
        draw_class: u32,
    ) -> impl Iterator<Item = Indirect<'a, DrawCommand>> {
        self.states_of(draw_class).map(|(state, faces)| self.state(gpu_scene, state, faces))
    }

    /// The draws of one state.
    pub(crate) fn state<'a>(
        &'a self,
        gpu_scene: &'a GpuSceneHandles,
        state: u32,
        faces: Faces,
    ) -> Indirect<'a, DrawCommand> {
        let (Self { commands, counts, .. }, room) = (self, gpu_scene.lod_slots());
        Indirect {
            indices: gpu_scene.geometry(),
            commands,
            range: state * room..(state + 1) * room,
            counts,
            count_index: state,
            faces,
        }
    }
}

/// What a view's culling remembers for the next frame.
#[derive(Default)]
struct VisibilityHistory {
    /// Of instance groups and of instances. They are only a guess, so a stale value does no harm.
    tables: Option<[Table<u32>; 2]>,
    /// Of meshlets: see `SEEN_WORDS`.
    seen: Option<[Buffer<u32>; 2]>,
    frozen: Option<View>,
}

/// What the phases of one view hand on.
pub(crate) struct Culling<'a> {
    pub(crate) gpu_scene: &'a GpuSceneHandles,
    pub(crate) features: &'a RenderFeatures,
    pub(crate) settings: &'a RenderSettings,
    pub(crate) view: View,
    pub(crate) sees: bool,
    /// What it culls by, while that is frozen.
    pub(super) frozen: Option<View>,
    /// Zero if the view sees nothing.
    pub(crate) slots: u32,
    /// See [`soft_raster_bits`].
    pub(super) soft_raster_bits: Option<u32>,
    card_span: f32,
    group_history: BufferHandle<u32>,
    pub(super) admission: Admission,
    /// The meshlets that showed a frame ago, and those that do now.
    seen: Option<[BufferHandle<u32>; 2]>,
    /// For each instance group, whether the last phase visited it. `history` and `selected_lods` hold only in those that it did.
    pub(crate) visits: BufferHandle<u32>,
    /// Those that it did, as a work list.
    pub(crate) visited: BufferHandle<u32>,
    pub(crate) history: BufferHandle<u32>,
    pub(crate) selected_lods: BufferHandle<SelectedLod>,
}

impl<'a> Culling<'a> {
    pub(super) fn new(cx: &mut ViewContext<'a>) -> Result<Self> {
        let ViewContext { ref mut graph, gpu_scene, features, settings, camera, .. } = *cx;
        let (kept, device) = (cx.history.get::<VisibilityHistory>(), graph.device());
        let frozen = kept.frozen.filter(|it| it.size == camera.view.size).unwrap_or(camera.view);
        kept.frozen = (settings.freeze_culling && camera.is_main).then_some(frozen);
        let [group_history, history] = match &mut kept.tables {
            Some(tables) => tables,
            none => none.insert([Table::new(device, "instance group history")?, Table::new(device, "cull history")?]),
        };
        let room = gpu_scene.feedback.view_room;
        let (new_seen, is_new) =
            (|| Buffer::new(graph.device(), "meshlets seen", SEEN_WORDS as usize), kept.seen.is_none());
        let seen = match kept.seen.take() {
            _ if room.meshlets == 0 || !settings.culls_occluded() => None,
            Some([earlier, last]) => Some([last, earlier]),
            None => Some([new_seen()?, new_seen()?]),
        };
        let mut seen_handles = seen.as_ref().map(|it| it.each_ref().map(|it| graph.import(it)));
        for bits in seen_handles.iter_mut().flatten().skip(usize::from(!is_new)) {
            graph.transfer("reset meshlets seen").clear(bits, 0..SEEN_WORDS as usize);
        }
        kept.seen = seen;
        let slots = if camera.sees { gpu_scene.instance_slots } else { 0 };
        let instance_groups = gpu_scene.instance_slots.div_ceil(INSTANCE_GROUP_SLOTS) as usize;
        Ok(Self {
            gpu_scene,
            features,
            settings,
            view: camera.view,
            sees: camera.sees,
            frozen: kept.frozen,
            slots,
            soft_raster_bits: soft_raster_bits(graph.device(), gpu_scene, &camera.view, settings),
            card_span: MOST_CARD_SPAN[usize::from(graph.device().is_software())],
            group_history: group_history.fit(graph, instance_groups)?,
            admission: Admission::new(graph, gpu_scene, room, 0),
            seen: seen_handles,
            visits: graph.buffer("instance group visits", instance_groups),
            visited: new_work_list(graph, "visited instance groups", instance_groups),
            history: history.fit(graph, gpu_scene.instance_slots as usize)?,
            selected_lods: graph.buffer("selected LODs", slots as usize),
        })
    }

    /// What a shader needs to find the surface at a pixel.
    pub(crate) fn drawn(&self) -> Drawn<'_> {
        Drawn { scene: self.gpu_scene.buffers(), selected_lods: &self.selected_lods, view: self.view }
    }

    pub(crate) fn cull_params(&self) -> CullParams {
        CullParams {
            view: self.view,
            lod_error: self.settings.lod_error,
            test_frustum: self.settings.culling.into(),
            soft_raster_triangles: self.soft_raster_bits.filter(|it| *it > 0).map_or(0, |it| 1 << it),
            soft_raster_card_span: self.card_span,
        }
    }

    pub(super) fn early(&mut self, graph: &mut Graph, counters: &mut BufferHandle<u32>) -> Result<DrawList> {
        let (cull_params, mut keys, first_key) = (self.cull_params(), self.new_keys(graph), self.first_meshlet_key());
        let SparseKeys { items, keyed, .. } = &mut keys;
        let Self { gpu_scene, settings, view, slots, ref mut visits, ref mut history, ref mut selected_lods, .. } =
            *self;
        let (count, test_occlusion) = (keyed.capacity() as u32, settings.culls_occluded().into());
        let shader = CullEarlyGroups {
            instance_groups: gpu_scene.instance_groups.bind(settings.culling),
            history: &mut self.group_history,
            visits,
            visited: &mut self.visited,
            keyed,
            view,
            count,
            test_occlusion,
        };
        graph.compute("cull instance groups", Dispatch::Row(count), shader);
        let shader = CullEarly {
            scene: gpu_scene.buffers(),
            deformations: &mut gpu_scene.deformations.records.alias(),
            visits,
            visited: &self.visited,
            history,
            keys: items,
            keyed,
            selected_lods,
            paging: self.admission.paging(first_key),
            cull_params,
            slots,
            lod_slots: gpu_scene.lod_slots(),
            test_occlusion,
        };
        graph.compute_indirect("cull early", (&self.visited, 0), gpu_scene.specialise(shader));
        self.by_state(graph, keys, Surfaces::Opaque, counters)
    }

    pub(super) fn late(
        &mut self,
        graph: &mut Graph,
        hiz: &ImageHandle,
        counters: &mut BufferHandle<u32>,
    ) -> Result<DrawList> {
        let (cull_params, mut keys, first_key) = (self.cull_params(), self.new_keys(graph), self.first_meshlet_key());
        let SparseKeys { items, keyed, .. } = &mut keys;
        let Self { gpu_scene, view, slots, ref mut visits, ref mut history, ref mut selected_lods, .. } = *self;
        let count = keyed.capacity() as u32;
        self.visited = new_work_list(graph, "visited instance groups", count as usize);
        let shader = CullLateGroups {
            instance_groups: gpu_scene.instance_groups.bind(true),
            history: &mut self.group_history,
            visits,
            visited: &mut self.visited,
            keyed,
            view,
            hiz,
            count,
        };
        graph.compute("cull instance groups", Dispatch::Row(count), gpu_scene.specialise(shader));
        let shader = CullLate {
            scene: gpu_scene.buffers(),
            deformations: &mut gpu_scene.deformations.records.alias(),
            visits,
            visited: &self.visited,
            history,
            keys: items,
            keyed,
            selected_lods,
            paging: self.admission.paging(first_key),
            cull_params,
            hiz,
            slots,
            lod_slots: gpu_scene.lod_slots(),
        };
        graph.compute_indirect("cull late", (&self.visited, 0), gpu_scene.specialise(shader));
        self.by_state(graph, keys, Surfaces::Opaque, counters)
    }

    /// Those of the list of the early phase; or, given its HiZ pyramid, of the late one.
    pub(super) fn meshlets(
        &mut self,
        graph: &mut Graph,
        list: &DrawList,
        hiz: Option<&ImageHandle>,
        counters: &mut BufferHandle<u32>,
    ) -> Option<MeshletItems> {
        let (gpu_scene, cull_params, first_key) = (self.gpu_scene, self.cull_params(), self.first_meshlet_key());
        let mut described = self.admission.is_open().then(|| self.admission.new_described(graph))?;
        let shader = MeshletInstances {
            scene: gpu_scene.buffers(),
            list: self.admission.describe(gpu_scene, list, &mut described, first_key),
            counters,
            cull_params,
            is_late: hiz.is_some().into(),
        };
        graph.compute("meshlets: instances", Dispatch::Row(SCAN_THREADS), gpu_scene.specialise(shader));
        let phase = Phase {
            phase: if hiz.is_some() {
                PHASE_LATE
            } else if self.seen.is_some() {
                PHASE_EARLY
            } else {
                PHASE_ONLY
            },
            is_culled: self.settings.culling,
            hiz: hiz.unwrap_or(&ImageHandle::NONE),
            seen: self.seen.as_ref(),
            view: self.view,
        };
        Some(self.admission.list(graph, gpu_scene, described, phase, counters))
    }

    fn first_meshlet_key(&self) -> u32 {
        DrawList::first_key(self.gpu_scene, self.states(Surfaces::Opaque))
    }

    fn states(&self, surfaces: Surfaces) -> u32 {
        match surfaces.users_variants(self.gpu_scene).iter().map(|it| it.draw_class).max().unwrap_or(0) {
            classes if classes > 0 || self.gpu_scene.uses(IMPOSTOR) => STATE_USERS + 3 * classes,
            _ if self.gpu_scene.uses(surfaces.special_flags()) => STATE_IMPOSTOR,
            _ => STATE_FRONTS + STATE_SPECIAL,
        }
    }

    /// One for each slot.
    fn new_keys(&self, graph: &mut Graph) -> SparseKeys {
        const _: () = assert!(INSTANCE_GROUP_SLOTS == SORT_SHORTEST_RUN);
        let (most, groups) = (self.slots as usize, self.visits.capacity());
        SparseKeys {
            items: graph.buffer("draw keys", most),
            keyed: graph.buffer("keyed instance groups", groups),
            most,
        }
    }

    pub(crate) fn by_state(
        &self,
        graph: &mut Graph,
        keys: SparseKeys,
        surfaces: Surfaces,
        counters: &mut BufferHandle<u32>,
    ) -> Result<DrawList> {
        let states = self.states(surfaces);
        let meshlet_keys = if self.admission.is_open() { states * MESHLET_SLICES } else { 0 };
        let sorted = sort_sparse(graph, keys, DrawList::first_key(self.gpu_scene, states) + meshlet_keys)?;
        Ok(DrawList::of(graph, self.gpu_scene, sorted, states, counters))
    }
}

/// The bits of a speck's pixel that name the triangle, which are none if only meshlets are drawn in compute. None if
/// nothing is.
fn soft_raster_bits(
    device: &Device,
    gpu_scene: &GpuSceneHandles,
    view: &View,
    settings: &RenderSettings,
) -> Option<u32> {
    let (kind, has_meshlets) = (usize::from(device.is_software()), gpu_scene.feedback.view_room.meshlets > 0);
    let has_specks = settings.specks.unwrap_or(gpu_scene.instance_slots >= LEAST_SLOTS[kind]);
    let is_wanted = (has_specks || has_meshlets && settings.specks.is_none()) && device.has_wide_atomics();
    let fits = gpu_scene.instance_slots > 0 && view.size.max_element() <= MOST_SIDE && !gpu_scene.uses(HAS_MSAA);
    // The highest tells a meshlet's pixel.
    let bits = (gpu_scene.instance_slots.leading_zeros() - u32::from(has_meshlets)).min(MOST_TRIANGLE_BITS[kind]);
    (is_wanted && fits).then_some(if has_specks { bits } else { 0 })
}
