//! Compresses textures and writes them as KTX2.

use block_compression::encode::{compress_rgba8, compress_rgba16};
use block_compression::{BC6HSettings, BC7Settings, CompressionVariant};
use half::f16;
use ktx2::dfd::{Basic, Block};
use ktx2::{Format, Header, Index, LevelIndex};
use rayon::prelude::*;

use super::{Shape, Texture, level_size};

impl Texture {
    /// The same images as BC7, or as BC6H if they are floats. One that is compressed already stays as it is.
    pub fn compressed(self) -> Self {
        let (format, stride) = match self.format {
            _ if self.size[0] == 0 => return self,
            Format::R8G8B8A8_SRGB => (Format::BC7_SRGB_BLOCK, 4),
            Format::R8G8B8A8_UNORM => (Format::BC7_UNORM_BLOCK, 4),
            Format::R16G16B16A16_SFLOAT => (Format::BC6H_UFLOAT_BLOCK, 8),
            _ => return self,
        };
        let opaque = self.levels[0].chunks(4).all(|texel| texel[3] == 255);
        let bc7 = CompressionVariant::BC7(if opaque { BC7Settings::opaque_fast() } else { BC7Settings::alpha_fast() });
        let compress_level = |(level, images): (usize, &Vec<u8>)| {
            let [width, height] = level_size(self.size, level);
            let (padded, rows) = (width.next_multiple_of(4), height.div_ceil(4));
            let mut blocks = vec![0; padded * 4 * rows * self.shape.images(level) as usize];
            blocks.par_chunks_mut(padded * 4).enumerate().for_each(|(row, out)| {
                // Edges are repeated to fill the last blocks.
                let place = |i: usize| {
                    (row / rows * height + (row % rows * 4 + i / padded).min(height - 1)) * width
                        + (i % padded).min(width - 1)
                };
                let strip: Vec<u8> =
                    (0..padded * 4).flat_map(|i| &images[place(i) * stride..][..stride]).copied().collect();
                if stride == 4 {
                    return compress_rgba8(bc7, &strip, out, padded as u32, 4, padded as u32 * 4);
                }
                let restore = |it: f16| f16::from_f32((it.to_f32() * self.scale).clamp(0.0, f16::MAX.to_f32()));
                let halves: Vec<f16> = strip.as_chunks().0.iter().map(|&it| restore(f16::from_ne_bytes(it))).collect();
                compress_rgba16(
                    CompressionVariant::BC6H(BC6HSettings::basic()),
                    &halves,
                    out,
                    padded as u32,
                    4,
                    padded as u32 * 4,
                );
            });
            blocks
        };
        let levels = self.levels.iter().enumerate().map(compress_level).collect();
        Self { format, scale: 1.0, levels, cutout: Default::default(), ..self }
    }

    /// The bytes of a KTX2 file, without supercompression. [`scale`](Self::scale) is not stored.
    pub fn to_ktx2(&self) -> Vec<u8> {
        let (description, type_size) =
            Basic::from_format(self.format).expect("a texture's format was described when it was read");
        let (alignment, description) = (usize::from(description.bytes_planes[0]), Block::Basic(description).to_vec());
        let (dfd_byte_offset, dfd_byte_length) =
            ((Header::LENGTH + LevelIndex::LENGTH * self.levels.len()) as u32, description.len() as u32 + 4);
        let (layer_count, face_count, pixel_depth) = match self.shape {
            Shape::Flat => (0, 1, 0),
            Shape::Array(layers) => (layers, 1, 0),
            Shape::Cube(cubes) => (if cubes > 1 { cubes } else { 0 }, 6, 0),
            Shape::Volume(depth) => (0, 1, depth),
        };
        let header = Header {
            format: Some(self.format),
            type_size,
            pixel_width: self.size[0],
            pixel_height: self.size[1],
            pixel_depth,
            layer_count,
            face_count,
            level_count: self.levels.len() as u32,
            supercompression_scheme: None,
            index: Index {
                dfd_byte_offset,
                dfd_byte_length,
                kvd_byte_offset: 0,
                kvd_byte_length: 0,
                sgd_byte_offset: 0,
                sgd_byte_length: 0,
            },
        };
        let mut file = header.as_bytes().to_vec();
        file.resize(dfd_byte_offset as usize, 0);
        file.extend(dfd_byte_length.to_le_bytes().iter().chain(&description));
        // The smallest level comes first, each aligned to a block.
        for (index, level) in self.levels.iter().enumerate().rev() {
            file.resize(file.len().next_multiple_of(alignment), 0);
            let byte_length = level.len() as u64;
            let entry =
                LevelIndex { byte_offset: file.len() as u64, byte_length, uncompressed_byte_length: byte_length };
            file[Header::LENGTH + index * LevelIndex::LENGTH..][..LevelIndex::LENGTH]
                .copy_from_slice(&entry.as_bytes());
            file.extend(level);
        }
        file
    }
}
