//! Turns the instances of a list that are drawn as meshlets into draws. See `shaders/geometry/meshlet/records.glsl`.

use glam::UVec2;
use scoria_vk::{BufferHandle, Dispatch, Faces, Graph, ImageHandle, Indirect, Variant};

use super::DrawList;
use crate::render::gpu_scene::{GpuSceneHandles, MeshletRoom};
use crate::render::shaders::{
    AdmittedList, DrawCommand, IS_MESHLET_DRAW, LEAST_MESHLETS, MESHLET_TOTALS, MESHLET_TRIANGLES, MeshletGroups,
    MeshletIndices, MeshletInstance, MeshletItem, MeshletList, MeshletOffsets, MeshletTriangles, PHASE_SHADOWS, Paging,
    SCAN_THREADS, TriangleCulling, View,
};

/// The GPU alone knows how much work there is, so a fixed number shares it.
const THREADS: u32 = 1 << 13;

/// What admits instances to one list, or to the lists of one view.
pub(crate) struct Admission {
    requests: BufferHandle<u32>,
    admitted: BufferHandle<u32>,
    room: MeshletRoom,
    peaks: u32,
}

/// What the first pass writes.
pub(crate) struct Described {
    pub(crate) instances: BufferHandle<MeshletInstance>,
    pub(crate) totals: BufferHandle<u32>,
}

/// What a view's phase culls meshlets by.
pub(crate) struct Phase<'a> {
    /// One of the `PHASE_` constants.
    pub(crate) phase: u32,
    pub(crate) is_culled: bool,
    pub(crate) hiz: &'a ImageHandle,
    /// The bits of the frame before, and those of this one.
    pub(crate) seen: Option<&'a [BufferHandle<u32>; 2]>,
    pub(crate) view: View,
}

/// The meshlets that a list draws.
pub(crate) struct MeshletItems {
    described: Described,
    listed: BufferHandle<UVec2>,
    items: BufferHandle<MeshletItem>,
    view: View,
    is_shadow: bool,
    is_culled: bool,
}

/// Their triangles that are left to the rasteriser.
pub(crate) struct MeshletDraws {
    /// Takes the place of the sorted instances in a draw.
    pub(crate) listed: BufferHandle<UVec2>,
    indices: BufferHandle<u32>,
    commands: BufferHandle<DrawCommand>,
    counts: BufferHandle<u32>,
}

impl Admission {
    pub(crate) fn new(graph: &mut Graph, gpu_scene: &GpuSceneHandles, room: MeshletRoom, peaks: u32) -> Self {
        let (requests, mut admitted) = (gpu_scene.feedback.requests.alias(), gpu_scene.feedback.requests.alias());
        if room.meshlets > 0 {
            admitted = graph.buffer("meshlets admitted", 1);
            graph.transfer("reset meshlets admitted").clear(&mut admitted, 0..1);
        }
        Self { requests, admitted, room, peaks }
    }

    pub(crate) fn is_open(&self) -> bool {
        self.room.meshlets > 0
    }

    /// The keys of those that it admits start at `first_key`.
    pub(crate) fn paging(&mut self, first_key: u32) -> Paging<'_> {
        let Self { requests, admitted, room, peaks } = self;
        Paging {
            requests,
            admitted,
            capacity: room.meshlets,
            is_full_grown: room.is_full_grown.into(),
            peaks: *peaks,
            first_key,
        }
    }

    pub(crate) fn new_described(&self, graph: &mut Graph) -> Described {
        Described {
            instances: graph.buffer("meshlet instances", (self.room.meshlets / LEAST_MESHLETS) as usize),
            totals: graph.buffer("meshlet totals", MESHLET_TOTALS as usize),
        }
    }

    /// For the first pass.
    pub(crate) fn describe<'a>(
        &'a mut self,
        gpu_scene: &'a GpuSceneHandles,
        DrawList { sorted, count, .. }: &'a DrawList,
        Described { instances, totals }: &'a mut Described,
        first_key: u32,
    ) -> AdmittedList<'a> {
        let (groups, deformations) = (&gpu_scene.meshes.groups, &gpu_scene.deformations.records);
        AdmittedList { groups, deformations, sorted, count, instances, totals, paging: self.paging(first_key) }
    }

    /// Cuts and culls.
    pub(crate) fn list(
        &mut self,
        graph: &mut Graph,
        gpu_scene: &GpuSceneHandles,
        mut described: Described,
        Phase { phase, is_culled, hiz, seen, view }: Phase<'_>,
        counters: &mut BufferHandle<u32>,
    ) -> MeshletItems {
        let (Described { instances, totals }, capacity) = (&mut described, self.room.meshlets);
        let (groups, meshlets) = (&gpu_scene.meshes.groups, &gpu_scene.meshes.meshlets);
        let mut found = graph.buffer("meshlet candidates", capacity as usize);
        let [seen, mut now_seen] =
            seen.map_or([totals.alias(), self.requests.alias()], |it| it.each_ref().map(BufferHandle::alias));
        let shader = MeshletGroups {
            geometry: gpu_scene.geometry(),
            joints: &gpu_scene.deformations.joints,
            groups,
            meshlets,
            instances,
            totals,
            found: &mut found,
            requests: &mut self.requests,
            seen: &seen,
            now_seen: &mut now_seen,
            hiz,
            phase,
            test_frustum: is_culled.into(),
        };
        graph.compute("meshlets: cull", Dispatch::Row(THREADS), gpu_scene.specialise(shader));
        let (mut listed, mut items) =
            (graph.buffer("meshlets listed", capacity as usize), graph.buffer("meshlet items", capacity as usize + 1));
        let shader = MeshletList {
            geometry: gpu_scene.geometry(),
            groups,
            meshlets,
            instances,
            found: &found,
            totals,
            listed: &mut listed,
            items: &mut items,
            counters,
            capacity,
        };
        graph.compute("meshlets: list", Dispatch::Row(SCAN_THREADS), shader);
        MeshletItems { described, listed, items, view, is_shadow: phase == PHASE_SHADOWS, is_culled }
    }

    /// Once their triangles have been culled. Their states are below `states`.
    pub(crate) fn draws(
        &mut self,
        graph: &mut Graph,
        gpu_scene: &GpuSceneHandles,
        mut items: MeshletItems,
        states: u32,
    ) -> MeshletDraws {
        let (MeshletItems { described: Described { instances, totals }, listed, items, .. }, room) =
            (&mut items, self.room.triangles);
        let shader = MeshletOffsets { totals, items, requests: &mut self.requests, peaks: self.peaks };
        graph.compute("meshlets: offsets", Dispatch::Row(SCAN_THREADS), shader);
        let mut draws = MeshletDraws {
            listed: listed.alias(),
            indices: graph.buffer("meshlet indices", 3 * (MESHLET_TRIANGLES + room) as usize),
            commands: graph.buffer("meshlet commands", 2 * states as usize),
            counts: graph.buffer("meshlet command counts", states as usize),
        };
        let MeshletDraws { indices, commands, counts: command_counts, .. } = &mut draws;
        let geometry = gpu_scene.geometry();
        let shader = MeshletIndices {
            geometry,
            instances,
            totals,
            listed,
            items,
            indices,
            commands,
            command_counts,
            states,
            room,
        };
        graph.compute("meshlets: indices", Dispatch::Row(THREADS.max(states)), shader);
        draws
    }
}

impl MeshletItems {
    /// For a program that culls their triangles; and the command of its dispatch.
    pub(super) fn for_culling<'a>(
        &'a mut self,
        gpu_scene: &'a GpuSceneHandles,
    ) -> (TriangleCulling<'a>, (&'a BufferHandle<u32>, usize)) {
        let Self { described: Described { instances, totals }, listed, items, view, is_shadow, is_culled } = self;
        let (scene, is_shadow, test_triangles) = (gpu_scene.buffers(), (*is_shadow).into(), (*is_culled).into());
        (
            TriangleCulling { view: *view, scene, instances, totals, listed, items, is_shadow, test_triangles },
            (totals, 0),
        )
    }

    /// It leaves all that may show to the rasteriser.
    pub(crate) fn cull_triangles(&mut self, graph: &mut Graph, gpu_scene: &GpuSceneHandles) {
        let (triangles, command) = self.for_culling(gpu_scene);
        graph.compute_indirect(
            "meshlets: cull triangles",
            command,
            gpu_scene.specialise(MeshletTriangles { triangles }),
        );
    }
}

impl MeshletDraws {
    pub(crate) fn state(&self, state: u32, faces: Faces) -> Indirect<'_, DrawCommand> {
        let Self { indices, commands, counts, .. } = self;
        Indirect { indices, commands, range: 2 * state..2 * state + 2, counts, count_index: state, faces }
    }
}

/// That of a draw, for meshlets.
pub(crate) fn for_meshlets(variant: Variant) -> Variant {
    Variant { constant: variant.constant | IS_MESHLET_DRAW, ..variant }
}
