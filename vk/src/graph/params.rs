//! A shader's parameter block: filled while passes are added, completed once transients have memory.

use std::ops::Range;

use ash::vk;
use bytemuck::Pod;

use super::Graph;
use super::acceleration::StructureHandle;
use super::handle::{Backing, BufferHandle, ImageHandle};
use super::record::Command;
use crate::device::{PipelineUse, Program, Targets, Variant};
use crate::error::Result;
use crate::resource::Usage;

/// The most bytes in one parameter block.
pub const BLOCK_LIMIT: usize = 2048;

/// A shader with its arguments. `scoria-glsl` writes the implementations.
pub trait Shader {
    /// Its code.
    fn program() -> &'static Program;
    /// Puts each argument at its offset in the parameter block.
    fn bind(self, to: &mut Binder<'_>);
    /// Which form of its code to run.
    fn variant(&self) -> Variant {
        Variant::default()
    }
}

/// A shader in one of its forms.
impl<S: Shader> Shader for (S, Variant) {
    fn program() -> &'static Program {
        S::program()
    }

    fn bind(self, to: &mut Binder<'_>) {
        self.0.bind(to);
    }

    fn variant(&self) -> Variant {
        self.1.clone()
    }
}

bitflags::bitflags! {
    /// The stages of a shader that use an argument.
    #[derive(Clone, Copy)]
    pub struct Stages: u8 {
        /// The vertex stage.
        const VERTEX = 1;
        /// The fragment stage.
        const FRAGMENT = 2;
        /// The compute stage.
        const COMPUTE = 4;
    }
}

impl Stages {
    fn pick(self, usages: [Usage; 3]) -> Usage {
        let of = |stage: Self, usage: Usage| if self.contains(stage) { usage } else { Usage::empty() };
        of(Self::VERTEX, usages[0]) | of(Self::FRAGMENT, usages[1]) | of(Self::COMPUTE, usages[2])
    }
}

/// Each method both stores an argument and declares the pass's access to it.
pub struct Binder<'a> {
    graph: &'a mut Graph,
    start: usize,
}

impl Binder<'_> {
    /// Plain data.
    pub fn value(&mut self, offset: usize, value: &impl Pod) {
        self.bytes(offset, bytemuck::bytes_of(value));
    }

    /// The same, untyped. Offsets must rise.
    pub fn bytes(&mut self, offset: usize, value: &[u8]) {
        let (bytes, at) = (&mut self.graph.params.bytes, self.start + offset);
        assert!(offset + size_of_val(value) <= BLOCK_LIMIT, "a parameter block is limited to {BLOCK_LIMIT} bytes");
        bytes.resize(at, 0);
        bytes.extend_from_slice(value);
    }

    /// A buffer that is only read.
    pub fn read<T>(&mut self, offset: usize, buffer: &BufferHandle<T>, stages: Stages) {
        self.buffer(offset, buffer, stages.pick([Usage::VERTEX_READ, Usage::FRAGMENT_READ, Usage::COMPUTE_READ]));
    }

    /// A buffer that is only written.
    pub fn write<T>(&mut self, offset: usize, buffer: &mut BufferHandle<T>, stages: Stages) {
        self.buffer(offset, buffer, writing(stages));
    }

    /// A buffer that is read and written.
    pub fn modify<T>(&mut self, offset: usize, buffer: &mut BufferHandle<T>, stages: Stages) {
        self.buffer(
            offset,
            buffer,
            writing(stages) | stages.pick([Usage::VERTEX_READ, Usage::FRAGMENT_READ, Usage::COMPUTE_READ]),
        );
    }

    /// A buffer that is changed by atomics alone, whose order does not matter.
    pub fn accumulate<T>(&mut self, offset: usize, buffer: &mut BufferHandle<T>, stages: Stages) {
        match stages.bits() == Stages::COMPUTE.bits() {
            true => self.buffer(offset, buffer, Usage::COMPUTE_ATOMIC),
            false => self.modify(offset, buffer, stages),
        }
    }

    /// An image that is sampled or fetched from.
    pub fn sample(&mut self, offset: usize, image: &ImageHandle, stages: Stages) {
        if image.is_none() {
            return self.value(offset, &0u32);
        }
        let usage = stages.pick([Usage::VERTEX_SAMPLE, Usage::FRAGMENT_SAMPLE, Usage::COMPUTE_SAMPLE]);
        let resource = self.graph.use_image(image, usage);
        self.blank(offset, &0u32, resource, Blank::Texture(image.level));
    }

    /// An image, or one level of it, that is written.
    pub fn store(&mut self, offset: usize, image: &mut ImageHandle, stages: Stages) {
        if image.is_none() {
            return self.value(offset, &0u32);
        }
        let level = image.level.unwrap_or(0);
        let resource = self.graph.use_image(&image.level(level), writing(stages));
        self.blank(offset, &0u32, resource, Blank::Storage(level));
    }

    /// A TLAS that a compute shader casts rays into.
    pub fn trace(&mut self, offset: usize, structure: &StructureHandle, stages: Stages) {
        assert!(stages.bits() == Stages::COMPUTE.bits(), "only compute shaders cast rays");
        structure.0.iter().for_each(|it| _ = self.graph.use_buffer(&it.0, Usage::TRACE));
        self.value(offset, &structure.0.as_ref().map_or(0, |it| it.1));
    }

    fn buffer<T>(&mut self, offset: usize, buffer: &BufferHandle<T>, usage: Usage) {
        let resource = self.graph.use_buffer(buffer, usage);
        self.blank(offset, &0u64, resource, Blank::Address);
    }

    fn blank(&mut self, offset: usize, zero: &impl Pod, resource: usize, blank: Blank) {
        self.value(offset, zero);
        self.graph.params.blanks.push((offset, resource, blank));
    }
}

fn writing(stages: Stages) -> Usage {
    assert!(!stages.contains(Stages::VERTEX), "vertex shaders do not write to their arguments");
    stages.pick([Usage::empty(), Usage::FRAGMENT_WRITE, Usage::COMPUTE_WRITE])
}

/// A place in a block that is filled in when the frame is recorded.
#[derive(Clone, Copy)]
enum Blank {
    Address,
    Texture(Option<u32>),
    Storage(u32),
}

/// One shader's part of [`Params`].
pub(super) struct Block {
    bytes: Range<usize>,
    blanks: Range<usize>,
}

#[derive(Default)]
pub(super) struct Params {
    bytes: Vec<u8>,
    /// The offset in the block, the resource, and what of it to put there.
    blanks: Vec<(usize, usize, Blank)>,
}

impl Params {
    pub(super) fn clear(&mut self) {
        self.bytes.clear();
        self.blanks.clear();
    }

    fn write(&self, block: &Block, backings: &[Backing], out: &mut [u8]) {
        out[..block.bytes.len()].copy_from_slice(&self.bytes[block.bytes.clone()]);
        for &(offset, resource, blank) in &self.blanks[block.blanks.clone()] {
            let backing = &backings[resource];
            let mut put = |bytes: &[u8]| out[offset..][..bytes.len()].copy_from_slice(bytes);
            let index = match blank {
                Blank::Address => {
                    put(&backing.buffer().2.to_ne_bytes());
                    continue;
                }
                Blank::Texture(level) => backing.image().view(level).texture,
                Blank::Storage(level) => backing.image().view(Some(level)).storage,
            };
            put(&index.expect("the image was made without this usage").to_ne_bytes());
        }
    }
}

impl Graph {
    /// Makes `shader` the one that the newest pass runs next.
    pub(super) fn bind<S: Shader>(&mut self, shader: S, targets: Targets) {
        let variant = shader.variant();
        let (start, first_blank) = (self.params.bytes.len(), self.params.blanks.len());
        shader.bind(&mut Binder { graph: self, start });
        let block = Block { bytes: start..self.params.bytes.len(), blanks: first_blank..self.params.blanks.len() };
        self.commands.push(Command::Bind { used: PipelineUse::new(S::program(), variant, targets), block, offset: 0 });
    }

    /// Writes the blocks of the live passes to staging memory, and points the frame's descriptor at them.
    pub(super) fn upload_params(&mut self) -> Result<()> {
        let alignment = self.device.adapter.properties.limits.min_uniform_buffer_offset_alignment as usize;
        let (mut end, mut payload) = (0usize, 0);
        for range in super::record::live_commands(&self.plan, self.commands.len()) {
            for command in &mut self.commands[range] {
                if let Command::Bind { block, offset, .. } = command {
                    *offset = end.next_multiple_of(alignment);
                    end = *offset + block.bytes.len();
                    payload += block.bytes.len();
                }
            }
        }
        // The descriptor's range reaches past the last block.
        let (flight, len) = (&mut self.flights[0], end + BLOCK_LIMIT);
        let (staged, out) = flight.staging.take(len)?;
        for range in super::record::live_commands(&self.plan, self.commands.len()) {
            for command in &self.commands[range] {
                if let Command::Bind { block, offset, .. } = command {
                    self.params.write(block, &self.backings, &mut out[*offset..]);
                }
            }
        }
        // The padding is never written.
        flight.staging.written -= (len - payload) as u64;

        let buffer =
            [vk::DescriptorBufferInfo { buffer: staged.buffer, offset: staged.offset, range: BLOCK_LIMIT as u64 }];
        let write = vk::WriteDescriptorSet::default().dst_set(flight.params_set).buffer_info(&buffer);
        let write = write.descriptor_type(vk::DescriptorType::UNIFORM_BUFFER_DYNAMIC);
        // SAFETY: the last frame that used this set is done, and the range was just taken.
        unsafe { self.device.raw.update_descriptor_sets(&[write], &[]) };
        Ok(())
    }
}
