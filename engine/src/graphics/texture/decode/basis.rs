//! Transcodes the Basis Universal data of a KTX2 file.

use basisu::{DecodeFlags, TargetFormat, Transcoder};
use ktx2::{Format, Reader};

use super::blocks;
use crate::graphics::texture::{Encoding, Shape, Texture, level_size, rgba8};

/// ETC1S and UASTC become BC7, or RGBA8 if `texels` are wanted; their HDR relatives BC6H.
pub(super) fn transcode(reader: &Reader<&[u8]>, size: [u32; 2], shape: Shape, texels: bool) -> Result<Texture, String> {
    let failed = |why: basisu::Error| format!("its Basis Universal data is broken: {why:?}");
    if matches!(shape, Shape::Volume(_)) {
        return Err("3D textures in Basis Universal are not supported".into());
    }
    // The specification has them padded, and `basisu` runs past their end if they are not.
    let index = reader.header().index;
    if index.kvd_byte_length > 0 && !index.kvd_byte_offset.wrapping_add(index.kvd_byte_length).is_multiple_of(4) {
        return Err("its keys and values do not end at a multiple of 4 bytes".into());
    }
    let transcoder = Transcoder::new(reader.data()).map_err(failed)?;
    let (target, format) = match reader.basic_dfd().map_or(Encoding::Linear, blocks::encoding) {
        _ if !transcoder.supports(TargetFormat::Bc7Rgba) => (TargetFormat::Bc6h, Format::BC6H_UFLOAT_BLOCK),
        encoding if texels => (TargetFormat::Rgba32, rgba8(encoding)),
        Encoding::Srgb => (TargetFormat::Bc7Rgba, Format::BC7_SRGB_BLOCK),
        Encoding::Linear => (TargetFormat::Bc7Rgba, Format::BC7_UNORM_BLOCK),
    };
    let (faces, block_side) = (reader.header().face_count, if target.is_block_based() { 4 } else { 1 });
    let mut levels = vec![Vec::new(); reader.levels().len()];
    for (index, level) in levels.iter_mut().enumerate() {
        let blocks: usize = level_size(size, index).iter().map(|side| side.div_ceil(block_side)).product();
        for image in 0..shape.images(0) {
            let bytes = transcoder
                .transcode_image(index as u32, image / faces, image % faces, target, DecodeFlags::NONE)
                .map_err(failed)?;
            if bytes.len() != blocks * target.bytes_per_block_or_pixel() {
                return Err(format!("level {index} of its Basis Universal data has the wrong size"));
            }
            level.extend(bytes);
        }
    }
    Ok(Texture { size, shape, format, levels: levels.into(), ..Texture::default() })
}
