//! How resources enter a frame, and the handles by which its passes name them.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use ash::vk;
use bytemuck::Pod;

use super::Graph;
use super::record::Staged;
use crate::error::Result;
use crate::resource::{Buffer, Depth, History, Image, ImageDesc, RawBuffer, RawImage, SubresourceState, Usage};

/// A buffer of `T` in the frame being built. Passes that write it take it by `&mut`.
pub struct BufferHandle<T> {
    id: Id,
    len: usize,
    element: PhantomData<T>,
}

impl<T> BufferHandle<T> {
    /// How many elements it holds.
    pub fn capacity(&self) -> usize {
        self.len
    }

    /// Another handle to it, for a pass that writes what others share.
    pub fn alias(&self) -> Self {
        Self { ..*self }
    }

    /// The same buffer, seen as elements of another type.
    pub fn cast<U>(&self) -> BufferHandle<U> {
        BufferHandle { id: self.id, len: self.len * size_of::<T>() / size_of::<U>(), element: PhantomData }
    }
}

/// An image, or one of its mip levels, in the frame being built. Passes that write it take it by `&mut`.
pub struct ImageHandle {
    id: Id,
    pub(super) desc: ImageDesc,
    pub(super) level: Option<u32>,
}

impl ImageHandle {
    /// Stands in for an image that a shader names but will not touch.
    pub const NONE: Self = Self {
        id: Id { serial: 0, index: 0 },
        desc: ImageDesc { format: vk::Format::UNDEFINED, size: [1; 2], levels: 1, depth: Depth::Flat },
        level: None,
    };

    pub(super) fn is_none(&self) -> bool {
        self.id.serial == Self::NONE.id.serial
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.desc.level_size(self.level.unwrap_or(0))
    }

    /// The mip levels of the whole image.
    pub fn levels(&self) -> u32 {
        self.desc.levels
    }

    /// One mip level, which passes use and wait for apart from the others.
    pub fn level(&self, level: u32) -> ImageHandle {
        assert!(level < self.desc.levels, "the image has no level {level}");
        ImageHandle { level: Some(level), ..*self }
    }
}

#[derive(Clone, Copy)]
struct Id {
    serial: u64,
    index: usize,
}

pub(super) fn next_serial() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Buffer(u64),
    Image(ImageDesc),
}

#[derive(Clone)]
pub(super) enum Backing {
    /// A transient that has no memory yet.
    Wanted(Shape),
    Buffer(Arc<RawBuffer>),
    Image(Arc<RawImage>),
    Staged(Staged),
}

impl Backing {
    pub(super) fn history(&self) -> Option<&History> {
        match self {
            Backing::Buffer(buffer) => Some(&buffer.history),
            Backing::Image(image) => Some(&image.history),
            _ => None,
        }
    }

    /// The buffer, the offset in it, and the address of that.
    pub(super) fn buffer(&self) -> (vk::Buffer, u64, u64) {
        match self {
            Backing::Buffer(buffer) => (buffer.raw, 0, buffer.address),
            Backing::Staged(staged) => (staged.buffer, staged.offset, staged.address),
            _ => unreachable!("buffers that live passes use have memory"),
        }
    }

    pub(super) fn image(&self) -> &RawImage {
        match self {
            Backing::Image(image) => image,
            _ => unreachable!("images that live passes use have memory"),
        }
    }
}

impl Graph {
    /// A buffer for this frame alone, with undefined contents.
    pub fn buffer<T: Pod>(&mut self, name: &'static str, len: usize) -> BufferHandle<T> {
        // Rounded up by at most a quarter, so that slow growth seldom needs new memory.
        let bytes = (len * size_of::<T>()).max(4096) as u64;
        let shape = Shape::Buffer(bytes.next_multiple_of(1 << (bytes.ilog2() - 2)));
        let id = self.add(name, Backing::Wanted(shape), false, [SubresourceState::default()]);
        BufferHandle { id, len, element: PhantomData }
    }

    /// Likewise, for [`Indirect`](super::Indirect) commands. Where the device cannot count them, all are drawn, so they
    /// start as zeros.
    pub fn draw_commands<T: Pod>(&mut self, name: &'static str, len: usize) -> BufferHandle<T> {
        let mut commands = self.buffer(name, len);
        if !self.device.can_count_draws(len) {
            self.transfer("reset commands").clear(&mut commands, 0..len);
        }
        commands
    }

    /// An image for this frame alone, with undefined contents.
    pub fn image(&mut self, name: &'static str, desc: ImageDesc) -> ImageHandle {
        let cells = (0..desc.levels).map(|_| SubresourceState::default());
        ImageHandle { id: self.add(name, Backing::Wanted(Shape::Image(desc)), false, cells), desc, level: None }
    }

    /// Copies `len` values to memory that this frame's passes can read.
    pub fn upload<T: Pod>(
        &mut self,
        name: &'static str,
        len: usize,
        values: impl IntoIterator<Item = T>,
    ) -> Result<BufferHandle<T>> {
        self.stage(name, len, |places| places.iter_mut().zip(values).for_each(|(place, value)| *place = value))
    }

    /// Likewise, as one block of memory.
    pub fn upload_slice<T: Pod>(&mut self, name: &'static str, values: &[T]) -> Result<BufferHandle<T>> {
        self.stage(name, values.len(), |places| places.copy_from_slice(values))
    }

    fn stage<T: Pod>(
        &mut self,
        name: &'static str,
        len: usize,
        fill: impl FnOnce(&mut [T]),
    ) -> Result<BufferHandle<T>> {
        let (staged, bytes) = self.flights[0].staging.take(len * size_of::<T>())?;
        fill(bytemuck::cast_slice_mut(bytes));
        let id = self.add(name, Backing::Staged(staged), true, [SubresourceState::default()]);
        Ok(BufferHandle { id, len, element: PhantomData })
    }

    /// Brings a lasting buffer into the frame.
    pub fn import<T: Pod>(&mut self, buffer: &Buffer<T>) -> BufferHandle<T> {
        let id = self.import_once(buffer.inner.name, &buffer.inner.history, Backing::Buffer(buffer.inner.clone()));
        BufferHandle { id, len: buffer.capacity(), element: PhantomData }
    }

    /// Brings a lasting image into the frame.
    pub fn import_image(&mut self, image: &Image) -> ImageHandle {
        self.import_raw_image(&image.0)
    }

    pub(super) fn import_raw_image(&mut self, image: &Arc<RawImage>) -> ImageHandle {
        let id = self.import_once(image.name, &image.history, Backing::Image(image.clone()));
        ImageHandle { id, desc: image.desc, level: None }
    }

    /// Declares a use by the newest pass, and returns the resource's index.
    pub(super) fn use_buffer<T>(&mut self, buffer: &BufferHandle<T>, usage: Usage) -> usize {
        self.declare(buffer.id, None, usage)
    }

    /// Declares a use by the newest pass, and returns the resource's index.
    pub(super) fn use_image(&mut self, image: &ImageHandle, usage: Usage) -> usize {
        self.declare(image.id, image.level, usage)
    }

    fn declare(&mut self, id: Id, level: Option<u32>, usage: Usage) -> usize {
        assert_eq!(id.serial, self.serial, "the handle belongs to another frame");
        self.plan.add_access(id.index, level, usage);
        id.index
    }

    fn import_once(&mut self, name: &'static str, history: &History, backing: Backing) -> Id {
        let serial = self.serial;
        Id { serial, index: history.import(serial, |cells| self.add(name, backing, true, cells.iter().copied()).index) }
    }

    fn add(
        &mut self,
        name: &'static str,
        backing: Backing,
        persistent: bool,
        cells: impl IntoIterator<Item = SubresourceState>,
    ) -> Id {
        let is_image = matches!(backing, Backing::Image(_) | Backing::Wanted(Shape::Image(_)));
        self.backings.push(backing);
        Id { serial: self.serial, index: self.plan.add_resource(name, is_image, persistent, cells) }
    }
}
