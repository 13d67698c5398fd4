//! Reads DDS, with the old header or with DX10's. The `ddsfile` crate parses those.

use ddsfile::{Caps2, D3D10ResourceDimension, DxgiFormat as Dxgi, Header, Header10, MiscFlag, PixelFormat};
use ktx2::Format;
use ktx2::dfd::Basic;

use super::metadata::Metadata;
use super::{MAX_IMAGES, blocks, ktx};
use crate::graphics::texture::{Encoding, Shape, Texture, check_size, level_size, rgba8};

type Result<T> = std::result::Result<T, String>;

pub(crate) const MAGIC: &[u8] = b"DDS ";

/// A file whose header and length have been checked.
pub(crate) struct Container<'a> {
    size: [u32; 2],
    shape: Shape,
    levels: usize,
    texels: Texels,
    /// Whether the file says so. Most colour maps do not.
    is_srgb: bool,
    data: &'a [u8],
}

#[derive(Clone, Copy)]
enum Texels {
    /// For data, and for colours.
    Format(Format, Format),
    /// So many bytes, and the masks of red, green, blue and alpha.
    Masked(usize, [u32; 4]),
}

impl<'a> Container<'a> {
    pub(crate) fn open(file: &'a [u8]) -> Result<Self> {
        let (mut data, broken) =
            (&file[MAGIC.len()..], |why: ddsfile::Error| format!("its DDS header is broken: {why}"));
        let header = Header::read(&mut data).map_err(broken)?;
        let has_dx10 = header.spf.fourcc.as_ref().is_some_and(|it| it.0.to_le_bytes() == *b"DX10");
        let dx10 = has_dx10.then(|| Header10::read(&mut data)).transpose().map_err(broken)?;
        let (size, shape) = ([header.width, header.height], shape(&header, dx10.as_ref())?);
        check_size(size).map_err(|why| why.to_string())?;
        let longest = size[0].max(size[1]).max(if let Shape::Volume(depth) = shape { depth } else { 1 });
        let levels = header.mip_map_count.unwrap_or(1).max(1) as usize;
        if levels > longest.ilog2() as usize + 1 {
            return Err(format!("{levels} mip levels are too many for its size"));
        }
        let texels = dx10.as_ref().map_or_else(|| old_texels(&header.spf), |it| dxgi_texels(it.dxgi_format))?;
        let is_srgb = dx10.is_some_and(|it| format!("{:?}", it.dxgi_format).ends_with("sRGB"));
        let this = Self { size, shape, levels, texels, is_srgb, data };
        match (0..levels).map(|level| this.image_bytes(level) as u64 * u64::from(shape.images(level))).sum::<u64>() {
            needed if needed <= data.len() as u64 => Ok(this),
            needed => {
                Err(format!("it is truncated: it has {} bytes of texels, and its size needs {needed}", data.len()))
            }
        }
    }

    fn image_bytes(&self, level: usize) -> usize {
        let ([across, down], bytes) = match self.texels {
            Texels::Format(format, _) => blocks::block_shape(&Basic::from_format(format).expect("it is a known one").0),
            Texels::Masked(bytes, _) => ([1, 1], bytes),
        };
        let [width, height] = level_size(self.size, level);
        width.div_ceil(across) * height.div_ceil(down) * bytes
    }

    /// About how much reading it would allocate.
    pub(crate) fn decoded_bytes(&self) -> u64 {
        let texels = self.size.map(u64::from).iter().product::<u64>() * u64::from(self.shape.images(0));
        self.data.len() as u64 + 4 * texels
    }

    /// Uncompressed texels that have one level get the rest; so do blocks, if `mips` are wanted.
    pub(crate) fn read(self, encoding: Encoding, mips: bool) -> Texture {
        let (size, shape, mut rest) = (self.size, self.shape, self.data);
        let encoding = if self.is_srgb { Encoding::Srgb } else { encoding };
        // Each layer has all its levels together, but a volume each level's slices.
        let (layers, mut levels) =
            (if let Shape::Volume(_) = shape { 1 } else { shape.images(0) }, vec![Vec::new(); self.levels]);
        for level in (0..layers).flat_map(|_| 0..self.levels) {
            let (own, after) = rest.split_at(self.image_bytes(level) * (shape.images(level) / layers) as usize);
            match self.texels {
                Texels::Format(..) => levels[level].extend_from_slice(own),
                Texels::Masked(bytes, masks) => {
                    levels[level].extend(own.chunks(bytes).flat_map(|it| unmask(it, masks)))
                }
            }
            rest = after;
        }
        let format = match self.texels {
            Texels::Format(linear, srgb) => {
                if encoding == Encoding::Srgb {
                    srgb
                } else {
                    linear
                }
            }
            Texels::Masked(..) => rgba8(encoding),
        };
        let stored = Texture { size, shape, format, levels: levels.into(), ..Texture::default() };
        let lacks_mips = self.levels == 1 && !matches!(shape, Shape::Volume(_));
        match blocks::is_known(format) && !(lacks_mips && mips) {
            true => stored,
            false => ktx::to_rgba(stored.decompressed(), false, &Metadata::NONE, lacks_mips),
        }
    }
}

fn unmask(texel: &[u8], masks: [u32; 4]) -> [u8; 4] {
    let bits = texel.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    [0, 1, 2, 3].map(|channel| match u64::from(masks[channel]) {
        0 => {
            if channel == 3 {
                255
            } else {
                0
            }
        }
        mask => (((bits & mask) * 255 + mask / 2) / mask) as u8,
    })
}

fn shape(header: &Header, dx10: Option<&Header10>) -> Result<Shape> {
    let is_cube =
        header.caps2.contains(Caps2::CUBEMAP) || dx10.is_some_and(|it| it.misc_flag.contains(MiscFlag::TEXTURECUBE));
    let is_volume = header.caps2.contains(Caps2::VOLUME)
        || dx10.is_some_and(|it| it.resource_dimension == D3D10ResourceDimension::Texture3D);
    let shape = match dx10.map_or(1, |it| it.array_size.max(1)) {
        _ if is_cube && header.width != header.height => return Err("the faces of its cube are not square".into()),
        cubes if is_cube => Shape::Cube(cubes),
        _ if is_volume => Shape::Volume(header.depth.unwrap_or(1).max(1)),
        1 => Shape::Flat,
        layers => Shape::Array(layers),
    };
    match shape.images(0) {
        ..=MAX_IMAGES => Ok(shape),
        images => Err(format!("its {images} layers, faces or slices are past the limit of {MAX_IMAGES}")),
    }
}

fn old_texels(format: &PixelFormat) -> Result<Texels> {
    let Some(code) = &format.fourcc else {
        let (bits, alpha) = (format.rgb_bit_count.unwrap_or(8), format.a_bit_mask.unwrap_or(0));
        if ![8, 16, 24, 32].contains(&bits) {
            return Err(format!("{bits} bits a texel are not supported"));
        }
        // Some writers give grey with alpha the alpha mask of 32 bits.
        let alpha = if bits < 32 && alpha >> bits != 0 { 0xff << (bits - 8) } else { alpha };
        let grey = u32::MAX >> (32 - bits) & !alpha;
        let [r, g, b] = [format.r_bit_mask, format.g_bit_mask, format.b_bit_mask].map(|it| it.unwrap_or(grey));
        return Ok(Texels::Masked(bits as usize / 8, [r, g, b, alpha]));
    };
    dxgi_texels(match &code.0.to_le_bytes() {
        b"DXT1" => Dxgi::BC1_UNorm,
        b"DXT3" => Dxgi::BC2_UNorm,
        b"DXT5" => Dxgi::BC3_UNorm,
        b"ATI1" | b"BC4U" => Dxgi::BC4_UNorm,
        b"ATI2" | b"BC5U" => Dxgi::BC5_UNorm,
        // Direct3D 9's numbers.
        [36, 0, 0, 0] => Dxgi::R16G16B16A16_UNorm,
        [111, 0, 0, 0] => Dxgi::R16_Float,
        [112, 0, 0, 0] => Dxgi::R16G16_Float,
        [113, 0, 0, 0] => Dxgi::R16G16B16A16_Float,
        [114, 0, 0, 0] => Dxgi::R32_Float,
        [115, 0, 0, 0] => Dxgi::R32G32_Float,
        [116, 0, 0, 0] => Dxgi::R32G32B32A32_Float,
        other => return Err(format!("the format {} is not supported", other.escape_ascii())),
    })
}

fn dxgi_texels(format: Dxgi) -> Result<Texels> {
    use Dxgi::*;
    let plain = |it: Format| Texels::Format(it, it);
    Ok(match format {
        BC1_Typeless | BC1_UNorm | BC1_UNorm_sRGB => {
            Texels::Format(Format::BC1_RGBA_UNORM_BLOCK, Format::BC1_RGBA_SRGB_BLOCK)
        }
        BC2_Typeless | BC2_UNorm | BC2_UNorm_sRGB => Texels::Format(Format::BC2_UNORM_BLOCK, Format::BC2_SRGB_BLOCK),
        BC3_Typeless | BC3_UNorm | BC3_UNorm_sRGB => Texels::Format(Format::BC3_UNORM_BLOCK, Format::BC3_SRGB_BLOCK),
        BC4_Typeless | BC4_UNorm => plain(Format::BC4_UNORM_BLOCK),
        BC5_Typeless | BC5_UNorm => plain(Format::BC5_UNORM_BLOCK),
        BC6H_Typeless | BC6H_UF16 => plain(Format::BC6H_UFLOAT_BLOCK),
        BC6H_SF16 => plain(Format::BC6H_SFLOAT_BLOCK),
        BC7_Typeless | BC7_UNorm | BC7_UNorm_sRGB => Texels::Format(Format::BC7_UNORM_BLOCK, Format::BC7_SRGB_BLOCK),
        R8G8B8A8_Typeless | R8G8B8A8_UNorm | R8G8B8A8_UNorm_sRGB => {
            Texels::Format(Format::R8G8B8A8_UNORM, Format::R8G8B8A8_SRGB)
        }
        B8G8R8A8_Typeless | B8G8R8A8_UNorm | B8G8R8A8_UNorm_sRGB => {
            Texels::Masked(4, [0xff_0000, 0xff00, 0xff, 0xff00_0000])
        }
        B8G8R8X8_Typeless | B8G8R8X8_UNorm | B8G8R8X8_UNorm_sRGB => Texels::Masked(4, [0xff_0000, 0xff00, 0xff, 0]),
        B5G6R5_UNorm => Texels::Masked(2, [0xf800, 0x7e0, 0x1f, 0]),
        B5G5R5A1_UNorm => Texels::Masked(2, [0x7c00, 0x3e0, 0x1f, 0x8000]),
        B4G4R4A4_UNorm => Texels::Masked(2, [0xf00, 0xf0, 0xf, 0xf000]),
        R8_UNorm => Texels::Masked(1, [0xff, 0, 0, 0]),
        R8G8_UNorm => Texels::Masked(2, [0xff, 0xff00, 0, 0]),
        A8_UNorm => Texels::Masked(1, [0, 0, 0, 0xff]),
        R10G10B10A2_UNorm => Texels::Masked(4, [0x3ff, 0xf_fc00, 0x3ff0_0000, 0xc000_0000]),
        R11G11B10_Float => plain(Format::B10G11R11_UFLOAT_PACK32),
        R9G9B9E5_SharedExp => plain(Format::E5B9G9R9_UFLOAT_PACK32),
        R16_UNorm => plain(Format::R16_UNORM),
        R16G16_UNorm => plain(Format::R16G16_UNORM),
        R16G16B16A16_UNorm => plain(Format::R16G16B16A16_UNORM),
        R16_Float => plain(Format::R16_SFLOAT),
        R16G16_Float => plain(Format::R16G16_SFLOAT),
        R16G16B16A16_Float => plain(Format::R16G16B16A16_SFLOAT),
        R32_Float => plain(Format::R32_SFLOAT),
        R32G32_Float => plain(Format::R32G32_SFLOAT),
        R32G32B32_Float => plain(Format::R32G32B32_SFLOAT),
        R32G32B32A32_Float => plain(Format::R32G32B32A32_SFLOAT),
        other => return Err(format!("the format {other:?} is not supported")),
    })
}
