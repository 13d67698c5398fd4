//! A captured frame.

use std::io::Cursor;
use std::path::Path;

use image::codecs::openexr::OpenExrEncoder;
use image::codecs::png::PngEncoder;
use image::{ExtendedColorType, ImageEncoder};
use scoria_engine::write_file;

use crate::error::{Error, Result};

/// RGBA pixels, with straight alpha: sRGB codes as `u8`, or linear radiance as `f32`.
#[derive(Clone, PartialEq)]
pub struct Picture<T> {
    size: [u32; 2],
    pixels: Vec<[T; 4]>,
}

impl<T: bytemuck::Pod> Picture<T> {
    pub(crate) fn new(size: [u32; 2], pixels: Vec<[T; 4]>) -> Self {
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

    fn encode(&self, encoder: impl ImageEncoder, color: ExtendedColorType) -> Result<()> {
        let written = encoder.write_image(bytemuck::cast_slice(&self.pixels), self.size[0], self.size[1], color);
        written.map_err(|why| Error::Encoding(why.to_string()))
    }
}

impl Picture<u8> {
    /// Writes a PNG file. If that fails, an earlier file stays as it was.
    pub fn save_png(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut file = Vec::new();
        self.encode(PngEncoder::new(&mut file), ExtendedColorType::Rgba8)?;
        Ok(write_file(path.as_ref(), &file)?)
    }
}

impl Picture<f32> {
    /// Writes an OpenEXR file. If that fails, an earlier file stays as it was.
    pub fn save_exr(&self, path: impl AsRef<Path>) -> Result<()> {
        let mut file = Vec::new();
        self.encode(OpenExrEncoder::new(Cursor::new(&mut file)), ExtendedColorType::Rgba32F)?;
        Ok(write_file(path.as_ref(), &file)?)
    }
}
