//! Writes textures as KTX2.

use ktx2::dfd::{Basic, Block};
use ktx2::{Header, Index, LevelIndex};

use crate::graphics::texture::{Shape, Texture};

impl Texture {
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
