//! Meshes on the GPU. All share one buffer of words, in which each has one range: its streams, one after another.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use half::f16;
use scoria_engine::{Handle, Mesh, Topology};
use scoria_vk::{BufferHandle, Device, Graph};

use super::features::Features;
use super::heap::{Heap, Ranges};
use super::table::Table;
use crate::Result;
use crate::render::resident::Resident;
use crate::render::shaders::{self, Level, NONE, THIN, UNLIT};

pub(super) struct Meshes {
    resident: Resident<Mesh, Holding>,
    records: Table<shaders::Mesh>,
    levels: Heap<Level>,
    geometry: Table<u32>,
    ranges: Ranges,
    pub(super) features: Features,
}

struct Holding {
    geometry: Range<usize>,
    levels: Range<usize>,
    flags: u32,
}

pub(super) struct MeshHandles {
    pub(super) records: BufferHandle<shaders::Mesh>,
    pub(super) levels: BufferHandle<Level>,
    pub(super) level_slots: usize,
    pub(super) geometry: BufferHandle<u32>,
}

impl Meshes {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            resident: Resident::new(),
            records: Table::new(device, "meshes")?,
            levels: Heap::new(device, "levels of detail")?,
            geometry: Table::new(device, "geometry")?,
            ranges: Ranges::of::<u32>(),
            features: Features::default(),
        })
    }

    pub(super) fn slot(&mut self, mesh: &Handle<Mesh>) -> u32 {
        self.resident.slot(mesh) as u32
    }

    pub(super) fn update(&mut self, graph: &mut Graph) -> Result<MeshHandles> {
        let stale = self.resident.take_stale(|old| {
            self.ranges.free(old.geometry);
            self.levels.ranges.free(old.levels);
            self.features.remove(old.flags);
        });
        let (mut records, mut uploads) = (Vec::new(), Vec::new());
        for (slot, mesh) in &stale {
            let mesh = mesh.read();
            let mesh = if mesh.topology() == Topology::Triangles {
                Cow::Borrowed(&*mesh)
            } else {
                Cow::Owned(mesh.to_quads())
            };
            // Every range is a multiple of three long, so positions start at a whole vertex.
            let len = lay_out(&mesh, 0).2;
            let geometry = self.ranges.take(len.next_multiple_of(3))?;
            let (record, levels, _) = lay_out(&mesh, geometry.start);
            let levels = self.levels.insert(levels)?;
            records.push((*slot, shaders::Mesh { levels: levels.start as u32, ..record }));
            uploads.push((graph.upload("mesh", len, words(&mesh))?, geometry.start));
            self.features.add(record.flags);
            *self.resident.copy(*slot) = Some(Holding { geometry, levels, flags: record.flags });
        }

        let mut geometry = self.geometry.fit(graph, self.ranges.end())?;
        if !uploads.is_empty() {
            let mut pass = graph.transfer("upload meshes");
            uploads.iter().for_each(|(words, at)| _ = pass.copy(words, 0..words.capacity(), &mut geometry, *at));
        }
        let records = self.records.update(graph, self.resident.slots(), records.len(), records.into_iter())?;
        Ok(MeshHandles { records, levels: self.levels.update(graph)?, level_slots: self.levels.ranges.end(), geometry })
    }
}

/// The indices and the error of each level of detail.
fn levels(mesh: &Mesh) -> impl Iterator<Item = (&[u32], f32)> {
    [(mesh.indices(), 0.0)].into_iter().chain(mesh.lods().iter().map(|lod| (lod.indices.as_slice(), lod.error)))
}

/// The records of a mesh whose range begins at `start`, and where it ends. The order is that of [`words`].
fn lay_out(mesh: &Mesh, start: usize) -> (shaders::Mesh, Vec<Level>, usize) {
    let (vertices, mut end) = (mesh.positions().len(), start);
    let mut stream = |words: usize| {
        end += words;
        (end - words) as u32
    };
    let positions = stream(3 * vertices);
    let level = |(indices, error): (&[u32], f32)| Level {
        indices: stream(indices.len()),
        index_count: indices.len() as u32,
        first_vertex: positions / 3,
        error,
    };
    let levels: Vec<Level> = levels(mesh).map(level).collect();
    let mut optional = |words: usize| if words == 0 { NONE } else { stream(words) };
    let record = shaders::Mesh {
        centre: mesh.bounds().map_or(Vec3::ZERO, |bounds| bounds.centre()),
        half_size: mesh.bounds().map_or(Vec3::ZERO, |bounds| bounds.half_size()),
        flags: match mesh.topology() {
            Topology::Triangles => 0,
            _ if mesh.normals().is_empty() => THIN | UNLIT,
            _ => THIN,
        },
        levels: 0,
        level_count: levels.len() as u32,
        vertex_count: vertices as u32,
        uv_sets: mesh.uv_sets().len() as u32,
        positions,
        normals: optional(mesh.normals().len()),
        tangents: optional(mesh.tangents().len()),
        uvs: optional(2 * vertices * mesh.uv_sets().len()),
        colors: optional(2 * mesh.colors().len()),
    };
    (record, levels, end)
}

fn words(mesh: &Mesh) -> impl Iterator<Item = u32> {
    let tangent = |tangent: &Vec4| pack_direction(tangent.truncate()) & !1 | u32::from(tangent.w < 0.0);
    let color = |color: &Vec4| bytemuck::cast::<_, [u32; 2]>(color.to_array().map(f16::from_f32));
    (bytemuck::cast_slice(mesh.positions()).iter().chain(levels(mesh).flat_map(|level| level.0)).copied())
        .chain(mesh.normals().iter().map(|&normal| pack_direction(normal)))
        .chain(mesh.tangents().iter().map(tangent))
        .chain(mesh.uv_sets().flat_map(bytemuck::cast_slice::<Vec2, u32>).copied())
        .chain(mesh.colors().iter().flat_map(color))
}

/// Projects onto an octahedron and folds its lower half out over a square. The inverse is in `scene/records.glsl`.
fn pack_direction(direction: Vec3) -> u32 {
    let point = direction / direction.abs().element_sum();
    let flat = point.truncate();
    let square = if point.z >= 0.0 { flat } else { (1.0 - Vec2::new(flat.y, flat.x).abs()).copysign(flat) };
    bytemuck::cast((square * 32767.0).round().to_array().map(|side| side as i16))
}
