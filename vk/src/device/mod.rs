//! The logical device, its queues, and the timeline that says when things may be destroyed.

mod bindless;
mod memory;
mod pipeline;
mod sampler;

use std::collections::VecDeque;
use std::ffi::CString;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::{ext, khr, vk};
use bindless::Bindless;
pub(crate) use bindless::Table;
use gpu_allocator::vulkan::Allocation;
pub(crate) use memory::Block;
use memory::Memory;
use parking_lot::Mutex;
use pipeline::Pipelines;
pub use pipeline::{BlendDepthState, Code, Program, Recompiled, Targets, Variant};
pub(crate) use pipeline::{MOST_COLOR_TARGETS, PipelineUse};
pub use sampler::SamplerDesc;
use sampler::Samplers;

use crate::error::{Context, Result};
use crate::instance::{Adapter, AdapterInfo, Faults, Features, Instance, Surface};

/// The raw device. Each part of a [`Device`] holds it, so it is destroyed last.
pub(crate) struct Raw {
    calls: ash::Device,
    pub(crate) instance: Arc<Instance>,
    pub(crate) debug: Option<ext::debug_utils::Device>,
    structures: Option<khr::acceleration_structure::Device>,
}

impl std::ops::Deref for Raw {
    type Target = ash::Device;

    fn deref(&self) -> &ash::Device {
        &self.calls
    }
}

impl Raw {
    pub(crate) fn structures(&self) -> &khr::acceleration_structure::Device {
        self.structures.as_ref().expect("the device has ray queries")
    }

    /// Names an object for debuggers and validation messages.
    pub(crate) fn name(&self, object: impl vk::Handle, name: &str) {
        if let (Some(debug), Ok(name)) = (&self.debug, CString::new(name)) {
            let info = vk::DebugUtilsObjectNameInfoEXT::default().object_handle(object);
            // The validation layer keeps even an empty name.
            let info = if name.is_empty() { info } else { info.object_name(&name) };
            // SAFETY: callers have just made the object or are about to destroy it, so no other thread uses it.
            // A lost name harms nothing.
            let _ = unsafe { debug.set_debug_utils_object_name(&info) };
        }
    }

    /// The validation layer would keep the name of a destroyed object for as long as the device.
    fn unnamed<T: vk::Handle + Copy>(&self, object: T) -> T {
        self.name(object, "");
        object
    }
}

impl Drop for Raw {
    fn drop(&mut self) {
        // SAFETY: every owner of a child object holds this, and has destroyed its objects.
        unsafe { self.calls.destroy_device(None) };
    }
}

/// Something that nobody owns any more, but that a frame in flight may still use.
pub(crate) enum Garbage {
    Buffer(vk::Buffer),
    Structure(vk::AccelerationStructureKHR),
    Image(vk::Image),
    View(vk::ImageView),
    Memory(Allocation),
    Descriptor(Table, u32),
    Pipeline(vk::Pipeline),
}

/// What a device holds at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inventory {
    /// Bytes in live allocations.
    pub bytes: u64,
    /// Live allocations.
    pub allocations: usize,
    /// Occupied entries of the bindless set.
    pub descriptors: usize,
    /// Compiled pipelines.
    pub pipelines: usize,
}

/// A queue that only copies. Whoever submits to it holds the lock of the main queue.
pub(crate) struct TransferQueue {
    pub(crate) family: u32,
    pub(crate) raw: vk::Queue,
    /// Each submission signals the next number, and `submitted` is the last.
    pub(crate) timeline: vk::Semaphore,
    pub(crate) submitted: AtomicU64,
}

/// A Vulkan 1.3 device with one queue for frames, and perhaps one for uploads.
pub struct Device {
    pub(crate) adapter: Adapter,
    pub(crate) queue: Mutex<vk::Queue>,
    pub(crate) transfer: Option<TransferQueue>,
    /// Frame `n`, counted from 1, signals `n` when it is done.
    pub(crate) timeline: vk::Semaphore,
    pub(crate) submitted: AtomicU64,
    /// With the last frame that may use it, oldest first.
    garbage: Mutex<VecDeque<(u64, Garbage)>>,
    pub(crate) pipelines: Pipelines,
    pub(crate) samplers: Samplers,
    pub(crate) bindless: Bindless,
    pub(crate) memory: Memory,
    pub(crate) faults: Faults,
    pub(crate) raw: Arc<Raw>,
}

impl Device {
    /// Opens the device that `wanted` names (see [`AdapterInfo::choose`]), able to present to `surface`. By default a GPU
    /// uses `ray_queries` if it has them, and a software device does not.
    pub fn new(
        instance: &Arc<Instance>,
        wanted: Option<&str>,
        surface: Option<&Surface>,
        ray_queries: Option<bool>,
        faults: &Faults,
    ) -> Result<Arc<Self>> {
        let mut adapter = instance.choose_adapter(wanted, surface)?;
        faults.disguise(&mut adapter)?;
        let has_rays = adapter.optional.ray_queries && ray_queries.unwrap_or(!adapter.is_software());
        adapter.optional.ray_queries = has_rays;
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        if adapter.is_software() {
            // A software rasteriser frees tens of MiB after each pass. Given back to the kernel, they would fault in again.
            for (setting, bytes) in [(libc::M_TOP_PAD, 64 << 20), (libc::M_MMAP_THRESHOLD, 4 << 20)] {
                // SAFETY: glibc takes any value, under its own lock.
                unsafe { libc::mallopt(setting, bytes) };
            }
        }
        let queue =
            |family: u32| vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0]);
        let queues: Vec<_> = adapter.queue_families().into_iter().map(queue).collect();
        let wanted = [
            (khr::swapchain::NAME, surface.is_some()),
            (khr::portability_subset::NAME, adapter.is_portability),
            (khr::pipeline_executable_properties::NAME, adapter.optional.statistics),
            (khr::deferred_host_operations::NAME, has_rays),
            (khr::acceleration_structure::NAME, has_rays),
            (khr::ray_query::NAME, has_rays),
        ];
        let extensions: Vec<_> = wanted.iter().filter(|it| it.1).map(|it| it.0.as_ptr()).collect();
        let calls = Features::enabled(&adapter, |features| {
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let info = info.enabled_extension_names(&extensions).push_next(features);
            // SAFETY: the adapter was checked for these features, these extensions and this queue family.
            unsafe { instance.raw.create_device(adapter.raw, &info, None) }.to("open the device")
        })?;
        let debug = instance.debug_utils.then(|| ext::debug_utils::Device::new(&instance.raw, &calls));
        let structures = has_rays.then(|| khr::acceleration_structure::Device::new(&instance.raw, &calls));
        let raw = Arc::new(Raw { calls, instance: instance.clone(), debug, structures });

        let bindless = Bindless::new(&raw)?;
        let pipelines = Pipelines::new(&raw, &adapter, &bindless, faults)?;
        let memory = Memory::new(&raw, &adapter)?;
        let open = |family: u32| -> Result<(vk::Queue, vk::Semaphore)> {
            let mut kind = vk::SemaphoreTypeCreateInfo::default().semaphore_type(vk::SemaphoreType::TIMELINE);
            // SAFETY: the queue was asked for above, and timeline semaphores are enabled.
            unsafe {
                let timeline = raw.create_semaphore(&vk::SemaphoreCreateInfo::default().push_next(&mut kind), None);
                Ok((raw.get_device_queue(family, 0), timeline.to("create a timeline")?))
            }
        };
        let (queue, timeline) = open(adapter.queue_family)?;
        let transfer = adapter.transfer_family.map(|family| {
            open(family).map(|(raw, timeline)| TransferQueue { family, raw, timeline, submitted: AtomicU64::new(0) })
        });
        Ok(Arc::new(Self {
            adapter,
            queue: Mutex::new(queue),
            transfer: transfer.transpose()?,
            timeline,
            submitted: AtomicU64::new(0),
            garbage: Mutex::default(),
            pipelines,
            samplers: Samplers::new(&raw),
            bindless,
            memory,
            faults: faults.clone(),
            raw,
        }))
    }

    /// The physical device in use.
    pub fn info(&self) -> &AdapterInfo {
        &self.adapter.info
    }

    /// Whether it is a CPU.
    pub fn is_software(&self) -> bool {
        self.adapter.is_software()
    }

    /// Whether shaders have atomics on 64-bit words of buffers.
    pub fn has_wide_atomics(&self) -> bool {
        self.adapter.optional.wide_atomics
    }

    /// Whether it was opened with them. It then runs the form that a program has for them.
    pub fn has_ray_queries(&self) -> bool {
        self.adapter.optional.ray_queries
    }

    /// The greatest that an index buffer may hold.
    pub fn greatest_index(&self) -> u32 {
        if self.adapter.optional.full_indices { u32::MAX } else { (1 << 24) - 1 }
    }

    /// The bytes of its largest heap, and whether that is its own and not the host's too.
    pub fn memory_size(&self) -> (u64, bool) {
        (self.memory.largest_heap, self.adapter.properties.device_type == vk::PhysicalDeviceType::DISCRETE_GPU)
    }

    /// Whether one call can draw up to so many indirect commands, as the GPU counts them.
    pub(crate) fn can_count_draws(&self, most: usize) -> bool {
        self.adapter.optional.draw_count && most <= self.adapter.properties.limits.max_draw_indirect_count as usize
    }

    /// Counts what is alive, including what waits for a frame to finish before it goes.
    pub fn inventory(&self) -> Inventory {
        let (bytes, allocations) = self.memory.in_use();
        Inventory { bytes, allocations, descriptors: self.bindless.in_use(), pipelines: self.pipelines.count() }
    }

    /// Waits for every submitted frame.
    pub fn finish(&self) -> Result<()> {
        self.wait_for(self.submitted.load(Ordering::Acquire))
    }

    pub(crate) fn has_finished(&self, frame: u64) -> Result<bool> {
        // SAFETY: the semaphore is this device's timeline.
        unsafe { self.raw.get_semaphore_counter_value(self.timeline) }.to("poll a frame").map(|done| done >= frame)
    }

    /// Waits for a submitted frame, then destroys what only it and earlier frames used.
    pub(crate) fn wait_for(&self, frame: u64) -> Result<()> {
        self.wait_on(self.timeline, frame)?;
        self.collect(frame);
        self.faults.pass("finish a frame")
    }

    /// `timeline` is that of one of its queues.
    pub(crate) fn wait_on(&self, timeline: vk::Semaphore, value: u64) -> Result<()> {
        let (semaphores, values) = ([timeline], [value]);
        let info = vk::SemaphoreWaitInfo::default().semaphores(&semaphores).values(&values);
        // SAFETY: the semaphore is a timeline of this device.
        unsafe { self.raw.wait_semaphores(&info, u64::MAX) }.to("finish a frame")
    }

    /// Also waits for presentation, which the timeline does not cover.
    pub(crate) fn wait_for_queue(&self) -> Result<()> {
        // SAFETY: the lock gives sole use of the queue.
        unsafe { self.raw.queue_wait_idle(*self.queue.lock()) }.to("drain the queue")
    }

    /// A graph holds what it imports until it has submitted, so no later frame can use discarded things.
    pub(crate) fn discard(&self, garbage: Garbage) {
        let mut queue = self.garbage.lock();
        queue.push_back((self.submitted.load(Ordering::Acquire), garbage));
    }

    fn collect(&self, finished: u64) {
        let mut queue = self.garbage.lock();
        while let Some((_, garbage)) = queue.pop_front_if(|(frame, _)| *frame <= finished) {
            // SAFETY: its owner is gone, and the last frame that could use it is done.
            unsafe {
                match garbage {
                    Garbage::Buffer(buffer) => self.raw.destroy_buffer(self.raw.unnamed(buffer), None),
                    Garbage::Structure(it) => self.raw.structures().destroy_acceleration_structure(it, None),
                    Garbage::Image(image) => self.raw.destroy_image(self.raw.unnamed(image), None),
                    Garbage::View(view) => self.raw.destroy_image_view(view, None),
                    Garbage::Pipeline(pipeline) => self.raw.destroy_pipeline(self.raw.unnamed(pipeline), None),
                    Garbage::Memory(allocation) => {
                        self.memory.free(allocation);
                        self.faults.count_allocations(-1);
                    }
                    Garbage::Descriptor(table, index) => self.bindless.release(table, index),
                }
            }
        }
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // If this fails the device is lost, and its objects may be destroyed all the same.
        let _ = self.wait_for_queue();
        self.collect(u64::MAX);
        for timeline in [self.timeline].into_iter().chain(self.transfer.as_ref().map(|it| it.timeline)) {
            // SAFETY: the main queue is idle, and each graph has waited for its uploads.
            unsafe { self.raw.destroy_semaphore(timeline, None) };
        }
    }
}
