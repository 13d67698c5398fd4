//! Buffers, which shaders reach by address.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::{Arc, OnceLock};

use ash::vk;
use bytemuck::Pod;
use gpu_allocator::MemoryLocation;

use super::hazard::History;
use crate::device::{Block, Device, Garbage};
use crate::error::{Context, Result};

/// Bytes after every buffer. Lavapipe may read the element past the one at which a shader's loop stops.
const SLACK: u64 = 256;

/// An array of `T` that lasts across frames. Its first contents are undefined.
pub struct Buffer<T> {
    pub(crate) inner: Arc<RawBuffer>,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// A buffer in the GPU's own memory.
    pub fn new(device: &Arc<Device>, name: &'static str, len: usize) -> Result<Self> {
        Self::at(device, name, len, MemoryLocation::GpuOnly)
    }

    /// A buffer that the host can [`read`](Self::read), for a graph to download into.
    pub fn readback(device: &Arc<Device>, name: &'static str, len: usize) -> Result<Self> {
        Self::at(device, name, len, MemoryLocation::GpuToCpu)
    }

    /// One that the transfer queue may write too.
    pub(crate) fn shared(device: &Arc<Device>, name: &'static str, len: usize) -> Result<Self> {
        let buffer = RawBuffer::shared(device, name, (len * size_of::<T>()) as u64, &device.adapter.queue_families())?;
        let block = Block::new(device, name, buffer.requirements(), MemoryLocation::GpuOnly, true)?;
        Ok(Self { inner: buffer.bind(block)?, len, element: PhantomData })
    }

    fn at(device: &Arc<Device>, name: &'static str, len: usize, location: MemoryLocation) -> Result<Self> {
        let inner = RawBuffer::new(device, name, (len * size_of::<T>()) as u64, location)?;
        Ok(Self { inner, len, element: PhantomData })
    }

    /// How many elements it holds.
    pub fn capacity(&self) -> usize {
        self.len
    }

    /// Whether [`read`](Self::read) would return at once.
    pub fn is_ready(&self) -> Result<bool> {
        self.inner.history.last_frame().map_or(Ok(true), |frame| self.inner.device.has_finished(frame))
    }

    /// Waits for the last frame that downloaded into this readback buffer, and copies it out. Zeros if none has.
    pub fn read(&self) -> Result<Vec<T>> {
        let mut values = vec![T::zeroed(); self.len];
        if let Some(frame) = self.inner.history.last_frame() {
            self.inner.device.wait_for(frame)?;
            let bytes: &mut [u8] = bytemuck::cast_slice_mut(&mut values);
            // SAFETY: the mapping is this long, and the GPU's writes are done and were made visible to the host.
            unsafe { self.inner.mapped().as_ptr().copy_to_nonoverlapping(bytes.as_mut_ptr(), bytes.len()) };
        }
        Ok(values)
    }
}

pub(crate) struct RawBuffer {
    device: Arc<Device>,
    pub(crate) name: &'static str,
    pub(crate) raw: vk::Buffer,
    pub(crate) size: u64,
    pub(crate) address: u64,
    pub(crate) history: History,
    /// The acceleration structure that lies in it, if any.
    pub(crate) structure: OnceLock<vk::AccelerationStructureKHR>,
    block: Option<Arc<Block>>,
}

impl RawBuffer {
    pub(crate) fn new(device: &Arc<Device>, name: &'static str, size: u64, at: MemoryLocation) -> Result<Arc<Self>> {
        let buffer = Self::unbound(device, name, size)?;
        let block = Block::new(device, name, buffer.requirements(), at, true)?;
        buffer.bind(block)
    }

    pub(crate) fn unbound(device: &Arc<Device>, name: &'static str, size: u64) -> Result<Self> {
        Self::shared(device, name, size, &[])
    }

    /// Likewise, for all these queue families at once.
    fn shared(device: &Arc<Device>, name: &'static str, size: u64, families: &[u32]) -> Result<Self> {
        use vk::BufferUsageFlags as Use;
        device.check_allocation(name, size + SLACK)?;
        let shaders = Use::SHADER_DEVICE_ADDRESS | Use::STORAGE_BUFFER | Use::UNIFORM_BUFFER;
        let usage = shaders | Use::INDEX_BUFFER | Use::INDIRECT_BUFFER | Use::TRANSFER_SRC | Use::TRANSFER_DST;
        let for_rays = Use::ACCELERATION_STRUCTURE_STORAGE_KHR | Use::ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_KHR;
        let usage = if device.has_ray_queries() { usage | for_rays } else { usage };
        let sharing = if families.len() > 1 { vk::SharingMode::CONCURRENT } else { vk::SharingMode::EXCLUSIVE };
        let info = vk::BufferCreateInfo::default().size(size + SLACK).usage(usage);
        let info = info.sharing_mode(sharing).queue_family_indices(families);
        // SAFETY: the size is neither zero nor past the limit.
        let raw = unsafe { device.raw.create_buffer(&info, None) }.to("create a buffer")?;
        device.raw.name(raw, name);
        Ok(Self {
            device: device.clone(),
            name,
            raw,
            size,
            address: 0,
            history: History::new(1),
            structure: OnceLock::new(),
            block: None,
        })
    }

    pub(crate) fn requirements(&self) -> vk::MemoryRequirements {
        // SAFETY: the buffer is alive.
        let needs = unsafe { self.device.raw.get_buffer_memory_requirements(self.raw) };
        // Shaders load eight bytes at once, the instances of a TLAS start at a multiple of sixteen, and a device may ask for less.
        needs.alignment(needs.alignment.max(16))
    }

    pub(crate) fn bind(mut self, block: Arc<Block>) -> Result<Arc<Self>> {
        let (device, memory) = (&self.device.raw, &block.allocation);
        // SAFETY: the block meets this buffer's requirements, and is held as long as the buffer.
        self.address = unsafe {
            device.bind_buffer_memory(self.raw, memory.memory(), memory.offset()).to("bind a buffer's memory")?;
            device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(self.raw))
        };
        self.block = Some(block);
        Ok(Arc::new(self))
    }

    /// The start of the buffer in host memory, which gpu-allocator keeps coherent.
    pub(crate) fn mapped(&self) -> NonNull<u8> {
        let pointer = self.block.as_ref().and_then(|block| block.allocation.mapped_ptr());
        pointer.expect("only staging and readback buffers are read or written by the host").cast()
    }
}

impl Drop for RawBuffer {
    fn drop(&mut self) {
        self.structure.get().into_iter().for_each(|&it| self.device.discard(Garbage::Structure(it)));
        self.device.discard(Garbage::Buffer(self.raw));
    }
}
