//! Passes that copy, and those that hand resources to the host or to later frames.

use std::ops::Range;

use bytemuck::Pod;

use super::Graph;
use super::handle::{BufferHandle, ImageHandle};
use super::record::Command;
use crate::error::Result;
use crate::resource::{Buffer, Image, Usage};

/// Less is not worth a buffer of its own.
const LEAST_BULK_BYTES: usize = 64 << 10;

/// A pass of copies. They run in no order, so none may touch what another writes.
pub struct Transfer<'a>(&'a mut Graph);

impl Graph {
    /// Adds a pass that copies.
    pub fn transfer(&mut self, name: &'static str) -> Transfer<'_> {
        self.plan.add_pass(name, self.commands.len());
        Transfer(self)
    }

    /// Fills bands of an image that nothing has sampled yet: a level, rows from a multiple of
    /// [`BAND_ROWS`](crate::BAND_ROWS), and their texels. Those of a [texture](Image::texture) go through the transfer queue if
    /// there is one, and no frame waits for them until one [publishes](Self::publish) something.
    pub fn upload_texture<'a>(
        &mut self,
        image: &Image,
        bands: impl Iterator<Item = (u32, Range<u32>, &'a [u8])>,
    ) -> Result<()> {
        if let Some(uploads) = self.flights[0].uploads.as_mut().filter(|_| image.0.takes_transfers) {
            return { bands }.try_for_each(|(level, rows, texels)| uploads.copy(&image.0, level, rows, texels));
        }
        let (image, mut copies) = (self.import_image(image), Vec::new());
        for (level, rows, texels) in bands {
            copies.push((self.upload_slice("texels", texels)?, level, rows));
        }
        let mut pass = self.transfer("upload texture");
        copies
            .into_iter()
            .for_each(|(texels, level, rows)| _ = pass.copy_to_image(&texels, &mut image.level(level), rows));
        Ok(())
    }

    /// As [`upload`](Self::upload). Where there is a transfer queue, a large array goes through that into the GPU's own
    /// memory, while the frame before is still being drawn.
    pub fn upload_bulk<T: Pod>(&mut self, name: &'static str, values: &[T]) -> Result<BufferHandle<T>> {
        if self.flights[0].uploads.is_none() || size_of_val(values) < LEAST_BULK_BYTES {
            return self.upload_slice(name, values);
        }
        let (buffer, flight) = (Buffer::shared(self.device(), name, values.len())?, &mut self.flights[0]);
        flight.uploads.iter_mut().try_for_each(|it| it.fill(&buffer.inner, bytemuck::cast_slice(values)))?;
        flight.awaits_uploads = true;
        Ok(self.import(&buffer))
    }

    /// Readies images for any shader, of this frame or a later one, to sample by index without declaring it.
    pub fn publish<'a>(&mut self, images: impl IntoIterator<Item = &'a ImageHandle>) {
        self.plan.add_pass("publish", self.commands.len());
        self.flights[0].awaits_uploads = true;
        for image in images {
            self.use_image(image, Usage::SAMPLE);
        }
    }

    /// A lasting buffer that this frame fills.
    pub fn keep<T: Pod>(&mut self, name: &'static str, values: &[T]) -> Result<Buffer<T>> {
        let buffer = Buffer::new(self.device(), name, values.len())?;
        let (from, mut to) = (self.upload_slice(name, values)?, self.import(&buffer));
        self.transfer("upload").copy(&from, 0..values.len(), &mut to, 0);
        Ok(buffer)
    }

    /// A new buffer that the host can [`read`](Buffer::read), with a copy of the first `len` elements.
    pub fn fetch<T: Pod>(&mut self, from: &BufferHandle<T>, len: usize) -> Result<Buffer<T>> {
        let buffer = Buffer::readback(self.device(), "readback", len)?;
        self.download(from, &buffer);
        Ok(buffer)
    }

    /// Copies as much of a buffer as fits to one that the host can [`read`](Buffer::read).
    pub fn download<T: Pod>(&mut self, from: &BufferHandle<T>, to: &Buffer<T>) {
        let mut to = self.import(to);
        self.transfer("download").copy(from, 0..from.capacity().min(to.capacity()), &mut to, 0);
        self.hand_to_host(&to);
    }

    /// Copies an image's first level, or the handle's, to a buffer that the host can [`read`](Buffer::read).
    /// The buffer has one element for each texel.
    pub fn download_image<T: Pod>(&mut self, from: &ImageHandle, to: &Buffer<T>) {
        let (level, [width, height]) = (from.level.unwrap_or(0), from.size());
        assert_eq!(to.capacity(), width as usize * height as usize, "the buffer does not fit the image");
        let to = self.import(to);
        self.transfer("download");
        let image = self.use_image(&from.level(level), Usage::COPY_READ);
        let buffer = self.use_buffer(&to, Usage::COPY_WRITE);
        self.commands.push(Command::ImageToBuffer { image, level, buffer });
        self.hand_to_host(&to);
    }

    fn hand_to_host<T>(&mut self, buffer: &BufferHandle<T>) {
        self.plan.add_pass("hand to host", self.commands.len());
        self.use_buffer(buffer, Usage::HOST_READ);
    }
}

impl Transfer<'_> {
    /// Sets the elements in `range` to zero.
    pub fn clear<T>(&mut self, buffer: &mut BufferHandle<T>, range: Range<usize>) -> &mut Self {
        assert!(range.end <= buffer.capacity(), "the range lies outside the buffer");
        if !range.is_empty() {
            let buffer = self.0.use_buffer(buffer, Usage::COPY_WRITE);
            self.0.commands.push(Command::Clear {
                buffer,
                offset: bytes::<T>(range.start),
                size: bytes::<T>(range.len()),
            });
        }
        self
    }

    /// Copies the elements in `range` to those from `at` on.
    pub fn copy<T>(
        &mut self,
        from: &BufferHandle<T>,
        range: Range<usize>,
        to: &mut BufferHandle<T>,
        at: usize,
    ) -> &mut Self {
        assert!(range.end <= from.capacity() && at + range.len() <= to.capacity(), "the range lies outside a buffer");
        if !range.is_empty() {
            let from = (self.0.use_buffer(from, Usage::COPY_READ), bytes::<T>(range.start));
            let to = (self.0.use_buffer(to, Usage::COPY_WRITE), bytes::<T>(at));
            self.0.commands.push(Command::Copy { from, to, size: bytes::<T>(range.len()) });
        }
        self
    }

    /// Fills rows of an image's first level, or the handle's, with tightly packed texels.
    pub fn copy_to_image<T>(&mut self, from: &BufferHandle<T>, to: &mut ImageHandle, rows: Range<u32>) -> &mut Self {
        let level = to.level.unwrap_or(0);
        assert!(rows.end <= to.desc.extent(level).height, "the rows lie outside the image");
        let buffer = self.0.use_buffer(from, Usage::COPY_READ);
        let image = self.0.use_image(&to.level(level), Usage::COPY_WRITE);
        self.0.commands.push(Command::BufferToImage { buffer, image, level, rows: [rows.start, rows.end] });
        self
    }
}

fn bytes<T>(elements: usize) -> u64 {
    (elements * size_of::<T>()) as u64
}
