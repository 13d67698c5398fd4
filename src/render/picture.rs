//! A captured frame.

use std::io::Cursor;
use std::path::Path;

use image::{ExtendedColorType, ImageFormat};

use crate::{Error, Result};

/// RGBA pixels, with straight alpha: sRGB codes as `u8`, or linear radiance as `f32`.
#[derive(Clone, PartialEq)]
pub struct Picture<T> {
    size: [u32; 2],
    pixels: Vec<[T; 4]>,
}

impl<T: bytemuck::Pod> Picture<T> {
    pub(super) fn new(size: [u32; 2], pixels: Vec<[T; 4]>) -> Self {
        Self { size, pixels }
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// Row after row, from the top left.
    pub fn pixels(&self) -> &[[T; 4]] {
        &self.pixels
    }

    /// One pixel. Panics outside the picture.
    pub fn pixel(&self, x: u32, y: u32) -> [T; 4] {
        let width = self.size[0] as usize;
        self.pixels[y as usize * width..][..width][x as usize]
    }

    fn write(&self, path: &Path, color: ExtendedColorType, format: ImageFormat) -> Result<()> {
        let (mut file, [width, height]) = (Cursor::new(Vec::new()), self.size);
        image::write_buffer_with_format(&mut file, bytemuck::cast_slice(&self.pixels), width, height, color, format)
            .map_err(|why| Error::Encoding(why.to_string()))?;
        Ok(crate::write_file(path, file.get_ref())?)
    }
}

impl Picture<u8> {
    /// Writes a PNG file. If that fails, an earlier file stays as it was.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(path.as_ref(), ExtendedColorType::Rgba8, ImageFormat::Png)
    }
}

impl Picture<f32> {
    /// Writes an OpenEXR file. If that fails, an earlier file stays as it was.
    pub fn save_exr(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write(path.as_ref(), ExtendedColorType::Rgba32F, ImageFormat::OpenExr)
    }
}
