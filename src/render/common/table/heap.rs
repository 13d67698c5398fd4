//! Tables whose owners each hold a range of records.

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use range_alloc::RangeAllocator;
use scoria_vk::{BufferHandle, Device, Graph};

use super::Table;
use crate::error::{Error, Result};

/// Hands out ranges of a table.
pub(crate) struct Ranges {
    free: RangeAllocator<usize>,
    /// Where the highest range ends, unless that one may have been freed.
    end: Option<usize>,
    pub(crate) taken: usize,
}

impl Ranges {
    /// For up to 4 GiB of `T`: drivers compute offsets in 32 bits.
    pub(crate) fn of<T>() -> Self {
        Self { free: RangeAllocator::new(0..u32::MAX as usize / size_of::<T>()), end: None, taken: 0 }
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<Range<usize>> {
        if len == 0 {
            return Ok(0..0);
        }
        let range = self
            .free
            .allocate_range(len)
            .map_err(|_| Error::Limit("the meshes or the materials in use are past the limit of 4 GiB".into()))?;
        self.end = self.end.map(|end| end.max(range.end));
        self.taken += len;
        Ok(range)
    }

    pub(crate) fn free(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.taken -= range.len();
            self.free.free_range(range);
            self.end = None;
        }
    }

    pub(crate) fn end(&mut self) -> usize {
        *self.end.get_or_insert_with(|| self.free.allocated_ranges().last().map_or(0, |range| range.end))
    }
}

/// For short ranges, which are written by scatter.
pub(crate) struct Heap<T> {
    table: Table<T>,
    pub(crate) ranges: Ranges,
    written: Vec<(usize, T)>,
}

impl<T: Pod> Heap<T> {
    pub(crate) fn new(device: &Arc<Device>, name: &'static str) -> Result<Self> {
        Ok(Self { table: Table::new(device, name)?, ranges: Ranges::of::<T>(), written: Vec::new() })
    }

    /// The range may not be freed before the next update.
    pub(crate) fn insert(&mut self, records: Vec<T>) -> Result<Range<usize>> {
        let range = self.ranges.take(records.len())?;
        self.write(range.start, records);
        Ok(range)
    }

    /// Overwrites records from `first` on, each at most once between updates. Returns how many.
    pub(crate) fn write(&mut self, first: usize, records: impl IntoIterator<Item = T>) -> usize {
        let before = self.written.len();
        self.written.extend((first..).zip(records));
        self.written.len() - before
    }

    pub(crate) fn update(&mut self, graph: &mut Graph) -> Result<BufferHandle<T>> {
        self.table.update(graph, self.ranges.end(), self.written.len(), self.written.drain(..))
    }
}
