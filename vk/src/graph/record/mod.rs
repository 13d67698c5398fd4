//! Turns a planned frame into a Vulkan command buffer. Every barrier of a frame is written here.

mod flight;
mod staging;
mod transient;
mod uploads;

use std::ffi::CStr;
use std::ops::Range;

use ash::vk;
pub(crate) use flight::Flight;
pub use flight::PassTime;
use smallvec::SmallVec;
pub(crate) use staging::Staged;
pub(crate) use transient::Transients;

use super::Graph;
use super::acceleration::Builds;
use super::handle::Backing;
use super::params::Block;
use super::pass::Load;
use super::plan::{Barrier, Plan};
use crate::device::{Code, MOST_COLOR_TARGETS, PipelineUse};
use crate::error::Result;
use crate::resource::Usage;

/// A buffer's index among the frame's resources, and an offset in bytes.
type Place = (usize, u64);

pub(super) enum Command {
    /// `offset` is where `block` lies in the frame's parameters, once they are uploaded.
    Bind {
        used: PipelineUse,
        block: Block,
        offset: usize,
    },
    Dispatch([u32; 3]),
    DispatchIndirect(Place),
    Build(Box<Builds>),
    BeginRendering {
        colors: SmallVec<[Attachment; MOST_COLOR_TARGETS]>,
        depth: Option<Attachment>,
        size: [u32; 2],
    },
    Scissor(vk::Rect2D),
    Cull(vk::CullModeFlags),
    Triangles(Range<u32>),
    Indirect {
        indices: usize,
        commands: Place,
        count: Place,
        most: u32,
        stride: u32,
    },
    EndRendering,
    Clear {
        buffer: usize,
        offset: u64,
        size: u64,
    },
    Copy {
        from: Place,
        to: Place,
        size: u64,
    },
    BufferToImage {
        buffer: usize,
        image: usize,
        level: u32,
        rows: [u32; 2],
    },
    ImageToBuffer {
        image: usize,
        level: u32,
        buffer: usize,
    },
}

pub(super) struct Attachment {
    pub(super) resource: usize,
    pub(super) level: Option<u32>,
    pub(super) usage: Usage,
    pub(super) load: Load,
}

/// The commands of one pass, in a frame of `total` commands.
fn commands_of(plan: &Plan, pass: usize, total: usize) -> Range<usize> {
    plan.passes[pass].first_command..plan.passes.get(pass + 1).map_or(total, |next| next.first_command)
}

/// Those of each live pass, in the written order.
pub(super) fn live_commands(plan: &Plan, total: usize) -> impl Iterator<Item = Range<usize>> {
    (0..plan.passes.len()).filter(|&it| plan.passes[it].live).map(move |it| commands_of(plan, it, total))
}

impl Graph {
    pub(super) fn record(&mut self) -> Result<()> {
        self.upload_params()?;
        self.flights[0].start(self.plan.passes.len() as u32)?;
        let (device, buffer) = (&self.device, self.flights[0].commands);
        for point in [vk::PipelineBindPoint::COMPUTE, vk::PipelineBindPoint::GRAPHICS] {
            let (layout, sets) = (device.pipelines.layout(), [device.bindless.set]);
            // SAFETY: the buffer is recording, and all pipelines have this layout.
            unsafe { device.raw.cmd_bind_descriptor_sets(buffer, point, layout, 0, &sets, &[]) };
        }
        // A specialised pipeline names them too, though it never reads them.
        self.push_constant(0);
        for step in self.plan.steps() {
            self.record_barriers(self.plan.barriers_before(step));
            for &pass in step {
                let (name, commands) =
                    (self.plan.passes[pass].name, commands_of(&self.plan, pass, self.commands.len()));
                if !commands.is_empty() {
                    self.record_pass(name, &self.commands[commands]);
                    self.flights[0].time(name);
                }
            }
        }
        Ok(())
    }

    fn record_pass(&self, name: &'static str, commands: &[Command]) {
        let _span = tracing::info_span!("record pass", pass.name = name).entered();
        let (debug, buffer) = (&self.device.raw.debug, self.flights[0].commands);
        let name: SmallVec<[u8; 64]> = name.bytes().chain([0]).collect();
        let label = vk::DebugUtilsLabelEXT::default().label_name(CStr::from_bytes_until_nul(&name).unwrap_or_default());
        // SAFETY: the buffer is recording.
        debug.iter().for_each(|debug| unsafe { debug.cmd_begin_debug_utils_label(buffer, &label) });
        commands.iter().for_each(|command| self.record_command(command));
        // SAFETY: the label was begun above.
        debug.iter().for_each(|debug| unsafe { debug.cmd_end_debug_utils_label(buffer) });
    }

    fn push_constant(&self, constant: u64) {
        let (layout, words) = (self.device.pipelines.layout(), [constant as u32, (constant >> 32) as u32]);
        let (buffer, stages) = (self.flights[0].commands, vk::ShaderStageFlags::ALL);
        // SAFETY: the buffer is recording, and this is the layout's one range.
        unsafe { self.device.raw.cmd_push_constants(buffer, layout, stages, 0, bytemuck::bytes_of(&words)) };
    }

    /// One call for the whole step. Buffers use global barriers, which is how drivers treat them anyway.
    fn record_barriers(&self, barriers: &[Barrier]) {
        let mut scopes = SmallVec::<[_; 8]>::new();
        let mut images = SmallVec::<[vk::ImageMemoryBarrier2<'_>; 8]>::new();
        for Barrier { resource, levels, transition } in barriers {
            let (from, to) = (transition.from, transition.to);
            // An image barrier covers only its own image, not the writes of whatever had its memory before.
            if transition.old_layout == vk::ImageLayout::UNDEFINED
                && !from.stages.is_empty()
                && !scopes.contains(&(from, to))
            {
                scopes.push((from, to));
            }
            if let Backing::Image(image) = &self.backings[*resource] {
                images.push(vk::ImageMemoryBarrier2 {
                    src_stage_mask: from.stages,
                    src_access_mask: from.access,
                    dst_stage_mask: to.stages,
                    dst_access_mask: to.access,
                    old_layout: transition.old_layout,
                    new_layout: transition.new_layout,
                    image: image.raw,
                    subresource_range: image.desc.range(levels.clone()),
                    ..Default::default()
                });
            }
        }
        let global = scopes.iter().map(|(from, to)| vk::MemoryBarrier2 {
            src_stage_mask: from.stages,
            src_access_mask: from.access,
            dst_stage_mask: to.stages,
            dst_access_mask: to.access,
            ..Default::default()
        });
        let global: SmallVec<[vk::MemoryBarrier2<'_>; 8]> = global.collect();
        if !barriers.is_empty() {
            let info = vk::DependencyInfo::default().memory_barriers(&global).image_memory_barriers(&images);
            // SAFETY: the buffer is recording, outside a render pass, and the images are held by the frame.
            unsafe { self.device.raw.cmd_pipeline_barrier2(self.flights[0].commands, &info) };
        }
    }

    fn record_command(&self, command: &Command) {
        let (raw, flight) = (&self.device.raw, &self.flights[0]);
        let out = flight.commands;
        // SAFETY: the buffer is recording. The methods that made each command checked its ranges and declared its
        // accesses, so its resources have memory, are held by the frame, and are in the layouts named here.
        unsafe {
            match *command {
                Command::Bind { ref used, offset, .. } => {
                    let point = match used.program.code {
                        Code::Compute { .. } => vk::PipelineBindPoint::COMPUTE,
                        Code::Draw { .. } => vk::PipelineBindPoint::GRAPHICS,
                    };
                    let pipelines = &self.device.pipelines;
                    raw.cmd_bind_pipeline(out, point, used.pipeline);
                    if used.is_general {
                        self.push_constant(used.variant.constant);
                    }
                    raw.cmd_bind_descriptor_sets(
                        out,
                        point,
                        pipelines.layout(),
                        1,
                        &[flight.params_set],
                        &[offset as u32],
                    );
                }
                Command::Dispatch([x, y, z]) => raw.cmd_dispatch(out, x, y, z),
                Command::DispatchIndirect(groups) => {
                    let (buffer, offset) = self.locate(groups);
                    raw.cmd_dispatch_indirect(out, buffer, offset);
                }
                Command::Build(ref builds) => self.record_builds(builds),
                Command::BeginRendering { ref colors, ref depth, size: [width, height] } => {
                    let colors: SmallVec<[_; MOST_COLOR_TARGETS]> =
                        colors.iter().map(|it| self.attachment(it)).collect();
                    let depth = depth.as_ref().map(|it| self.attachment(it));
                    let area = vk::Rect2D::from(vk::Extent2D { width, height });
                    let info = vk::RenderingInfo::default().render_area(area).layer_count(1).color_attachments(&colors);
                    raw.cmd_begin_rendering(out, &depth.as_ref().map_or(info, |depth| info.depth_attachment(depth)));
                    let viewport = vk::Viewport::default().width(width as f32).height(height as f32).max_depth(1.0);
                    raw.cmd_set_viewport(out, 0, &[viewport]);
                    raw.cmd_set_scissor(out, 0, &[area]);
                }
                Command::Scissor(area) => raw.cmd_set_scissor(out, 0, &[area]),
                Command::Cull(mode) => raw.cmd_set_cull_mode(out, mode),
                Command::Triangles(ref vertices) => raw.cmd_draw(out, vertices.len() as u32, 1, vertices.start, 0),
                Command::Indirect { indices, commands, count, most, stride } => {
                    let [indices, commands, count] = [(indices, 0), commands, count].map(|place| self.locate(place));
                    raw.cmd_bind_index_buffer(out, indices.0, indices.1, vk::IndexType::UINT32);
                    if self.device.can_count_draws(most as usize) {
                        return raw.cmd_draw_indexed_indirect_count(
                            out, commands.0, commands.1, count.0, count.1, most, stride,
                        );
                    }
                    let limit = self.device.adapter.properties.limits.max_draw_indirect_count;
                    for first in (0..most).step_by(limit as usize) {
                        let offset = commands.1 + u64::from(first) * u64::from(stride);
                        raw.cmd_draw_indexed_indirect(out, commands.0, offset, limit.min(most - first), stride);
                    }
                }
                Command::EndRendering => raw.cmd_end_rendering(out),
                Command::Clear { buffer, offset, size } => {
                    let (buffer, offset) = self.locate((buffer, offset));
                    raw.cmd_fill_buffer(out, buffer, offset, size, 0);
                }
                Command::Copy { from, to, size } => {
                    let ((from, src_offset), (to, dst_offset)) = (self.locate(from), self.locate(to));
                    raw.cmd_copy_buffer(out, from, to, &[vk::BufferCopy { src_offset, dst_offset, size }]);
                }
                Command::BufferToImage { buffer, image, level, rows: [first, end] } => {
                    let (buffer, image, region) = self.image_copy(buffer, image, level, Some(first..end));
                    raw.cmd_copy_buffer_to_image(out, buffer, image, vk::ImageLayout::TRANSFER_DST_OPTIMAL, &[region]);
                }
                Command::ImageToBuffer { image, level, buffer } => {
                    let (buffer, image, region) = self.image_copy(buffer, image, level, None);
                    raw.cmd_copy_image_to_buffer(out, image, vk::ImageLayout::TRANSFER_SRC_OPTIMAL, buffer, &[region]);
                }
            }
        }
    }

    fn locate(&self, (resource, offset): Place) -> (vk::Buffer, u64) {
        let (buffer, start, _) = self.backings[resource].buffer();
        (buffer, start + offset)
    }

    fn attachment(&self, attachment: &Attachment) -> vk::RenderingAttachmentInfo<'static> {
        vk::RenderingAttachmentInfo::default()
            .image_view(self.backings[attachment.resource].image().view(attachment.level).raw)
            .image_layout(attachment.usage.layout().unwrap_or_default())
            .store_op(vk::AttachmentStoreOp::STORE)
            .load_op(match attachment.load {
                Load::Keep => vk::AttachmentLoadOp::LOAD,
                Load::Clear => vk::AttachmentLoadOp::CLEAR,
                Load::Discard => vk::AttachmentLoadOp::DONT_CARE,
            })
    }

    /// Of all rows, unless some are given.
    fn image_copy(
        &self,
        buffer: usize,
        image: usize,
        level: u32,
        rows: Option<Range<u32>>,
    ) -> (vk::Buffer, vk::Image, vk::BufferImageCopy) {
        let ((buffer, offset), image) = (self.locate((buffer, 0)), self.backings[image].image());
        (buffer, image.raw, image.desc.copy_region(offset, level, rows.unwrap_or(0..image.desc.extent(level).height)))
    }
}
