//! Meshes on the GPU. All share one buffer of words, in which each has one range: its streams, one after another.
//! A paged mesh has a range for each page that is [streamed](super::streaming) in.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use half::f16;
use rustc_hash::FxHashSet;
use scoria_engine::{
    Aabb, Deformable, Handle, Layering, Lod, Mesh, MeshInstance, Scene, SlotChanges, Topology, pack_direction,
    pack_tangent,
};
use scoria_vk::{BufferHandle, Device, Graph};

use super::streaming::{Allowance, PageTables, Pages, Residency, meshlets_of};
use crate::error::Result;
use crate::render::common::{FlagCounts, Heap, Ranges, Resident, Room, Table};
use crate::render::shaders::{
    self, DEFORMABLE, MORPH_WORDS, MeshLod, NONE, PAGED, QUANTISED, SHADOWLESS, SHORT_UVS, THIN, UNLIT,
};

pub(crate) struct Meshes {
    resident: Resident<Mesh, GpuMesh>,
    layering: Layering,
    /// The slots of the new meshes that nothing shows yet.
    preloaded: FxHashSet<usize>,
    records: Table<shaders::Mesh>,
    pub(crate) lods: Heap<MeshLod>,
    geometry: Table<u32>,
    pub(crate) ranges: Ranges,
    pub(super) pages: Pages,
    /// The records and the streams that the next update writes.
    pub(crate) written: Vec<(usize, shaders::Mesh)>,
    uploads: Vec<(BufferHandle<u32>, usize)>,
    pub(super) flags: FlagCounts,
    stamps: u32,
    /// Flags and numbers for meshes that are yet to be loaded.
    marks: Vec<(u32, u32, u32)>,
    /// For all records but those of chunks.
    room: Room,
    /// The words that the next update leaves free.
    expected: usize,
    edited_bounds: Option<Aabb>,
}

struct GpuMesh {
    geometry: Range<usize>,
    lods: Range<usize>,
    /// The ids of its pages and of its groups of meshlets.
    pages: [Range<usize>; 2],
    layout: Layout,
}

/// Where a mesh's streams lie.
#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub(crate) record: shaders::Mesh,
    pub(super) influences: u32,
    /// The influences of each vertex.
    pub(crate) width: u32,
    pub(super) morphs: u32,
    /// How many joints move it, and how many morph targets it has.
    pub(super) joints: usize,
    pub(super) targets: usize,
    /// Whether those change its UVs or colours too.
    pub(super) is_painted: bool,
}

pub(crate) struct MeshHandles {
    pub(crate) records: BufferHandle<shaders::Mesh>,
    pub(crate) lods: BufferHandle<MeshLod>,
    pub(crate) groups: BufferHandle<shaders::MeshletGroup>,
    pub(crate) meshlets: BufferHandle<shaders::Meshlet>,
    pub(crate) first_extrusion: u32,
    pub(crate) first_chunk: u32,
    pub(super) lod_slots: usize,
    /// Around every mesh that has ever been edited, in their own spaces.
    pub(crate) edited_bounds: Option<Aabb>,
    pub(crate) geometry: BufferHandle<u32>,
}

impl Meshes {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            resident: Resident::new(),
            layering: Layering::default(),
            preloaded: FxHashSet::default(),
            records: Table::new(device, "meshes")?,
            lods: Heap::new(device, "levels of detail")?,
            geometry: Table::new(device, "geometry")?,
            ranges: Ranges::of::<u32>(),
            pages: Pages::new(device)?,
            written: Vec::new(),
            uploads: Vec::new(),
            flags: FlagCounts::default(),
            stamps: 0,
            marks: Vec::new(),
            room: Room::default(),
            expected: 0,
            edited_bounds: None,
        })
    }

    /// That of its record.
    pub(crate) fn slot(&mut self, mesh: &Handle<Mesh>) -> u32 {
        let slot = self.resident.slot(mesh);
        self.preloaded.remove(&slot);
        2 * slot as u32
    }

    /// Has the next update load a mesh that a later frame will show. Its pages are left to the streaming thread.
    pub(super) fn preload(&mut self, mesh: &Handle<Mesh>) {
        if !self.resident.contains(mesh) {
            self.preloaded.insert(self.resident.slot(mesh));
        }
    }

    /// Has the next update make room for meshes that are on their way, so that the buffer grows once for them all.
    pub(crate) fn expect(&mut self, bytes: usize) {
        const MOST_WORDS: usize = 1 << 26;
        self.expected = (self.expected + bytes / 4).min(MOST_WORDS);
    }

    /// Gives a mesh that is new these flags, and this number in place of its colours.
    pub(crate) fn mark(&mut self, slot: u32, flags: u32, number: u32) {
        self.marks.push((slot, flags, number));
    }

    /// Room for words of any kind. Every range is a multiple of three long, so positions start at a whole vertex.
    pub(crate) fn take(&mut self, len: usize) -> Result<Range<usize>> {
        self.ranges.take(len.next_multiple_of(3))
    }

    pub(crate) fn stamp(&mut self) -> u32 {
        self.stamps = self.stamps.wrapping_add(1);
        self.stamps
    }

    /// None before it is loaded.
    pub(crate) fn layout(&mut self, slot: u32) -> Option<&Layout> {
        self.resident.copy(slot as usize / 2).as_ref().map(|it| &it.layout)
    }

    /// Finds room for the meshes that are new or were edited, and returns their slots in order. Pages that have been fetched
    /// arrive too.
    pub(super) fn load(
        &mut self,
        graph: &mut Graph,
        scene: &Scene,
        instances: &SlotChanges<'_, MeshInstance>,
        allowance: Allowance,
    ) -> Result<Vec<u32>> {
        let waits = allowance.is_offline || allowance.residency != Residency::Streamed;
        self.layering.update(scene, instances, waits).into_iter().for_each(|id| self.resident.renew(id));
        let stale = self.resident.take_stale(|old| {
            self.ranges.free(old.geometry);
            self.lods.ranges.free(old.lods);
            self.pages.remove(old.pages, &mut self.ranges);
            self.flags.remove(old.layout.record.flags);
        });
        for (slot, mesh) in &stale {
            let (is_edited, is_hull) = (mesh.revision() > 0, mesh.read().is_hull());
            let mesh = self.layering.form(mesh);
            self.edited_bounds =
                mesh.bounds().filter(|_| is_edited).into_iter().chain(self.edited_bounds).reduce(Aabb::union);
            let mut new =
                if mesh.is_paged() { self.add_paged(graph, *slot, mesh)? } else { self.add_whole(graph, *slot, mesh)? };
            let record = &mut new.layout.record;
            (record.lods, record.stamp) = (new.lods.start as u32, self.stamp());
            record.flags |= if is_hull { SHADOWLESS } else { 0 };
            if let Some((_, flags, number)) = self.marks.extract_if(.., |it| it.0 as usize == 2 * slot).next() {
                (record.flags, record.colors) = (flags, number);
            }
            self.written.push((2 * slot, *record));
            self.flags.add(record.flags);
            *self.resident.copy(*slot) = Some(new);
        }
        let loaded: Vec<u32> = stale.iter().map(|it| 2 * it.0 as u32).collect();
        let tables = &mut PageTables { graph, words: &mut self.ranges, uploads: &mut self.uploads };
        for slot in self
            .pages
            .update(allowance, &std::mem::take(&mut self.preloaded), tables)?
            .into_iter()
            .filter(|&it| loaded.binary_search(&(2 * it as u32)).is_err())
        {
            let record = &mut self.resident.copy(slot).as_mut().expect("it has pages").layout.record;
            record.detail_stamp = record.detail_stamp.wrapping_add(1);
            self.written.push((2 * slot, *record));
        }
        self.pages.write_records(&mut self.lods);
        self.expect(self.pages.coming_bytes() as usize);
        Ok(loaded)
    }

    fn add_whole(&mut self, graph: &mut Graph, slot: usize, own: Arc<Mesh>) -> Result<GpuMesh> {
        let mesh =
            if own.topology() == Topology::Triangles { Cow::Borrowed(&*own) } else { Cow::Owned(own.to_quads()) };
        let chain = mesh.provoking_levels();
        let len = lay_out(&mesh, &chain, 0).2;
        let geometry = self.take(len)?;
        let (mut layout, mut lods, _) = lay_out(&mesh, &chain, geometry.start);
        let words = words(&mesh, &chain, layout.record.first_vertex, len);
        self.uploads.push((graph.upload_bulk("mesh", &words)?, geometry.start));
        let read = own.clone();
        self.pages.allowance.release(move || read.release());
        let (mut pages, record) = ([0..0, 0..0], &mut layout.record);
        if let Some(levels) = own.pages().filter(|it| !it.groups.is_empty()).map(|it| &it.levels) {
            lods.iter_mut().zip(levels).for_each(|(lod, level)| lod.meshlets = meshlets_of(level));
            let tables = &mut PageTables { graph, words: &mut self.ranges, uploads: &mut self.uploads };
            pages = self.pages.add(own.clone(), slot, (0, record.first_vertex), tables)?;
            (record.flags, record.groups, record.group_count) =
                (DEFORMABLE, pages[1].start as u32, pages[1].len() as u32);
        }
        Ok(GpuMesh { geometry, lods: self.lods.insert(lods)?, pages, layout })
    }

    fn add_paged(&mut self, graph: &mut Graph, slot: usize, mesh: Arc<Mesh>) -> Result<GpuMesh> {
        let (vertex, levels) = mesh.pages().map(|it| (it.layout, it.levels.len())).expect("it is paged");
        let (lods, bare) = (self.lods.ranges.take(levels)?, bare_record(&mesh));
        let tables = &mut PageTables { graph, words: &mut self.ranges, uploads: &mut self.uploads };
        let pages = self.pages.add(mesh, slot, (lods.start, 0), tables)?;
        let record = shaders::Mesh {
            flags: PAGED
                | if vertex.uv_words == 1 && vertex.uvs != NONE { SHORT_UVS } else { 0 }
                | if vertex.is_quantised() { QUANTISED } else { 0 },
            lod_count: levels as u32,
            normals: vertex.normal,
            tangents: vertex.tangent,
            uvs: vertex.uvs,
            colors: vertex.color,
            vertex_step: vertex.vertex_step(),
            groups: pages[1].start as u32,
            group_count: pages[1].len() as u32,
            ..bare
        };
        let layout =
            Layout { record, influences: NONE, width: 0, morphs: NONE, joints: 0, targets: 0, is_painted: false };
        Ok(GpuMesh { geometry: 0..0, lods, pages, layout })
    }

    pub(super) fn plan_pages(&mut self, requests: &[u32]) {
        self.pages.plan(requests, &mut self.ranges);
    }

    /// Words of any other kind, three at a time.
    pub(crate) fn insert(&mut self, graph: &mut Graph, words: Vec<u32>) -> Result<Range<usize>> {
        let range = self.ranges.take(words.len())?;
        self.uploads.push((graph.upload_bulk("indices", &words)?, range.start));
        Ok(range)
    }

    /// `deformed` instances have records too, and after all those `extrusions` and `chunks` do.
    pub(crate) fn update(
        &mut self,
        graph: &mut Graph,
        [deformed, extrusions, chunks]: [usize; 3],
    ) -> Result<MeshHandles> {
        let (end, budget) = (self.ranges.end(), (self.pages.budget() / 4) as usize);
        let len = (end + std::mem::take(&mut self.expected)).min(budget).max(end);
        let mut geometry = self.geometry.fit_within(graph, len, budget)?;
        if !self.uploads.is_empty() {
            let mut pass = graph.transfer("upload meshes");
            self.uploads
                .drain(..)
                .for_each(|(words, at)| _ = pass.copy(&words, 0..words.capacity(), &mut geometry, at));
        }
        let first_extrusion = 2 * self.resident.slots().max(deformed);
        let first_chunk = if chunks == 0 {
            first_extrusion + 2 * extrusions
        } else {
            2 * self.room.fit(first_extrusion / 2 + extrusions)
        };
        let records =
            self.records.update(graph, first_chunk + 2 * chunks, self.written.len(), self.written.drain(..))?;
        Ok(MeshHandles {
            records,
            first_extrusion: first_extrusion as u32,
            first_chunk: first_chunk as u32,
            lods: self.lods.update(graph)?,
            groups: self.pages.groups.update(graph)?,
            meshlets: self.pages.meshlets.update(graph)?,
            lod_slots: self.lods.ranges.end(),
            edited_bounds: self.edited_bounds,
            geometry,
        })
    }
}

/// Without flags, levels or streams.
fn bare_record(mesh: &Mesh) -> shaders::Mesh {
    shaders::Mesh {
        centre: mesh.bounds().map_or(Vec3::ZERO, |bounds| bounds.centre()),
        half_size: mesh.bounds().map_or(Vec3::ZERO, |bounds| bounds.half_size()),
        scale: 1.0,
        uv_sets: mesh.uv_sets().len() as u32,
        ..bytemuck::Zeroable::zeroed()
    }
}

/// The records of a mesh whose range begins at `start`, and where it ends. The order is that of [`words`].
fn lay_out(mesh: &Mesh, chain: &[(Lod, Vec<u32>)], start: usize) -> (Layout, Vec<MeshLod>, usize) {
    let (vertices, mut end) = (mesh.positions().len(), start);
    let mut stream = |words: usize| {
        end += words;
        (end - words) as u32
    };
    let positions = stream(3 * vertices);
    let level = |(lod, table): &(Lod, Vec<u32>)| MeshLod {
        indices: stream(lod.indices.len()),
        index_count: lod.indices.len() as u32,
        vertices: stream(table.len()),
        vertex_count: table.iter().max().map_or(0, |last| last + 1),
        error: lod.error,
        page: NONE,
        meshlets: 0,
    };
    let lods: Vec<MeshLod> = chain.iter().map(level).collect();
    let mut optional = |words: usize| if words == 0 { NONE } else { stream(words) };
    let record = shaders::Mesh {
        flags: match mesh.topology() {
            Topology::Triangles => 0,
            _ if mesh.normals().is_empty() => THIN | UNLIT,
            _ => THIN,
        },
        lod_count: lods.len() as u32,
        vertex_count: vertices as u32,
        first_vertex: positions / 3,
        positions,
        normals: optional(mesh.normals().len()),
        tangents: optional(mesh.tangents().len()),
        uvs: optional(2 * vertices * mesh.uv_sets().len()),
        colors: optional(2 * mesh.colors().len()),
        ..bare_record(mesh)
    };
    let Deformable { influences, joints, morphs, paints, .. } = mesh.deformable();
    let morph_words =
        morphs.iter().chain(paints).map(|it| 2 * vertices.div_ceil(32) + MORPH_WORDS as usize * it.len()).sum();
    let width = (influences.len() / vertices.max(1)) as u32;
    let (joints, targets) = (joints.len(), morphs.len());
    (
        Layout {
            record,
            influences: optional(influences.len()),
            width,
            morphs: optional(morph_words),
            joints,
            targets,
            is_painted: !paints.is_empty(),
        },
        lods,
        end,
    )
}

fn words(mesh: &Mesh, chain: &[(Lod, Vec<u32>)], first_vertex: u32, len: usize) -> Vec<u32> {
    let color = |color: &Vec4| bytemuck::cast::<_, [u32; 2]>(color.to_array().map(f16::from_f32));
    let mut words = Vec::with_capacity(len);
    words.extend_from_slice(bytemuck::cast_slice(mesh.positions()));
    for (lod, table) in chain {
        words.extend_from_slice(&lod.indices);
        words.extend(table.iter().map(|it| first_vertex + it));
    }
    words.extend(mesh.normals().iter().map(|&normal| pack_direction(normal)));
    words.extend(mesh.tangents().iter().copied().map(pack_tangent));
    mesh.uv_sets().for_each(|it| words.extend_from_slice(bytemuck::cast_slice::<Vec2, u32>(it)));
    mesh.colors().iter().for_each(|it| words.extend(color(it)));
    words.extend(mesh.deformable().influences.iter().map(|&it| bytemuck::cast::<_, u32>(it)));
    add_morphs(mesh, &mut words);
    words
}

/// See `Deformation` in `shaders/gpu_scene/skinning/records.glsl`.
fn add_morphs(mesh: &Mesh, words: &mut Vec<u32>) {
    let (Deformable { morphs, paints, .. }, blocks) = (mesh.deformable(), mesh.positions().len().div_ceil(32));
    let morphs: Vec<_> = morphs.iter().chain(paints).collect();
    let mut table = vec![[0u32; 2]; morphs.len() * blocks];
    let changed = morphs.iter().enumerate().flat_map(|(target, morph)| morph.iter().map(move |it| (target, it.0)));
    let places = (2 * table.len() as u32..).step_by(MORPH_WORDS as usize);
    for ((target, vertex), at) in changed.zip(places) {
        let [mask, first] = &mut table[target * blocks + vertex as usize / 32];
        (*mask, *first) = (*mask | 1 << (vertex % 32), if *mask == 0 { at } else { *first });
    }
    words.extend_from_slice(table.as_flattened());
    for &(_, [position, normal, tangent]) in morphs.into_iter().flatten() {
        let directions = [normal, tangent].map(|it| it.to_array().map(f16::from_f32));
        words.extend_from_slice([bytemuck::cast::<_, [u32; 3]>(position), bytemuck::cast(directions)].as_flattened());
    }
}
