//! Block compression.

use block_compression::encode::{compress_rgba8, compress_rgba16};
use block_compression::{BC6HSettings, BC7Settings, CompressionVariant};
use half::f16;
use ktx2::Format;
use rayon::prelude::*;

use crate::asset::Blob;
use crate::graphics::texture::{Texture, level_size};

impl Texture {
    /// The same images as BC7, or as BC6H if they are floats. One that is compressed already stays as it is.
    pub fn compressed(self) -> Self {
        match self.format {
            _ if self.size[0] == 0 => self,
            Format::R8G8B8A8_SRGB | Format::R8G8B8A8_UNORM => {
                self.in_blocks(CompressionVariant::BC7(if self.is_opaque() {
                    BC7Settings::opaque_fast()
                } else {
                    BC7Settings::alpha_fast()
                }))
            }
            Format::R16G16B16A16_SFLOAT => self.in_blocks(CompressionVariant::BC6H(BC6HSettings::basic())),
            _ => self,
        }
    }

    /// Of 8-bit texels.
    pub(super) fn is_opaque(&self) -> bool {
        self.levels[0].chunks(4).all(|texel| texel[3] == 255)
    }

    /// Of 8-bit texels, or of half floats for BC6H.
    pub(super) fn in_blocks(&self, variant: CompressionVariant) -> Self {
        let by_encoding =
            |srgb: Format, linear: Format| if self.format == Format::R8G8B8A8_SRGB { srgb } else { linear };
        let (format, stride) = match variant {
            CompressionVariant::BC1 => (by_encoding(Format::BC1_RGB_SRGB_BLOCK, Format::BC1_RGB_UNORM_BLOCK), 4),
            CompressionVariant::BC3 => (by_encoding(Format::BC3_SRGB_BLOCK, Format::BC3_UNORM_BLOCK), 4),
            CompressionVariant::BC5 => (Format::BC5_UNORM_BLOCK, 4),
            CompressionVariant::BC6H(_) => (Format::BC6H_UFLOAT_BLOCK, 8),
            _ => (by_encoding(Format::BC7_SRGB_BLOCK, Format::BC7_UNORM_BLOCK), 4),
        };
        let thorough = if self.is_opaque() { BC7Settings::opaque_slow() } else { BC7Settings::alpha_slow() };
        let compress_level = |(level, images): (usize, &Blob<u8>)| {
            let ([width, height], images) = (level_size(self.size, level), &**images);
            // Small mips cost little, and their blocks hold the most colours.
            let variant = match variant {
                CompressionVariant::BC7(_) if level > 0 && width * height <= 64 * 64 => {
                    CompressionVariant::BC7(thorough)
                }
                _ => variant,
            };
            let (padded, rows) = (width.next_multiple_of(4), height.div_ceil(4));
            let row_bytes = variant.blocks_byte_size(padded as u32, 4);
            let mut blocks = vec![0; row_bytes * rows * self.shape.images(level) as usize];
            blocks.par_chunks_mut(row_bytes).enumerate().for_each(|(row, out)| {
                // Edges are repeated to fill the last blocks.
                let mut strip = Vec::with_capacity(4 * padded * stride);
                for y in (0..4).map(|it| row / rows * height + (row % rows * 4 + it).min(height - 1)) {
                    let texels = &images[y * width * stride..][..width * stride];
                    strip.extend_from_slice(texels);
                    (width..padded).for_each(|_| strip.extend_from_slice(&texels[texels.len() - stride..]));
                }
                if stride == 4 {
                    return compress_rgba8(variant, &strip, out, padded as u32, 4, padded as u32 * 4);
                }
                let restore = |it: f16| f16::from_f32((it.to_f32() * self.scale).clamp(0.0, f16::MAX.to_f32()));
                let halves: Vec<f16> = strip.as_chunks().0.iter().map(|&it| restore(f16::from_ne_bytes(it))).collect();
                compress_rgba16(variant, &halves, out, padded as u32, 4, padded as u32 * 4);
            });
            blocks
        };
        let levels = self.levels.iter().enumerate().map(compress_level).collect();
        Self { format, scale: 1.0, conditions: self.conditions.clone(), ..self.with_levels(levels) }
    }
}
