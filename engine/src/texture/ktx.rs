//! Reads KTX2. The `ktx2` crate parses the container; level sizes are checked here, before anything is inflated.

use std::io::Read;

use ktx2::dfd::Basic;
use ktx2::{Format, Header, Level, Reader, SupercompressionScheme as Scheme};

use super::{Shape, Texture, blocks, check_size, level_size, mips, plain, rgba8};
use crate::asset::Allowance;

type Result<T> = std::result::Result<T, String>;

/// The most layers or slices, which is what every desktop device allows.
pub(super) const MAX_IMAGES: u32 = 2048;

pub(super) fn read(bytes: &[u8], allowance: &Allowance) -> Result<Texture> {
    if has_absurd_blocks(bytes) == Some(true) {
        return Err("its format description gives blocks of 256 texels a side".into());
    }
    let reader = Reader::new(bytes).map_err(|why| format!("the KTX2 container is truncated or broken: {why}"))?;
    let header = reader.header();
    let size = [header.pixel_width, header.pixel_height.max(1)];
    check_size(size).map_err(|why| why.to_string())?;
    let shape = shape(&header)?;
    let (levels, longest) = (reader.levels().len(), size[0].max(size[1]).max(header.pixel_depth));
    if levels > longest.ilog2() as usize + 1 {
        return Err(format!("{levels} mip levels are too many for its size"));
    }
    let texels =
        |level: usize| level_size(size, level).iter().product::<usize>() as u64 * u64::from(shape.images(level));
    allowance.spend((0..levels).map(texels).sum::<u64>() * 4)?;
    let Some(format) = header.format else { return transcode(&reader, size, shape, allowance) };

    let unsupported = || format!("the format {format:?} is not supported");
    let (description, _) = Basic::from_format(format).map_err(|_| unsupported())?;
    let ([across, down], block_bytes) = blocks::block_shape(&description);
    let is_plain = [across, down] == [1, 1] && format.value() < Format::D16_UNORM.value();
    if !is_plain && !blocks::is_known(format) {
        return Err(unsupported());
    }
    let inflate_level = |(index, level): (usize, Level<'_>)| {
        let [width, height] = level_size(size, index);
        let len = width.div_ceil(across) * height.div_ceil(down) * shape.images(index) as usize * block_bytes;
        allowance.spend(len as u64)?;
        inflate(level.data, header.supercompression_scheme, len).map_err(|why| format!("level {index}: {why}"))
    };
    let mut levels: Vec<Vec<u8>> = reader.levels().enumerate().map(inflate_level).collect::<Result<_>>()?;
    if !is_plain {
        return Ok(Texture { size, shape, format, scale: 1.0, levels });
    }

    let upside_down = reader.key_value_data().any(|(key, value)| key == "KTXorientation" && value.starts_with(b"ru"));
    let (narrow, encoding) = (plain::fits_bytes(&description), blocks::encoding(&description));
    for (index, level) in levels.iter_mut().enumerate() {
        let [width, height] = level_size(size, index);
        let row = |image: &[u8], y: usize| {
            image[if upside_down { height - 1 - y } else { y } * width * block_bytes..][..width * block_bytes].to_vec()
        };
        let rows: Vec<u8> = level
            .chunks(width * height * block_bytes)
            .flat_map(|image| (0..height).flat_map(move |y| row(image, y)))
            .collect();
        let texels = rows.chunks(block_bytes).map(|texel| plain::texel(format, &description, texel));
        if index == 0 && !narrow && header.level_count <= 1 && header.pixel_depth == 0 {
            return Ok(Texture::of_floats(size, shape, texels));
        }
        *level = match narrow {
            true => texels.flat_map(|texel| (texel * 255.0 + 0.5).to_array().map(|it| it as u8)).collect(),
            false => texels
                .flat_map(|texel| {
                    mips::to_halves(texel.clamp(glam::Vec4::splat(-65_504.0), glam::Vec4::splat(65_504.0)))
                })
                .collect(),
        };
    }
    if narrow && levels.len() == 1 && header.pixel_depth == 0 {
        return Ok(Texture::of_bytes(size, shape, encoding, levels.swap_remove(0)));
    }
    Ok(Texture {
        size,
        shape,
        format: if narrow { rgba8(encoding) } else { Format::R16G16B16A16_SFLOAT },
        scale: 1.0,
        levels,
    })
}

/// `ktx2` panics on a descriptor block whose texel block has a side of 256, which is stored as 255.
fn has_absurd_blocks(bytes: &[u8]) -> Option<bool> {
    let index = Header::from_bytes(bytes.first_chunk()?).ok()?.index;
    let mut blocks = bytes.get(index.dfd_byte_offset as usize..)?.get(4..index.dfd_byte_length as usize)?;
    loop {
        let block: &[u8; 16] = blocks.first_chunk()?;
        if block[..4] == [0; 4] && block[12..].contains(&255) {
            return Some(true);
        }
        blocks = blocks.get(usize::from(u16::from_le_bytes([block[6], block[7]])).max(1)..)?;
    }
}

fn shape(header: &Header) -> Result<Shape> {
    let shape = match (header.face_count, header.layer_count, header.pixel_depth) {
        (1, 0, 0) => Shape::Flat,
        (1, layers, 0) => Shape::Array(layers),
        (1, 0, depth) => Shape::Volume(depth),
        (6, layers, 0) if header.pixel_width == header.pixel_height => Shape::Cube(layers.max(1)),
        (faces, layers, depth) => {
            return Err(format!("{faces} faces, {layers} layers and a depth of {depth} are no texture of its size"));
        }
    };
    match shape.images(0) {
        ..=MAX_IMAGES => Ok(shape),
        images => Err(format!("its {images} layers, faces or slices are past the limit of {MAX_IMAGES}")),
    }
}

/// Never makes more than `len` bytes, whatever the stream holds.
fn inflate(data: &[u8], scheme: Option<Scheme>, len: usize) -> Result<Vec<u8>> {
    let stream: Box<dyn Read> = match scheme {
        None => Box::new(data),
        Some(Scheme::Zstandard) => {
            Box::new(ruzstd::decoding::StreamingDecoder::new(data).map_err(|why| why.to_string())?)
        }
        Some(Scheme::ZLIB) => Box::new(flate2::read::ZlibDecoder::new(data)),
        Some(other) => return Err(format!("the supercompression {other:?} is not supported for this format")),
    };
    let mut bytes = Vec::new();
    stream.take(len as u64 + 1).read_to_end(&mut bytes).map_err(|why| why.to_string())?;
    if bytes.len() == len { Ok(bytes) } else { Err(format!("its length is not the {len} bytes that its size needs")) }
}

/// ETC1S and UASTC become BC7, and their HDR relatives BC6H.
#[cfg(feature = "basis")]
fn transcode(reader: &Reader<&[u8]>, size: [u32; 2], shape: Shape, allowance: &Allowance) -> Result<Texture> {
    use basisu::{DecodeFlags, TargetFormat, Transcoder};
    let failed = |why: basisu::Error| format!("its Basis Universal data is broken: {why:?}");
    if matches!(shape, Shape::Volume(_)) {
        return Err("3D textures in Basis Universal are not supported".into());
    }
    // The specification has them padded, and `basisu` runs past their end if they are not.
    let index = reader.header().index;
    if index.kvd_byte_length > 0 && !index.kvd_byte_offset.wrapping_add(index.kvd_byte_length).is_multiple_of(4) {
        return Err("its keys and values do not end at a multiple of 4 bytes".into());
    }
    reader.levels().try_for_each(|level| allowance.spend(level.uncompressed_byte_length))?;
    let transcoder = Transcoder::new(reader.data()).map_err(failed)?;
    let (target, format) = match (transcoder.supports(TargetFormat::Bc7Rgba), reader.basic_dfd().map(blocks::encoding))
    {
        (true, Some(super::Encoding::Srgb)) => (TargetFormat::Bc7Rgba, Format::BC7_SRGB_BLOCK),
        (true, _) => (TargetFormat::Bc7Rgba, Format::BC7_UNORM_BLOCK),
        (false, _) => (TargetFormat::Bc6h, Format::BC6H_UFLOAT_BLOCK),
    };
    let faces = reader.header().face_count;
    let mut levels = vec![Vec::new(); reader.levels().len()];
    for (index, level) in levels.iter_mut().enumerate() {
        for image in 0..shape.images(0) {
            let blocks = transcoder
                .transcode_image(index as u32, image / faces, image % faces, target, DecodeFlags::NONE)
                .map_err(failed)?;
            if blocks.len() != level_size(size, index).iter().map(|side| side.div_ceil(4)).product::<usize>() * 16 {
                return Err(format!("level {index} of its Basis Universal data has the wrong size"));
            }
            level.extend(blocks);
        }
    }
    Ok(Texture { size, shape, format, scale: 1.0, levels })
}

#[cfg(not(feature = "basis"))]
fn transcode(_: &Reader<&[u8]>, _: [u32; 2], _: Shape, _: &Allowance) -> Result<Texture> {
    Err("it is Basis Universal, and Scoria was built without the feature `basis`".into())
}
