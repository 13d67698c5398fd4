//! The BLASes on the GPU, and the nodes that the upper trees share with them.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use rustc_hash::FxHashSet;
use scoria_engine::{Handle, Mesh};
use scoria_vk::{AccelerationStructure, BufferHandle, Device, Graph};

use super::blas::{self, Blas, Part};
use crate::error::Result;
use crate::render::common::{Heap, Pending, Resident, Table, Worker};
use crate::render::shaders::{Triangle, TriangleUvs, WideNode};

pub(super) static BUILDER: Worker = Worker::new("scoria-bvh");

/// A frame builds BLASes of so many triangles itself, so that small ones are never late; and uploads so many.
const TRIANGLES_AT_ONCE: usize = 4096;
const TRIANGLES_UPLOADED: usize = 1 << 15;

pub(super) struct Blases {
    pub(super) has_ray_queries: bool,
    resident: Resident<Mesh, Option<GpuBlas>>,
    /// By the slots of meshes: the greatest scale of the instances that have asked since the last update, and what is being
    /// built, with whether its mesh has been edited since.
    scales: BTreeMap<usize, f32>,
    building: BTreeMap<usize, (Pending<Option<Blas>>, bool)>,
    pub(super) nodes: Heap<WideNode>,
    triangles: Heap<Triangle>,
    uvs: Table<TriangleUvs>,
    written_uvs: Vec<(usize, TriangleUvs)>,
}

pub(super) struct GpuBlas {
    mesh: usize,
    nodes: Range<usize>,
    triangles: Range<usize>,
    pub(super) parts: Vec<Part>,
    pub(super) error: f32,
    scale: f32,
    pub(super) morphs: Vec<f32>,
    /// With ray queries, one for each part.
    _structures: Vec<AccelerationStructure>,
}

pub(super) struct BlasHandles {
    pub(super) nodes: BufferHandle<WideNode>,
    pub(super) triangles: BufferHandle<Triangle>,
    pub(super) uvs: BufferHandle<TriangleUvs>,
}

impl Blases {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            has_ray_queries: device.has_ray_queries(),
            resident: Resident::new(),
            scales: BTreeMap::new(),
            building: BTreeMap::new(),
            nodes: Heap::new(device, "BVH nodes")?,
            triangles: Heap::new(device, "BVH triangles")?,
            uvs: Table::new(device, "BVH UVs")?,
            written_uvs: Vec::new(),
        })
    }

    /// That of a mesh which an instance of this scale shows.
    pub(super) fn slot(&mut self, mesh: &Handle<Mesh>, scale: f32) -> usize {
        let slot = self.resident.slot(mesh);
        if self.resident.get(slot).is_none() {
            self.scales.entry(slot).and_modify(|it| *it = it.max(scale)).or_insert(scale);
        }
        slot
    }

    pub(super) fn get(&self, slot: usize) -> Option<&GpuBlas> {
        self.resident.get(slot)?.as_ref()
    }

    /// Returns the slots of the meshes whose BLAS has come or gone.
    pub(super) fn update(&mut self, graph: &mut Graph, waits: bool) -> Result<FxHashSet<usize>> {
        let has_ray_queries = self.has_ray_queries;
        let (scales, mut earlier) = (std::mem::take(&mut self.scales), BTreeMap::new());
        let stale = self.resident.take_stale(|old| earlier.extend(old.map(|it| (it.mesh, it))));
        let mut room = TRIANGLES_AT_ONCE;
        for (slot, mesh) in stale {
            // One that was edited keeps its BLAS until the next is there, and has one built at a time.
            let old = earlier.remove(&slot).or(self.resident.copy(slot).take().flatten());
            let scale =
                scales.get(&slot).copied().or(old.as_ref().map(|it| it.scale)).filter(|&it| it > 0.0).unwrap_or(1.0);
            *self.resident.copy(slot) = Some(old);
            if let Some((_, is_outdated)) = self.building.get_mut(&slot) {
                *is_outdated = true;
                continue;
            }
            let mesh = mesh.snapshot();
            let left = room.checked_sub(blas::level(&mesh, scale).0.len() / 3);
            let build = move || {
                let blas = Blas::new(&mesh, scale, has_ray_queries);
                mesh.release();
                blas
            };
            self.building
                .insert(slot, (if left.is_some() { Pending::ready(build()) } else { BUILDER.start(build) }, false));
            room = left.unwrap_or(room);
        }
        let mut renewed: FxHashSet<usize> = earlier.keys().copied().collect();
        earlier.into_values().for_each(|it| self.free(it));
        self.building.retain(|&slot, _| self.resident.get(slot).is_some());
        let (mut arrived, mut uploaded) = (Vec::new(), 0);
        for (mesh, (mut pending, is_outdated)) in std::mem::take(&mut self.building) {
            let Some(built) = (waits || uploaded < TRIANGLES_UPLOADED).then(|| pending.take(waits)).flatten() else {
                self.building.insert(mesh, (pending, is_outdated));
                continue;
            };
            self.resident.copy(mesh).take().flatten().into_iter().for_each(|it| self.free(it));
            *self.resident.copy(mesh) = Some(None);
            uploaded += built.as_ref().map_or(0, |it| it.triangles.len());
            arrived.extend(built.map(|it| (mesh, it)));
            is_outdated.then(|| self.resident.mark_stale(mesh));
            renewed.insert(mesh);
        }
        let mut structures =
            graph.build_blases(arrived.iter().filter(|_| has_ray_queries).flat_map(|it| it.1.corners()))?.into_iter();
        for (mesh, blas) in arrived {
            let own = structures.by_ref().take(blas.parts.len()).collect();
            *self.resident.copy(mesh) = Some(Some(self.insert(mesh, blas, own)?));
        }
        Ok(renewed)
    }

    fn free(&mut self, GpuBlas { nodes, triangles, .. }: GpuBlas) {
        self.nodes.ranges.free(nodes);
        self.triangles.ranges.free(triangles);
    }

    fn insert(
        &mut self,
        mesh: usize,
        Blas { mut nodes, triangles: own, uvs, mut parts, error, scale, morphs }: Blas,
        structures: Vec<AccelerationStructure>,
    ) -> Result<GpuBlas> {
        nodes.iter_mut().zip(&structures).for_each(|(node, it)| node.kinds = bytemuck::cast(it.address()));
        let triangles = self.triangles.ranges.take(own.len())?;
        let numbered = own.into_iter().zip(triangles.start as u32..).map(|(it, number)| Triangle { number, ..it });
        self.triangles.write(triangles.start, numbered);
        self.written_uvs.extend(triangles.clone().zip(uvs));
        let nodes = self.insert_nodes(&nodes, triangles.start)?.0;
        parts.iter_mut().for_each(|it| it.root += nodes.start as u32);
        Ok(GpuBlas { mesh, nodes, triangles, parts, error, scale, morphs, _structures: structures })
    }

    /// Returns their place, and the first as it lies there.
    pub(super) fn insert_nodes(&mut self, nodes: &[WideNode], first_leaf: usize) -> Result<(Range<usize>, WideNode)> {
        let range = self.nodes.ranges.take(nodes.len())?;
        let moved = |it: &WideNode| WideNode {
            first_child: it.first_child + range.start as u32,
            first_leaf: it.first_leaf + first_leaf as u32,
            ..*it
        };
        self.nodes.write(range.start, nodes.iter().map(moved));
        let root = nodes.first().map_or(WideNode::zeroed(), moved);
        Ok((range, root))
    }

    pub(super) fn upload(&mut self, graph: &mut Graph) -> Result<BlasHandles> {
        let uvs = std::mem::take(&mut self.written_uvs);
        Ok(BlasHandles {
            nodes: self.nodes.update(graph)?,
            triangles: self.triangles.update(graph)?,
            uvs: self.uvs.update(graph, self.triangles.ranges.end(), uvs.len(), uvs.into_iter())?,
        })
    }
}
