//! Host-visible memory that one frame in flight fills from the start. The frames take turns, which makes the ring.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use crate::device::Device;
use crate::error::Result;
use crate::resource::RawBuffer;

const SMALLEST_CHUNK: u64 = 256 << 10;
/// Enough for any element, texel block or uniform buffer.
const ALIGNMENT: u64 = 256;
/// Turns for which memory that is mostly unused is kept.
const PATIENCE: u32 = 4;

#[derive(Clone, Copy)]
pub(crate) struct Staged {
    pub(crate) buffer: vk::Buffer,
    pub(crate) offset: u64,
    pub(crate) address: u64,
}

pub(crate) struct Staging {
    device: Arc<Device>,
    /// Only the last has room. After a turn with several, one that would have held everything takes their place.
    chunks: Vec<Arc<RawBuffer>>,
    cursor: u64,
    /// All that this turn took, with padding.
    taken: u64,
    next_size: u64,
    slack_turns: u32,
    /// Bytes handed out in this turn.
    pub(crate) written: u64,
}

impl Staging {
    pub(crate) fn new(device: &Arc<Device>) -> Self {
        Self {
            device: device.clone(),
            chunks: Vec::new(),
            cursor: 0,
            taken: 0,
            next_size: 0,
            slack_turns: 0,
            written: 0,
        }
    }

    /// Starts over. The frame that last used this memory must be done.
    pub(crate) fn reset(&mut self) {
        let fitting = self.taken.next_power_of_two().max(SMALLEST_CHUNK);
        let slack = self.chunks.iter().any(|chunk| chunk.size > fitting);
        self.slack_turns = if slack { self.slack_turns + 1 } else { 0 };
        if self.chunks.len() > 1 || self.slack_turns > PATIENCE {
            self.chunks.clear();
        }
        // One large load is no reason to expect another.
        self.next_size = fitting.min(128 << 20);
        (self.cursor, self.taken, self.written) = (0, 0, 0);
    }

    pub(crate) fn take(&mut self, len: usize) -> Result<(Staged, &mut [u8])> {
        let padded = (len as u64).next_multiple_of(ALIGNMENT);
        if self.chunks.last().is_none_or(|chunk| self.cursor + padded > chunk.size) {
            let size = padded.max(self.next_size).max(self.taken.min(32 << 20));
            self.chunks.push(RawBuffer::new(&self.device, "staging", size, MemoryLocation::CpuToGpu)?);
            self.cursor = 0;
        }
        let (chunk, offset) = (&self.chunks[self.chunks.len() - 1], self.cursor);
        self.cursor += padded;
        self.taken += padded;
        self.written += len as u64;
        // SAFETY: the range lies within the mapping, is handed out once a turn, and no frame in flight reads it.
        let bytes = unsafe { std::slice::from_raw_parts_mut(chunk.mapped().as_ptr().add(offset as usize), len) };
        Ok((Staged { buffer: chunk.raw, offset, address: chunk.address + offset }, bytes))
    }
}
