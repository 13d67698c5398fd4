//! Meshes on the GPU. All share one buffer of words, in which each has one range: its streams, one after another.

use std::ops::Range;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};
use half::f16;
use range_alloc::RangeAllocator;
use scoria_engine::{Handle, Mesh};
use scoria_vk::{BufferHandle, Device, Graph};

use super::resident::Resident;
use super::table::Table;
use crate::render::shaders::{self, NONE};
use crate::{Error, Result};

/// 4 GiB: drivers compute offsets in 32 bits.
const MOST_WORDS: usize = 1 << 30;

pub(super) struct Meshes {
    resident: Resident<Mesh, Range<usize>>,
    records: Table<shaders::Mesh>,
    geometry: Table<u32>,
    ranges: RangeAllocator<usize>,
    /// Where the highest range ends.
    end: usize,
}

impl Meshes {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            resident: Resident::new(),
            records: Table::new(device, "meshes")?,
            geometry: Table::new(device, "geometry")?,
            ranges: RangeAllocator::new(0..MOST_WORDS),
            end: 0,
        })
    }

    pub(super) fn slot(&mut self, mesh: &Handle<Mesh>) -> u32 {
        self.resident.slot(mesh) as u32
    }

    pub(super) fn slots(&self) -> usize {
        self.resident.slots()
    }

    /// Returns the records and the geometry.
    pub(super) fn update(&mut self, graph: &mut Graph) -> Result<(BufferHandle<shaders::Mesh>, BufferHandle<u32>)> {
        let mut freed = false;
        let stale = self.resident.take_stale(|range| {
            self.ranges.free_range(range);
            freed = true;
        });
        if freed {
            self.end = self.ranges.allocated_ranges().last().map_or(0, |range| range.end);
        }

        let (mut records, mut uploads) = (Vec::new(), Vec::new());
        for (slot, mesh) in &stale {
            let mesh = mesh.read();
            let (mut record, len) = lay_out(&mesh);
            // Every range is a multiple of three long, so positions start at a whole vertex.
            let range = self
                .ranges
                .allocate_range(len.max(1).next_multiple_of(3))
                .map_err(|_| Error::Limit("the meshes in use are past the limit of 4 GiB"))?;
            for stream in [
                &mut record.positions,
                &mut record.indices,
                &mut record.normals,
                &mut record.tangents,
                &mut record.uvs,
                &mut record.colors,
            ] {
                *stream = stream.saturating_add(range.start as u32);
            }
            records.push((*slot, record));
            uploads.push((graph.upload("mesh", len, words(&mesh))?, range.start));
            self.end = self.end.max(range.end);
            *self.resident.copy(*slot) = Some(range);
        }

        let mut geometry = self.geometry.fit(graph, self.end)?;
        if !uploads.is_empty() {
            let mut pass = graph.transfer("upload meshes");
            uploads.iter().for_each(|(words, at)| _ = pass.copy(words, 0..words.capacity(), &mut geometry, *at));
        }
        let records = self.records.update(graph, self.resident.slots(), records.len(), records.into_iter())?;
        Ok((records, geometry))
    }
}

/// The record of a mesh whose range starts at zero, and the words that it needs. The order is that of [`words`].
fn lay_out(mesh: &Mesh) -> (shaders::Mesh, usize) {
    let vertices = mesh.positions().len();
    let mut len = 3 * vertices + mesh.indices().len();
    let mut stream = |words: usize| {
        len += words;
        if words == 0 { NONE } else { (len - words) as u32 }
    };
    let record = shaders::Mesh {
        centre: mesh.bounds().map_or(Vec3::ZERO, |bounds| bounds.centre()),
        half_size: mesh.bounds().map_or(Vec3::ZERO, |bounds| bounds.half_size()),
        index_count: mesh.indices().len() as u32,
        vertex_count: vertices as u32,
        uv_sets: mesh.uv_sets().len() as u32,
        positions: 0,
        indices: 3 * vertices as u32,
        normals: stream(mesh.normals().len()),
        tangents: stream(mesh.tangents().len()),
        uvs: stream(2 * vertices * mesh.uv_sets().len()),
        colors: stream(2 * mesh.colors().len()),
    };
    (record, len)
}

fn words(mesh: &Mesh) -> impl Iterator<Item = u32> {
    let tangent = |tangent: &Vec4| pack_direction(tangent.truncate()) & !1 | u32::from(tangent.w < 0.0);
    let color = |color: &Vec4| bytemuck::cast::<_, [u32; 2]>(color.to_array().map(f16::from_f32));
    (bytemuck::cast_slice(mesh.positions()).iter().chain(mesh.indices()).copied())
        .chain(mesh.normals().iter().map(|&normal| pack_direction(normal)))
        .chain(mesh.tangents().iter().map(tangent))
        .chain(mesh.uv_sets().flat_map(bytemuck::cast_slice::<Vec2, u32>).copied())
        .chain(mesh.colors().iter().flat_map(color))
}

/// Projects onto an octahedron and folds its lower half out over a square. The inverse is in `surface/hit.glsl`.
fn pack_direction(direction: Vec3) -> u32 {
    let point = direction / direction.abs().element_sum();
    let flat = point.truncate();
    let square = if point.z >= 0.0 { flat } else { (1.0 - Vec2::new(flat.y, flat.x).abs()).copysign(flat) };
    bytemuck::cast((square * 32767.0).round().to_array().map(|side| side as i16))
}
