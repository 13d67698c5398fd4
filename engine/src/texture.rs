//! Images for materials, with their mip levels.

use std::io::Cursor;
use std::sync::LazyLock;

use image::{ImageDecoder, ImageReader};

use crate::{Error, Result};

/// What the colour channels of a texture hold. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Encoding {
    /// Colours, on the sRGB curve.
    Srgb,
    /// Data, such as normals or roughness.
    Linear,
}

/// An 8-bit RGBA image with mip levels down to one texel.
#[derive(Clone)]
pub struct Texture {
    size: [u32; 2],
    encoding: Encoding,
    levels: Vec<Vec<u8>>,
}

impl Texture {
    /// The longest side that a texture may have.
    pub const MAX_SIDE: u32 = 16_384;

    /// From rows of RGBA bytes, top first. Mip levels are averaged in linear light.
    pub fn new(size: [u32; 2], encoding: Encoding, rgba: Vec<u8>) -> Result<Self> {
        check_size(size)?;
        let needed = size[0] as usize * size[1] as usize * 4;
        if rgba.len() != needed {
            return Err(Error::Asset(format!(
                "a {}x{} texture needs {needed} bytes, not {}",
                size[0],
                size[1],
                rgba.len()
            )));
        }
        let (mut levels, mut above) = (vec![rgba], size.map(|side| side as usize));
        while above != [1, 1] {
            levels.push(shrink(&levels[levels.len() - 1], above, encoding));
            above = above.map(half);
        }
        Ok(Self { size, encoding, levels })
    }

    /// From the bytes of a PNG or JPEG file.
    pub fn decode(bytes: &[u8], encoding: Encoding) -> Result<Self> {
        let failed = |why: image::ImageError| Error::Asset(why.to_string());
        let mut reader =
            ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|why| failed(why.into()))?;
        reader.no_limits();
        let decoder = reader.into_decoder().map_err(failed)?;
        let size: [u32; 2] = decoder.dimensions().into();
        check_size(size)?;
        Self::new(size, encoding, image::DynamicImage::from_decoder(decoder).map_err(failed)?.into_rgba8().into_raw())
    }

    /// Width and height.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// What its colour channels hold.
    pub fn encoding(&self) -> Encoding {
        self.encoding
    }

    /// The texels of each mip level, largest first.
    pub fn levels(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.levels.iter().map(Vec::as_slice)
    }
}

fn check_size([width, height]: [u32; 2]) -> Result<()> {
    let limit = Texture::MAX_SIDE;
    match width.min(height) > 0 && width.max(height) <= limit {
        true => Ok(()),
        false => {
            Err(Error::Asset(format!("a size of {width}x{height} is outside the limit of 1 to {limit} texels a side")))
        }
    }
}

fn half(side: usize) -> usize {
    (side / 2).max(1)
}

/// The three texels from which texel `index` of the next level is made, with their shares of its area.
/// An odd side of 2n + 1 becomes n, so each texel covers a little more than two.
fn footprint(index: usize, side: usize) -> [(usize, f32); 3] {
    let weights = match side % 2 {
        0 => [0.5, 0.5, 0.0],
        _ => [half(side) - index, half(side), index + 1].map(|part| part as f32 / side.max(3) as f32),
    };
    [0, 1, 2].map(|step| ((2 * index + step).min(side - 1), weights[step]))
}

fn shrink(texels: &[u8], [width, height]: [usize; 2], encoding: Encoding) -> Vec<u8> {
    static SRGB: LazyLock<Curve> =
        LazyLock::new(|| Curve::new(|c| if c <= 0.04045 { c / 12.92 } else { ((c + 0.055) / 1.055).powf(2.4) }));
    static LINEAR: LazyLock<Curve> = LazyLock::new(|| Curve::new(|c| c));
    let color: &Curve = if encoding == Encoding::Srgb { &SRGB } else { &LINEAR };
    let curves: [&Curve; 4] = [color, color, color, &LINEAR];

    let texels = texels.as_chunks::<4>().0;
    let mut out = Vec::with_capacity(half(width) * half(height) * 4);
    let mut row = vec![glam::Vec4::ZERO; width];
    for y in 0..half(height) {
        row.fill(glam::Vec4::ZERO);
        for (source, weight) in footprint(y, height).into_iter().filter(|(_, weight)| *weight > 0.0) {
            for (sum, texel) in row.iter_mut().zip(&texels[source * width..]) {
                *sum += weight * glam::Vec4::from([0, 1, 2, 3].map(|i| curves[i].linear[usize::from(texel[i])]));
            }
        }
        for x in 0..half(width) {
            let mean: glam::Vec4 = footprint(x, width).into_iter().map(|(source, weight)| weight * row[source]).sum();
            out.extend([0, 1, 2, 3].map(|i| curves[i].code[(mean[i] * f32::from(u16::MAX)) as u16 as usize]));
        }
    }
    out
}

/// Tables between 8-bit codes and linear light.
struct Curve {
    linear: [f32; 256],
    code: Box<[u8; 1 << 16]>,
}

impl Curve {
    fn new(decode: fn(f32) -> f32) -> Self {
        let mut code = Box::new([0; 1 << 16]);
        let mut starts: Vec<usize> =
            (1..=255).map(|above| (decode((above as f32 - 0.5) / 255.0) * 65535.0) as usize).collect();
        starts.push(code.len());
        (1..=255).zip(starts.windows(2)).for_each(|(value, range)| code[range[0]..range[1]].fill(value));
        Self { linear: std::array::from_fn(|code| decode(code as f32 / 255.0)), code }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn smallest(size: [u32; 2], encoding: Encoding, greys: &[u8]) -> Vec<u8> {
        let texture = Texture::new(size, encoding, greys.iter().flat_map(|&grey| [grey; 4]).collect()).unwrap();
        texture.levels().last().unwrap().to_vec()
    }

    #[test]
    fn colours_are_averaged_in_linear_light_and_alpha_is_not_curved() {
        assert_eq!(smallest([2, 1], Encoding::Srgb, &[0, 254]), [187, 187, 187, 127]);
        assert_eq!(smallest([1, 2], Encoding::Linear, &[0, 254]), [127; 4]);
    }

    #[test]
    fn every_texel_of_an_odd_image_counts_alike() {
        for lit in 0..15 {
            let greys: Vec<u8> = (0..15).map(|texel| if texel == lit { 255 } else { 0 }).collect();
            assert!(smallest([5, 3], Encoding::Linear, &greys)[0].abs_diff(17) <= 1);
        }
    }

    #[test]
    fn a_flat_image_keeps_its_code_at_every_level() {
        for grey in 0..=255 {
            assert_eq!(smallest([7, 4], Encoding::Srgb, &[grey; 28]), [grey; 4]);
        }
    }
}
