//! Device memory, from gpu-allocator.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Once};

use ash::vk;
use gpu_allocator::vulkan::{Allocation, AllocationCreateDesc, AllocationScheme, Allocator, AllocatorCreateDesc};
use gpu_allocator::{AllocationError, AllocationSizes, MemoryLocation};
use parking_lot::Mutex;

use super::{Device, Garbage, Raw};
use crate::error::{Error, Result};
use crate::instance::Adapter;

const MIB: u64 = 1 << 20;

pub(crate) struct Memory {
    allocator: Mutex<Allocator>,
    /// Bytes and allocations. The allocator's own report counts padding, which depends on where things land.
    in_use: Mutex<(u64, usize)>,
    made: AtomicU64,
    /// The memory types to use once the device's own are full, best first.
    fallbacks: [u32; 2],
    has_warned: Once,
    /// Of those that are local to the device, in bytes.
    pub(super) largest_heap: u64,
    _raw: Arc<Raw>,
}

impl Memory {
    pub(crate) fn new(raw: &Arc<Raw>, adapter: &Adapter) -> Result<Self> {
        let allocator = Allocator::new(&AllocatorCreateDesc {
            instance: raw.instance.raw.clone(),
            device: ash::Device::clone(raw),
            physical_device: adapter.raw,
            debug_settings: Default::default(),
            buffer_device_address: true,
            // Blocks start small and double, so that a small scene stays small. What is larger than a block, as a render
            // target soon is, gets an allocation of its own, and wastes nothing.
            allocation_sizes: AllocationSizes::new(8 * MIB, 4 * MIB)
                .with_max_device_memblock_size(32 * MIB)
                .with_max_host_memblock_size(64 * MIB),
        });
        let allocator = allocator.map_err(|why| failure("the allocator", 0, why))?;
        // SAFETY: the adapter belongs to this instance.
        let all = unsafe { raw.instance.raw.get_physical_device_memory_properties(adapter.raw) };
        let those = |flag: vk::MemoryPropertyFlags, has: bool| -> u32 {
            let types = all.memory_types_as_slice().iter().enumerate();
            types.map(|(index, it)| u32::from(it.property_flags.contains(flag) == has) << index).sum()
        };
        let local =
            all.memory_heaps_as_slice().iter().filter(|it| it.flags.contains(vk::MemoryHeapFlags::DEVICE_LOCAL));
        Ok(Self {
            largest_heap: local.map(|it| it.size).max().unwrap_or(0),
            fallbacks: [
                those(vk::MemoryPropertyFlags::DEVICE_LOCAL, false),
                those(vk::MemoryPropertyFlags::HOST_VISIBLE, true),
            ],
            has_warned: Once::new(),
            allocator: Mutex::new(allocator),
            in_use: Mutex::default(),
            made: AtomicU64::new(0),
            _raw: raw.clone(),
        })
    }

    /// Slower memory is better than no frame.
    fn allocate_on_host(&self, desc: &AllocationCreateDesc<'_>) -> gpu_allocator::Result<Allocation> {
        let bits = self.fallbacks.iter().map(|it| it & desc.requirements.memory_type_bits).find(|&it| it != 0);
        let requirements = desc.requirements.memory_type_bits(bits.ok_or(AllocationError::OutOfMemory)?);
        let desc = AllocationCreateDesc { requirements, location: MemoryLocation::Unknown, ..desc.clone() };
        let allocation = self.allocator.lock().allocate(&desc)?;
        self.has_warned.call_once(|| log::warn!("the GPU's memory is full, so slower system memory is used as well"));
        Ok(allocation)
    }

    pub(crate) fn free(&self, allocation: Allocation) {
        let (bytes, count) = &mut *self.in_use.lock();
        (*bytes, *count) = (*bytes - allocation.size(), *count - 1);
        if let Err(why) = self.allocator.lock().free(allocation) {
            log::error!("GPU memory could not be freed: {why}");
        }
    }

    /// Bytes and allocations.
    pub(crate) fn in_use(&self) -> (u64, usize) {
        *self.in_use.lock()
    }
}

/// An allocation, freed after its last holder and the frames in flight. Aliased resources share one.
pub(crate) struct Block {
    device: Arc<Device>,
    pub(crate) allocation: Allocation,
}

impl Block {
    /// `linear` is true for buffers and false for images.
    pub(crate) fn new(
        device: &Arc<Device>,
        name: &str,
        requirements: vk::MemoryRequirements,
        location: MemoryLocation,
        linear: bool,
    ) -> Result<Arc<Self>> {
        device.check_allocation(name, requirements.size)?;
        device.faults.pass("allocate memory")?;
        if device.faults.denies_allocation() {
            return Err(failure(name, requirements.size, AllocationError::OutOfMemory));
        }
        let allocation_scheme = AllocationScheme::GpuAllocatorManaged;
        let desc = AllocationCreateDesc { name, requirements, location, linear, allocation_scheme };
        let is_local = location == MemoryLocation::GpuOnly;
        let allocation = match is_local && device.faults.is_device_memory_full() {
            true => Err(AllocationError::OutOfMemory),
            false => device.memory.allocator.lock().allocate(&desc),
        };
        let allocation = match allocation {
            Err(AllocationError::OutOfMemory) if is_local => device.memory.allocate_on_host(&desc),
            other => other,
        };
        let allocation = allocation.map_err(|why| failure(name, requirements.size, why))?;
        let (bytes, count) = &mut *device.memory.in_use.lock();
        (*bytes, *count) = (*bytes + allocation.size(), *count + 1);
        device.memory.made.fetch_add(1, Ordering::Relaxed);
        device.faults.count_allocations(1);
        Ok(Arc::new(Self { device: device.clone(), allocation }))
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        self.device.discard(Garbage::Memory(std::mem::take(&mut self.allocation)));
    }
}

impl Device {
    /// All allocations so far, and the pipelines that it has.
    pub fn objects_made(&self) -> u64 {
        self.memory.made.load(Ordering::Relaxed) + self.pipelines.count() as u64
    }

    pub(crate) fn check_allocation(&self, name: &str, bytes: u64) -> Result<()> {
        // Drivers compute offsets into a buffer in 32 bits.
        let limit = self.adapter.max_allocation.min(1 << 32).min(self.faults.most_bytes());
        if bytes <= limit {
            return Ok(());
        }
        let what = format!("the size of `{name}`, {} MiB,", bytes.div_ceil(MIB));
        Err(Error::Limit { what, limit: format!("{} MiB in one allocation", limit / MIB) })
    }
}

fn failure(name: &str, bytes: u64, why: AllocationError) -> Error {
    Error::Memory { name: name.to_owned(), bytes, cause: why.to_string() }
}
