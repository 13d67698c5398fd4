//! A lasting buffer of records that grows and shrinks, and takes its changes by scatter.

mod heap;
mod resident;

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
pub(crate) use heap::{Heap, Ranges};
pub(crate) use resident::Resident;
use scoria_vk::{Buffer, BufferHandle, Device, Dispatch, Graph};

use crate::error::Result;
use crate::render::shaders::GpuSceneUpload;

const LEAST_CAPACITY: usize = 64;

pub(crate) struct Table<T> {
    name: &'static str,
    buffer: Buffer<T>,
    /// The records that matter, as of the last frame.
    len: usize,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Patch<T> {
    slot: u32,
    record: T,
}

impl<T: Pod> Table<T> {
    pub(crate) fn new(device: &Arc<Device>, name: &'static str) -> Result<Self> {
        Ok(Self { name, buffer: Buffer::new(device, name, LEAST_CAPACITY)?, len: 0 })
    }

    /// Makes room for `len` records, keeping those that it had. New ones are undefined.
    pub(crate) fn fit(&mut self, graph: &mut Graph, len: usize) -> Result<BufferHandle<T>> {
        self.fit_within(graph, len, usize::MAX)
    }

    /// Likewise, but its slack ends at `budget` records, unless it needs more than those.
    pub(crate) fn fit_within(&mut self, graph: &mut Graph, len: usize, budget: usize) -> Result<BufferHandle<T>> {
        let kept = std::mem::replace(&mut self.len, len).min(len);
        let wanted = if len <= budget { (len + len / 4).min(budget) } else { len + len / 8 };
        let (old, wanted) = (graph.import(&self.buffer), wanted.max(LEAST_CAPACITY));
        if len <= old.capacity() && old.capacity() <= 3 * wanted && (len > 0 || old.capacity() == wanted) {
            return Ok(old);
        }
        self.buffer = Buffer::new(graph.device(), self.name, wanted)?;
        let mut new = graph.import(&self.buffer);
        graph.transfer("resize table").copy(&old, 0..kept, &mut new, 0);
        Ok(new)
    }

    /// Makes room for `len` records, and writes `count` of them, each to its slot.
    pub(crate) fn update(
        &mut self,
        graph: &mut Graph,
        len: usize,
        count: usize,
        changes: impl Iterator<Item = (usize, T)>,
    ) -> Result<BufferHandle<T>> {
        let table = self.fit(graph, len)?;
        scatter(graph, &table, count, changes).map(|()| table)
    }
}

/// Writes `count` records, each to a slot of its own.
pub(crate) fn scatter<T: Pod>(
    graph: &mut Graph,
    table: &BufferHandle<T>,
    count: usize,
    changes: impl Iterator<Item = (usize, T)>,
) -> Result<()> {
    if count > 0 {
        let patches =
            graph.upload("changes", count, changes.map(|(slot, record)| Patch { slot: slot as u32, record }))?;
        let (count, record_words) = (count as u32, size_of::<T>() as u32 / 4);
        let shader = GpuSceneUpload { patches: &patches.cast(), table: &mut table.cast(), count, record_words };
        graph.compute("scatter changes", Dispatch::Row(count), shader);
    }
    Ok(())
}

/// A length with slack, so that what lies after it seldom has to move.
#[derive(Default)]
pub(crate) struct Room(usize);

impl Room {
    pub(crate) fn fit(&mut self, len: usize) -> usize {
        let wanted = len + len / 4 + LEAST_CAPACITY;
        if !(len.max(1)..=3 * wanted).contains(&self.0) {
            self.0 = wanted;
        }
        self.0
    }
}
