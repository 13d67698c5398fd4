//! Host-visible memory that one frame in flight fills from the start. The frames take turns, which makes the ring.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use crate::device::Device;
use crate::error::Result;
use crate::resource::RawBuffer;

const SMALLEST_CHUNK: u64 = 1 << 20;
/// Enough for any element, texel block or uniform buffer.
const ALIGNMENT: u64 = 256;
/// Turns for which a chunk is kept that nothing needs. New memory is slow to get, and to touch for the first time.
const PATIENCE: u32 = 6;
/// Of all such chunks.
const MOST_IDLE_BYTES: u64 = 8 << 20;

#[derive(Clone, Copy)]
pub(crate) struct Staged {
    pub(crate) buffer: vk::Buffer,
    pub(crate) offset: u64,
    pub(crate) address: u64,
}

pub(crate) struct Staging {
    device: Arc<Device>,
    /// Each with the turns since it was last used. This turn has used the first so many, of which only the last has room.
    chunks: Vec<(Arc<RawBuffer>, u32)>,
    used: usize,
    cursor: u64,
    /// All that this turn took, with padding.
    taken: u64,
    /// Bytes handed out in this turn.
    pub(crate) written: u64,
}

impl Staging {
    pub(crate) fn new(device: &Arc<Device>) -> Self {
        Self { device: device.clone(), chunks: Vec::new(), used: 0, cursor: 0, taken: 0, written: 0 }
    }

    /// Starts over. The frame that last used this memory must be done.
    pub(crate) fn reset(&mut self) {
        let fitting = (4 * self.taken).max(SMALLEST_CHUNK);
        for (index, (chunk, idle_turns)) in self.chunks.iter_mut().enumerate() {
            *idle_turns = if index < self.used && chunk.size <= fitting { 0 } else { *idle_turns + 1 };
        }
        let mut room = MOST_IDLE_BYTES;
        let mut fits = |bytes: u64| room.checked_sub(bytes).map(|left| room = left).is_some();
        self.chunks.retain(|(chunk, idle_turns)| *idle_turns == 0 || *idle_turns <= PATIENCE && fits(chunk.size));
        (self.used, self.cursor, self.taken, self.written) = (0, 0, 0, 0);
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<(Staged, &mut [u8])> {
        let padded = (len as u64).next_multiple_of(ALIGNMENT);
        if self.chunks[..self.used].last().is_none_or(|it| self.cursor + padded > it.0.size) {
            self.next_chunk(padded)?;
        }
        let (chunk, offset) = (&self.chunks[self.used - 1].0, self.cursor);
        self.cursor += padded;
        self.taken += padded;
        self.written += len as u64;
        // SAFETY: the range lies within the mapping, is handed out once a turn, and no frame in flight reads it.
        let bytes = unsafe { std::slice::from_raw_parts_mut(chunk.mapped().as_ptr().add(offset as usize), len) };
        Ok((Staged { buffer: chunk.raw, offset, address: chunk.address + offset }, bytes))
    }

    /// The smallest that is free and holds so many bytes, or else a new one.
    fn next_chunk(&mut self, bytes: u64) -> Result<()> {
        let free = (self.used..self.chunks.len()).filter(|&it| self.chunks[it].0.size >= bytes);
        let index = free.min_by_key(|&it| self.chunks[it].0.size).unwrap_or(self.chunks.len());
        if index == self.chunks.len() {
            // Rounded up by at most a quarter, so that slow growth seldom needs another.
            let size = bytes.max(self.taken.min(32 << 20)).max(SMALLEST_CHUNK);
            let size = size.next_multiple_of(1 << (size.ilog2() - 2));
            self.chunks.push((RawBuffer::new(&self.device, "staging", size, MemoryLocation::CpuToGpu)?, 0));
        }
        self.chunks.swap(self.used, index);
        (self.used, self.cursor) = (self.used + 1, 0);
        Ok(())
    }
}
