//! Decodes compressed blocks on the CPU, for tools and for devices that lack a format.

use std::ops::Range;

use block_compression::decode as bc;
use glam::Vec4;
use half::f16;
use ktx2::dfd::Basic;
use ktx2::{ColorModel, Format, TransferFunction};

use crate::graphics::texture::mips::from_halves;
use crate::graphics::texture::{Encoding, Shape, Texture, level_size, rgba8};

/// The largest block, 12x12, in half floats.
type Texels = [[u8; 8]; 144];

pub(crate) fn encoding(description: &Basic) -> Encoding {
    if description.transfer_function == Some(TransferFunction::SRGB) { Encoding::Srgb } else { Encoding::Linear }
}

/// Texels across and down, and bytes.
pub(crate) fn block_shape(description: &Basic) -> ([usize; 2], usize) {
    ([0, 1].map(|axis| description.texel_block_dimensions[axis].get().into()), description.bytes_planes[0].into())
}

/// Whether [`Texture::decompressed`] knows the format: BC, ETC2, EAC and ASTC, but for the signed and ASTC's HDR.
pub(crate) fn is_known(format: Format) -> bool {
    let signed =
        [Format::BC4_SNORM_BLOCK, Format::BC5_SNORM_BLOCK, Format::EAC_R11_SNORM_BLOCK, Format::EAC_R11G11_SNORM_BLOCK];
    (Format::BC1_RGB_UNORM_BLOCK.value()..=Format::ASTC_12x12_SRGB_BLOCK.value()).contains(&format.value())
        && !signed.contains(&format)
}

impl Texture {
    /// The level, the rows and the data of each piece of a range of its bytes. Both ends are moved back to the start of
    /// `rows` rows of blocks, or of a level if it is not flat.
    #[doc(hidden)]
    pub fn bands(&self, bytes: Range<usize>, rows: usize) -> impl Iterator<Item = (u32, Range<u32>, &[u8])> {
        let block = Basic::from_format(self.format).ok().filter(|_| self.shape == Shape::Flat);
        let (down, mut start) = (block.map(|it| block_shape(&it.0).0[1]), 0);
        self.levels().enumerate().filter_map(move |(level, data)| {
            let height = level_size(self.size, level)[1];
            let (down, before) = (down.unwrap_or(height), start);
            let row = data.len() / height.div_ceil(down);
            start += data.len();
            let [from, to] = [bytes.start, bytes.end].map(|it| match it.saturating_sub(before) {
                within if within < data.len() => within / row / rows * rows,
                _ => data.len() / row,
            });
            (from < to).then(|| {
                (level as u32, (from * down) as u32..(to * down).min(height) as u32, &data[from * row..to * row])
            })
        })
    }

    /// Reads single texels of a level's first image, as they are stored.
    pub(crate) fn texel_reader(&self, level: usize) -> impl FnMut(usize, usize) -> Vec4 {
        let blocks = Basic::from_format(self.format).ok().filter(|_| is_known(self.format)).map(|it| it.0);
        let is_float = self.format == Format::R16G16B16A16_SFLOAT
            || blocks.as_ref().is_some_and(|it| it.color_model == Some(ColorModel::BC6H));
        let ([across, down], bytes) = blocks.as_ref().map_or(([1, 1], if is_float { 8 } else { 4 }), block_shape);
        let (columns, mut held, mut texels) = (level_size(self.size, level)[0].div_ceil(across), None, [[0; 8]; 144]);
        move |x, y| {
            let index = y / down * columns + x / across;
            if held.replace(index) != Some(index) {
                let block = &self.levels[level][index * bytes..][..bytes];
                match &blocks {
                    Some(description) => decode(self.format, description, block, &mut texels),
                    None => texels[0][..bytes].copy_from_slice(block),
                }
            }
            match texels[y % down * across + x % across] {
                halves if is_float => from_halves(halves),
                [r, g, b, a, ..] => Vec4::from([r, g, b, a].map(f32::from)) / 255.0,
            }
        }
    }

    /// The same images as 8-bit or half-float RGBA.
    #[doc(hidden)]
    pub fn decompressed(self) -> Self {
        let Some((description, _)) = Basic::from_format(self.format).ok().filter(|_| is_known(self.format)) else {
            return self;
        };
        let ([across, down], block_bytes) = block_shape(&description);
        let (format, stride) = match description.color_model {
            Some(ColorModel::BC6H) => (Format::R16G16B16A16_SFLOAT, 8),
            _ => (rgba8(encoding(&description)), 4),
        };
        let decode_level = |(level, blocks): (usize, &[u8])| {
            let ([width, height], mut texels) = (level_size(self.size, level), [[0; 8]; 144]);
            let (columns, rows) = (width.div_ceil(across), height.div_ceil(down));
            let mut out = vec![0; width * height * self.shape.images(level) as usize * stride];
            for (index, block) in blocks.chunks(block_bytes).enumerate() {
                decode(self.format, &description, block, &mut texels);
                let (left, top, image) =
                    (index % columns * across, index / columns % rows * down, index / (columns * rows));
                for (x, y) in
                    (top..height.min(top + down)).flat_map(|y| (left..width.min(left + across)).map(move |x| (x, y)))
                {
                    let texel = &texels[(y - top) * across + x - left][..stride];
                    out[((image * height + y) * width + x) * stride..][..stride].copy_from_slice(texel);
                }
            }
            out
        };
        let levels = self.levels().enumerate().map(decode_level).collect();
        Self { format, conditions: self.conditions.clone(), ..self.with_levels(levels) }
    }
}

fn decode(format: Format, description: &Basic, block: &[u8], out: &mut Texels) {
    let mut put = |texels: &mut dyn Iterator<Item = [u8; 4]>| {
        out.iter_mut().zip(texels).for_each(|(out, it)| out[..4].copy_from_slice(&it))
    };
    let mut with_bc = |decode: fn(&[u8], &mut [u8], usize), channels: usize, opaque: bool| {
        let mut bytes = [0; 64];
        decode(block, &mut bytes, 4 * channels);
        let channel = |texel: &[u8], i: usize| {
            texel.get(i).copied().filter(|_| i < 3 || !opaque).unwrap_or(if i == 3 { 255 } else { 0 })
        };
        put(&mut bytes.chunks(channels).map(|texel| [0, 1, 2, 3].map(|i| channel(texel, i))));
    };
    match description.color_model {
        Some(ColorModel::BC1A) => {
            with_bc(bc::decode_block_bc1, 4, format.value() <= Format::BC1_RGB_SRGB_BLOCK.value())
        }
        Some(ColorModel::BC2) => with_bc(bc::decode_block_bc2, 4, false),
        Some(ColorModel::BC3) => with_bc(bc::decode_block_bc3, 4, false),
        Some(ColorModel::BC4) => with_bc(bc::decode_block_bc4, 1, true),
        Some(ColorModel::BC5) => with_bc(bc::decode_block_bc5, 2, true),
        Some(ColorModel::BC7) => with_bc(bc::decode_block_bc7, 4, false),
        Some(ColorModel::BC6H) => {
            let mut halves = [f16::ZERO; 48];
            bc::decode_block_bc6h(block, &mut halves, 12, format == Format::BC6H_SFLOAT_BLOCK);
            out.iter_mut()
                .zip(halves.chunks(3))
                .for_each(|(out, it)| *out = bytemuck::cast([it[0], it[1], it[2], f16::ONE]));
        }
        _ => {
            use texture2ddecoder as mobile;
            let (([across, down], _), mut words) = (block_shape(description), [0u32; 144]);
            match format {
                Format::ETC2_R8G8B8_UNORM_BLOCK | Format::ETC2_R8G8B8_SRGB_BLOCK => {
                    mobile::decode_etc2_rgb_block(block, &mut words)
                }
                Format::ETC2_R8G8B8A1_UNORM_BLOCK | Format::ETC2_R8G8B8A1_SRGB_BLOCK => {
                    mobile::decode_etc2_rgba1_block(block, &mut words)
                }
                Format::ETC2_R8G8B8A8_UNORM_BLOCK | Format::ETC2_R8G8B8A8_SRGB_BLOCK => {
                    mobile::decode_etc2_rgba8_block(block, &mut words)
                }
                Format::EAC_R11_UNORM_BLOCK => mobile::decode_eacr_block(block, &mut words),
                Format::EAC_R11G11_UNORM_BLOCK => mobile::decode_eacrg_block(block, &mut words),
                _ => return put(&mut astc(block, [across, down]).into_iter()),
            }
            put(&mut words.iter().map(|word| word.to_le_bytes()).map(|[b, g, r, a]| [r, g, b, a]));
        }
    }
}

/// A block that is not valid comes out magenta, as on a GPU.
fn astc(block: &[u8], [across, down]: [usize; 2]) -> [[u8; 4]; 144] {
    let (mut texels, footprint) = ([[0; 4]; 144], astc_decode::Footprint::new(across as u32, down as u32));
    let block = block.try_into().expect("ASTC blocks have 16 bytes");
    astc_decode::astc_decode_block(block, footprint, |x, y, texel| texels[y as usize * across + x as usize] = texel);
    texels
}
