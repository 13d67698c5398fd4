//! What one frame in flight owns: its command buffer, staging memory, parameter descriptor and timestamps.

use std::sync::Arc;

use ash::vk;
use smallvec::SmallVec;

use super::staging::Staging;
use super::uploads::Uploads;
use crate::device::Device;
use crate::error::{Context, Result};
use crate::resource::Usage;

/// How long the GPU spent on a pass.
#[derive(Clone, Copy, Debug)]
pub struct PassTime {
    /// The pass.
    pub name: &'static str,
    /// Milliseconds from the end of the pass before it to its own end. Zero if the frame was not timed.
    pub gpu_ms: f64,
}

pub(crate) struct Flight {
    device: Arc<Device>,
    /// The timeline's value once this is done.
    frame: u64,
    pool: vk::CommandPool,
    pub(crate) commands: vk::CommandBuffer,
    pub(crate) staging: Staging,
    pub(crate) uploads: Option<Uploads>,
    /// Whether the frame starts to read what those, or earlier ones, have written.
    pub(crate) awaits_uploads: bool,
    params_pool: vk::DescriptorPool,
    pub(crate) params_set: vk::DescriptorSet,
    /// Signalled when the window's image may be drawn to.
    pub(crate) image_ready: vk::Semaphore,
    queries: vk::QueryPool,
    query_capacity: u32,
    passes: Vec<&'static str>,
    pub(crate) is_timed: bool,
}

impl Flight {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        let mut this = Self {
            device: device.clone(),
            frame: 0,
            pool: vk::CommandPool::null(),
            commands: vk::CommandBuffer::null(),
            staging: Staging::new(device),
            uploads: Uploads::new(device)?,
            awaits_uploads: false,
            params_pool: vk::DescriptorPool::null(),
            params_set: vk::DescriptorSet::null(),
            image_ready: vk::Semaphore::null(),
            queries: vk::QueryPool::null(),
            query_capacity: 0,
            passes: Vec::new(),
            is_timed: false,
        };
        let raw = &device.raw;
        let sizes = [vk::DescriptorPoolSize { ty: vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC, descriptor_count: 1 }];
        let layouts = [device.pipelines.params_layout()];
        // SAFETY: each object is made from the one before it, and `drop` destroys whatever was made.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(device.adapter.queue_family);
            this.pool = raw.create_command_pool(&info, None).to("create a command pool")?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(this.pool).command_buffer_count(1);
            this.commands = raw.allocate_command_buffers(&info).to("allocate a command buffer")?[0];
            let info = vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes);
            this.params_pool = raw.create_descriptor_pool(&info, None).to("create a descriptor pool")?;
            let info = vk::DescriptorSetAllocateInfo::default().descriptor_pool(this.params_pool).set_layouts(&layouts);
            this.params_set = raw.allocate_descriptor_sets(&info).to("allocate a descriptor set")?[0];
            this.image_ready = raw.create_semaphore(&Default::default(), None).to("create a semaphore")?;
        }
        Ok(this)
    }

    /// Waits until its last frame is done, and clears it for another.
    pub(crate) fn reuse(&mut self) -> Result<()> {
        let _span = tracing::info_span!("wait for the GPU").entered();
        self.device.wait_for(self.frame)?;
        self.staging.reset();
        self.passes.clear();
        (self.is_timed, self.awaits_uploads) = (false, false);
        self.uploads.iter_mut().try_for_each(Uploads::reuse)?;
        // SAFETY: the GPU is done with the pool's one buffer.
        unsafe { self.device.raw.reset_command_pool(self.pool, Default::default()) }.to("reset a command pool")
    }

    /// Opens the command buffer for `passes` passes.
    pub(crate) fn start(&mut self, passes: u32) -> Result<()> {
        let raw = &self.device.raw;
        let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
        // SAFETY: `reuse` has waited for the last use of the buffer and of the queries.
        unsafe {
            raw.begin_command_buffer(self.commands, &begin).to("begin a frame")?;
            self.is_timed &= self.device.adapter.timestamp_bits > 0;
            if !self.is_timed {
                return Ok(());
            }
            if passes >= self.query_capacity {
                raw.destroy_query_pool(std::mem::take(&mut self.queries), None);
                let count = (passes + 1).next_power_of_two();
                let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(count);
                self.queries = raw.create_query_pool(&info, None).to("create timestamps")?;
                self.query_capacity = count;
            }
            raw.cmd_reset_query_pool(self.commands, self.queries, 0, passes + 1);
        }
        self.stamp();
        Ok(())
    }

    /// Marks the end of a pass.
    pub(super) fn time(&mut self, pass: &'static str) {
        self.passes.push(pass);
        self.stamp();
    }

    fn stamp(&self) {
        if self.is_timed {
            let (stage, query) = (vk::PipelineStageFlags2::ALL_COMMANDS, self.passes.len() as u32);
            // SAFETY: the buffer is recording, and `start` has reset a query for each pass.
            unsafe { self.device.raw.cmd_write_timestamp2(self.commands, stage, self.queries, query) };
        }
    }

    /// `drawn` is given if the frame draws to a window. The caller holds the queue's lock.
    pub(crate) fn submit(&mut self, queue: vk::Queue, frame: u64, drawn: Option<vk::Semaphore>) -> Result<()> {
        let at = |stages: vk::PipelineStageFlags2, semaphore: vk::Semaphore| {
            vk::SemaphoreSubmitInfo::default().semaphore(semaphore).stage_mask(stages)
        };
        let all = vk::PipelineStageFlags2::ALL_COMMANDS;
        let uploaded = self.uploads.as_mut().map(Uploads::submit).transpose()?.filter(|_| self.awaits_uploads);
        let uploaded = uploaded.map(|(timeline, value)| at(all, timeline).value(value));
        let acquired = drawn.map(|_| at(Usage::COLOR.scope().stages, self.image_ready));
        let wait: SmallVec<[_; 2]> = acquired.into_iter().chain(uploaded).collect();
        let signal = [at(all, self.device.timeline).value(frame), at(all, drawn.unwrap_or_default())];
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(self.commands)];
        let info = vk::SubmitInfo2::default()
            .wait_semaphore_infos(&wait)
            .command_buffer_infos(&commands)
            .signal_semaphore_infos(&signal[..1 + usize::from(drawn.is_some())]);
        // SAFETY: the buffer is recorded, and all that it uses is destroyed only after the timeline passes `frame`.
        unsafe {
            self.device.raw.end_command_buffer(self.commands).to("record a frame")?;
            self.device.raw.queue_submit2(queue, &[info], vk::Fence::null()).to("submit a frame")?;
        }
        self.frame = frame;
        Ok(())
    }

    pub(crate) fn pass_times(&self) -> Result<Vec<PassTime>> {
        let adapter = &self.device.adapter;
        if self.passes.is_empty() || !self.is_timed {
            return Ok(self.passes.iter().map(|&name| PassTime { name, gpu_ms: 0.0 }).collect());
        }
        self.device.wait_for(self.frame)?;
        let mut stamps = vec![0u64; self.passes.len() + 1];
        // SAFETY: the frame that wrote these queries is done.
        unsafe { self.device.raw.get_query_pool_results(self.queries, 0, &mut stamps, vk::QueryResultFlags::TYPE_64) }
            .to("read timestamps")?;
        let mask = u64::MAX >> (64 - adapter.timestamp_bits);
        let tick_ms = f64::from(adapter.properties.limits.timestamp_period) / 1e6;
        let times = stamps.windows(2).map(|pair| (pair[1].wrapping_sub(pair[0]) & mask) as f64 * tick_ms);
        Ok(self.passes.iter().zip(times).map(|(&name, gpu_ms)| PassTime { name, gpu_ms }).collect())
    }
}

impl Drop for Flight {
    fn drop(&mut self) {
        // If this fails the device is lost, and its objects may be destroyed all the same.
        let _ = self.device.wait_for(self.frame);
        let raw = &self.device.raw;
        // SAFETY: the last frame that used these is done, and null handles are ignored.
        unsafe {
            raw.destroy_query_pool(self.queries, None);
            raw.destroy_semaphore(self.image_ready, None);
            raw.destroy_descriptor_pool(self.params_pool, None);
            raw.destroy_command_pool(self.pool, None);
        }
    }
}
