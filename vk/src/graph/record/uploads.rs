//! One frame's copies on the transfer queue, which run beside the frames in flight.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use ash::vk;

use super::staging::{Staged, Staging};
use crate::device::{Device, TransferQueue};
use crate::error::{Context, Result};
use crate::resource::{RawBuffer, RawImage, Usage};

pub(crate) struct Uploads {
    device: Arc<Device>,
    pool: vk::CommandPool,
    commands: vk::CommandBuffer,
    pub(crate) staging: Staging,
    /// Those that it writes, which must last until it is done. It is recording if there are any.
    images: Vec<Arc<RawImage>>,
    buffers: Vec<Arc<RawBuffer>>,
    /// The queue's timeline once it is.
    done_at: u64,
}

impl Uploads {
    /// None if the device has no transfer queue.
    pub(super) fn new(device: &Arc<Device>) -> Result<Option<Self>> {
        let Some(queue) = &device.transfer else { return Ok(None) };
        let ((pool, commands, images, buffers, done_at), staging) = (Default::default(), Staging::new(device));
        let mut this = Self { device: device.clone(), pool, commands, staging, images, buffers, done_at };
        // SAFETY: the buffer is made from the pool, which `drop` destroys.
        unsafe {
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(queue.family);
            this.pool = device.raw.create_command_pool(&info, None).to("create a command pool")?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(this.pool).command_buffer_count(1);
            this.commands = device.raw.allocate_command_buffers(&info).to("allocate a command buffer")?[0];
        }
        Ok(Some(this))
    }

    fn queue(&self) -> &TransferQueue {
        self.device.transfer.as_ref().expect("it was made for one")
    }

    /// Waits until its last copies are done, and clears it for others.
    pub(super) fn reuse(&mut self) -> Result<()> {
        self.device.wait_on(self.queue().timeline, self.done_at)?;
        // Most frames upload nothing, and need no memory for it.
        if self.is_empty() {
            self.staging = Staging::new(&self.device)
        } else {
            self.staging.reset()
        }
        self.images.clear();
        self.buffers.clear();
        // SAFETY: the GPU is done with the pool's one buffer.
        unsafe { self.device.raw.reset_command_pool(self.pool, Default::default()) }.to("reset a command pool")
    }

    fn is_empty(&self) -> bool {
        self.images.is_empty() && self.buffers.is_empty()
    }

    /// The first opens the command buffer.
    fn stage(&mut self, bytes: &[u8]) -> Result<Staged> {
        let (staged, room) = self.staging.take(bytes.len())?;
        room.copy_from_slice(bytes);
        if self.is_empty() {
            let begin = vk::CommandBufferBeginInfo::default().flags(vk::CommandBufferUsageFlags::ONE_TIME_SUBMIT);
            // SAFETY: the pool was reset.
            unsafe { self.device.raw.begin_command_buffer(self.commands, &begin) }.to("begin uploads")?;
        }
        Ok(staged)
    }

    /// No frame may have used the buffer yet.
    pub(crate) fn fill(&mut self, buffer: &Arc<RawBuffer>, bytes: &[u8]) -> Result<()> {
        let staged = self.stage(bytes)?;
        let region = vk::BufferCopy { src_offset: staged.offset, dst_offset: 0, size: buffer.size };
        // SAFETY: both are that long, and are held until the copy is done.
        unsafe { self.device.raw.cmd_copy_buffer(self.commands, staged.buffer, buffer.raw, &[region]) };
        self.buffers.push(buffer.clone());
        Ok(())
    }

    /// Likewise for rows of an image.
    pub(crate) fn copy(&mut self, image: &Arc<RawImage>, level: u32, rows: Range<u32>, texels: &[u8]) -> Result<()> {
        let staged = self.stage(texels)?;
        let (raw, to, layout) = (&self.device.raw, Usage::COPY_WRITE.scope(), vk::ImageLayout::TRANSFER_DST_OPTIMAL);
        let region = image.desc.copy_region(staged.offset, level, rows);
        // SAFETY: the image is held until the copy is done, and is put in that layout first.
        unsafe {
            if image.history.begin_copies() {
                let barrier = [vk::ImageMemoryBarrier2 {
                    dst_stage_mask: to.stages,
                    dst_access_mask: to.access,
                    new_layout: layout,
                    image: image.raw,
                    subresource_range: image.desc.range(0..image.desc.levels),
                    ..Default::default()
                }];
                raw.cmd_pipeline_barrier2(
                    self.commands,
                    &vk::DependencyInfo::default().image_memory_barriers(&barrier),
                );
            }
            raw.cmd_copy_buffer_to_image(self.commands, staged.buffer, image.raw, layout, &[region]);
        }
        self.images.push(image.clone());
        Ok(())
    }

    /// Returns the timeline, and its value once all uploads so far are done. The caller holds the main queue's lock.
    pub(super) fn submit(&mut self) -> Result<(vk::Semaphore, u64)> {
        let &TransferQueue { raw: queue, timeline, ref submitted, .. } = self.queue();
        let last = submitted.load(Ordering::Acquire);
        if self.is_empty() {
            return Ok((timeline, last));
        }
        let signal = vk::SemaphoreSubmitInfo::default().semaphore(timeline).value(last + 1);
        let signal = [signal.stage_mask(vk::PipelineStageFlags2::ALL_COMMANDS)];
        let commands = [vk::CommandBufferSubmitInfo::default().command_buffer(self.commands)];
        let info = vk::SubmitInfo2::default().command_buffer_infos(&commands).signal_semaphore_infos(&signal);
        // SAFETY: the buffer is recorded, and all that it uses is held until the timeline passes that value.
        unsafe {
            self.device.raw.end_command_buffer(self.commands).to("record uploads")?;
            self.device.raw.queue_submit2(queue, &[info], vk::Fence::null()).to("submit uploads")?;
        }
        submitted.store(last + 1, Ordering::Release);
        self.done_at = last + 1;
        Ok((timeline, last + 1))
    }
}

impl Drop for Uploads {
    fn drop(&mut self) {
        // If this fails the device is lost, and its objects may be destroyed all the same.
        let _ = self.device.wait_on(self.queue().timeline, self.done_at);
        // SAFETY: its copies are done, and a null handle is ignored.
        unsafe { self.device.raw.destroy_command_pool(self.pool, None) };
    }
}
