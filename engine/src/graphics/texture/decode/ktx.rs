//! Reads KTX2. The `ktx2` crate parses the container; level sizes are checked here, before anything is inflated.

use std::io::Read;

use glam::Vec4;
use ktx2::dfd::Basic;
use ktx2::{Format, Header, Level, Reader, SupercompressionScheme as Scheme, TransferFunction};

#[cfg(feature = "basis")]
use super::basis::transcode;
use super::metadata::Metadata;
use super::{blocks, plain};
use crate::graphics::texture::{Encoding, Shape, Texture, check_size, encode_texel, level_size, mips, rgba8};

type Result<T> = std::result::Result<T, String>;

/// The most layers or slices, which is what every desktop device allows.
pub(crate) const MAX_IMAGES: u32 = 2048;

/// A file whose header has been checked.
pub(crate) struct Container<'a> {
    reader: Reader<&'a [u8]>,
    size: [u32; 2],
    shape: Shape,
    /// None for Basis Universal.
    format: Option<(Format, Basic)>,
}

impl<'a> Container<'a> {
    pub(crate) fn open(bytes: &'a [u8]) -> Result<Self> {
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
        let describe = |format: Format| {
            let is_color =
                |it: &Basic| blocks::block_shape(it).0 == [1, 1] && format.value() < Format::D16_UNORM.value();
            let known = Basic::from_format(format).ok().filter(|it| is_color(&it.0) || blocks::is_known(format));
            known.map(|it| (format, it.0)).ok_or_else(|| format!("the format {format:?} is not supported"))
        };
        Ok(Self { reader, size, shape, format: header.format.map(describe).transpose()? })
    }

    /// About how much reading it would allocate.
    pub(crate) fn decoded_bytes(&self) -> u64 {
        let of_level = |(index, level): (usize, Level<'_>)| {
            let stored = self
                .format
                .as_ref()
                .map_or(level.uncompressed_byte_length, |it| self.level_bytes(index, blocks::block_shape(&it.1)));
            stored.saturating_add(self.level_bytes(index, ([1, 1], 4)))
        };
        self.reader.levels().enumerate().map(of_level).fold(0, u64::saturating_add)
    }

    /// Uncompressed texels that have one level get the rest; so does Basis Universal, if `mips` are wanted.
    pub(crate) fn read(self, mips: bool) -> Result<Texture> {
        let Self { ref reader, size, shape, .. } = self;
        let metadata = Metadata::read(reader)?;
        let lacks_mips = reader.levels().len() == 1 && !matches!(shape, Shape::Volume(_));
        let needs_texels = metadata.needs_texels() || (self.format.is_none() && mips && lacks_mips);
        let mut stored = match &self.format {
            Some((format, description)) => {
                let inflate_level = |(index, level): (usize, Level<'_>)| {
                    let len = self.level_bytes(index, blocks::block_shape(description)) as usize;
                    inflate(level.data, reader.header().supercompression_scheme, len)
                        .map_err(|why| format!("level {index}: {why}"))
                };
                let levels = reader.levels().enumerate().map(inflate_level).collect::<Result<_>>()?;
                Texture { size, shape, format: *format, levels, ..Texture::default() }
            }
            None => transcode(reader, size, shape, needs_texels)?,
        };
        if blocks::is_known(stored.format) && !needs_texels {
            return Ok(stored);
        }
        stored = stored.decompressed();
        let mut levels = stored.levels.into_vecs();
        levels.iter_mut().enumerate().for_each(|(level, it)| metadata.orient(it, size, shape, level));
        stored.levels = levels.into();
        // The descriptor decides only where the format has no sRGB twin that the file could have named.
        let srgb = Some(TransferFunction::SRGB);
        let is_srgb = reader.transfer_function() == srgb
            && Basic::from_format_with(stored.format, false, srgb, None, None).is_ok();
        Ok(to_rgba(stored, is_srgb, &metadata, lacks_mips))
    }

    fn level_bytes(&self, level: usize, ([across, down], block_bytes): ([usize; 2], usize)) -> u64 {
        let [width, height] = level_size(self.size, level);
        (width.div_ceil(across) * height.div_ceil(down)) as u64
            * block_bytes as u64
            * u64::from(self.shape.images(level))
    }
}

/// From uncompressed texels of any format to RGBA8 where that holds them, and else to half floats.
pub(super) fn to_rgba(stored: Texture, is_srgb: bool, metadata: &Metadata, lacks_mips: bool) -> Texture {
    let Texture { size, shape, format, levels, .. } = stored;
    let mut levels = levels.into_vecs();
    let (description, _) = Basic::from_format(format).expect("the format was described when the file was opened");
    let encoding = if is_srgb { Encoding::Srgb } else { blocks::encoding(&description) };
    let stride = blocks::block_shape(&description).1;
    let code = |bytes: &[u8]| plain::texel(format, &description, bytes);
    let linear = |bytes: &[u8]| {
        let code = code(bytes);
        metadata.color(if encoding == Encoding::Srgb {
            code.truncate().map(mips::from_srgb).extend(code.w)
        } else {
            code
        })
    };

    if !plain::fits_bytes(&description) {
        if lacks_mips {
            return Texture::of_floats(size, shape, levels[0].chunks(stride).map(linear));
        }
        let halves = |bytes| mips::to_halves(linear(bytes).clamp(Vec4::splat(-65_504.0), Vec4::splat(65_504.0)));
        let levels = levels.iter().map(|it| it.chunks(stride).flat_map(halves).collect::<Vec<u8>>()).collect();
        return Texture { size, shape, format: Format::R16G16B16A16_SFLOAT, levels, ..Texture::default() };
    }
    if metadata.changes_colors() || format != rgba8(encoding) {
        let bytes = |stored: &[u8]| match metadata.changes_colors() {
            true => encode_texel(linear(stored), encoding),
            false => (code(stored) * 255.0 + 0.5).to_array().map(|it| it as u8),
        };
        levels.iter_mut().for_each(|it| *it = it.chunks(stride).flat_map(bytes).collect());
    }
    match lacks_mips {
        true => Texture::of_bytes(size, shape, encoding, levels.swap_remove(0)),
        false => Texture::of_levels(size, shape, encoding, levels),
    }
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

#[cfg(not(feature = "basis"))]
fn transcode(_: &Reader<&[u8]>, _: [u32; 2], _: Shape, _: bool) -> Result<Texture> {
    Err("it is Basis Universal, and Scoria was built without the feature `basis`".into())
}
