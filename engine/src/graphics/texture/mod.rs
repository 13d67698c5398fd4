//! Images for materials and skies.

mod cook;
mod cutout;
mod decode;
mod levels;
mod map;
mod minified;
mod mips;
mod stored;

use std::sync::{Arc, OnceLock};

use bytes::Bytes;
use cook::Cooked;
pub(crate) use cook::Import;
use decode::{Decoder, dds, ktx};
pub(crate) use decode::{Pixels, Purpose};
use glam::Vec4;
use ktx2::Format;
use levels::Levels;
pub use map::{Filter, Map, Sampler, Wrap};
pub use minified::MipSamples;
use mips::Curve;
#[cfg(feature = "fbx")]
pub(crate) use mips::from_srgb;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::fingerprint::Conditions;
use crate::asset::{Assets, Context, DecodeBudget, Handle, Source};
use crate::base::{Error, Result};

/// What the colour channels of an 8-bit texture hold. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Encoding {
    /// Colours, on the sRGB curve.
    Srgb,
    /// Data, such as normals or roughness.
    Linear,
}

/// How the images of a texture are arranged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Shape {
    /// One image.
    Flat,
    /// This many layers.
    Array(u32),
    /// This many cubes, of six faces each: +X, -X, +Y, -Y, +Z, -Z, oriented as in Vulkan.
    Cube(u32),
    /// This many slices, which halve with each mip level too.
    Volume(u32),
}

impl Shape {
    /// The images in one mip level.
    #[doc(hidden)]
    pub fn images(self, level: usize) -> u32 {
        match self {
            Shape::Flat => 1,
            Shape::Array(layers) => layers,
            Shape::Cube(cubes) => cubes.saturating_mul(6),
            Shape::Volume(depth) => (depth >> level).max(1),
        }
    }
}

/// Images with their mip levels: 8-bit RGBA, half-float RGBA, or compressed blocks. The default is blank: a map or
/// a sky that has it counts as absent.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "stored::Stored", into = "stored::Stored")]
pub struct Texture {
    size: [u32; 2],
    shape: Shape,
    format: Format,
    scale: f32,
    levels: Levels,
    /// Those of a baked reflection, with its eye as their origin.
    pub(crate) conditions: Option<Arc<Conditions>>,
    cutout: OnceLock<Option<Handle<Texture>>>,
    /// If it has been through the cook cache.
    cooked: Option<Arc<Cooked>>,
}

impl Default for Texture {
    fn default() -> Self {
        Self::of_levels([0; 2], Shape::Flat, Encoding::Srgb, vec![Vec::new()])
    }
}

impl Texture {
    /// The longest side that a texture may have.
    pub const MAX_SIDE: u32 = 16_384;

    /// From rows of RGBA bytes, top first. Mip levels are averaged in linear light.
    pub fn new(size: [u32; 2], encoding: Encoding, rgba: Vec<u8>) -> Result<Self> {
        check_texels(size, rgba.len(), 4)?;
        Ok(Self::of_bytes(size, Shape::Flat, encoding, rgba))
    }

    /// From rows of linear RGBA of any brightness, top first. What is not finite becomes zero.
    pub fn from_linear(size: [u32; 2], texels: &[Vec4]) -> Result<Self> {
        check_texels(size, texels.len(), 1)?;
        Ok(Self::of_floats(size, Shape::Flat, texels.iter().copied()))
    }

    /// Transparent black, for a camera or a pass to draw into. What they draw stays on the GPU.
    #[doc(alias("render target", "render to texture"))]
    pub fn canvas(size: [u32; 2]) -> Result<Self> {
        check_size(size)?;
        Ok(Self::of_floats(size, Shape::Flat, std::iter::repeat_n(Vec4::ZERO, size[0] as usize * size[1] as usize)))
    }

    /// A cube from its six square faces, in the order of [`Shape::Cube`].
    pub fn cube(faces: [&Texture; 6]) -> Result<Self> {
        let size = faces[0].size;
        check_size(size)?;
        if faces.iter().any(|face| face.size != [size[0]; 2]) {
            return Err(Error::Asset("the faces of a cube must be squares of one size".into()));
        }
        Ok(Self::of_floats(size, Shape::Cube(1), faces.map(Texture::to_linear).iter().flatten().copied()))
    }

    /// From the bytes of a PNG, JPEG, WebP, Radiance HDR, OpenEXR, KTX2, DDS, TGA or BMP file, of a `.cube` lookup table, or of
    /// an IES profile for a [`Cookie`](crate::Cookie).
    ///
    /// `encoding` says what integer images hold. A KTX2 file says so itself. Floats are always linear, and
    /// [`Encoding::Srgb`] has them converted from the primaries that their file declares.
    pub fn decode(bytes: &[u8], encoding: Encoding) -> Result<Self> {
        Self::admit(bytes).and_then(|()| Self::decode_admitted(bytes, encoding, true)).map_err(Error::Asset)
    }

    fn admit(bytes: &[u8]) -> std::result::Result<(), String> {
        DecodeBudget::for_images(bytes.len()).spend(Self::decoded_bytes(bytes)?)
    }

    /// About how much decoding a file would allocate, by its header alone.
    pub(crate) fn decoded_bytes(bytes: &[u8]) -> std::result::Result<u64, String> {
        Ok(match () {
            () if bytes.starts_with(&ktx2::MAGIC) => ktx::Container::open(bytes)?.decoded_bytes(),
            () if bytes.starts_with(dds::MAGIC) => dds::Container::open(bytes)?.decoded_bytes(),
            () if decode::cube_lut::is_one(bytes) => decode::cube_lut::DECODED_BYTES,
            () if decode::ies::is_one(bytes) => decode::ies::DECODED_BYTES,
            () if matches!(bytes, [0xff, 0xfe, _, 0, ..] | [0xfe, 0xff, 0, ..]) => {
                return Err("it is UTF-16 text; save it as UTF-8".into());
            }
            () => Decoder::open(bytes, Purpose::Data, check_size)?.decoded_bytes(),
        })
    }

    /// Once an allowance has covered that. Without `mips`, a lone level of Basis Universal or DDS stays compressed.
    pub(crate) fn decode_admitted(bytes: &[u8], encoding: Encoding, mips: bool) -> std::result::Result<Self, String> {
        if bytes.starts_with(&ktx2::MAGIC) {
            return ktx::Container::open(bytes)?.read(mips);
        }
        if bytes.starts_with(dds::MAGIC) {
            return Ok(dds::Container::open(bytes)?.read(encoding, mips));
        }
        if decode::cube_lut::is_one(bytes) {
            return decode::cube_lut::read(bytes);
        }
        if decode::ies::is_one(bytes) {
            return decode::ies::read(bytes);
        }
        let purpose = if encoding == Encoding::Srgb { Purpose::Color } else { Purpose::Data };
        let pixels = Decoder::open(bytes, purpose, check_size)?.read()?;
        Ok(match pixels.is_float() {
            true => Self::of_floats(pixels.size, Shape::Flat, pixels.values()),
            false => Self::of_bytes(pixels.size, Shape::Flat, encoding, pixels.into_rgba8()),
        })
    }

    /// Magenta and grey squares.
    pub(crate) fn placeholder() -> Self {
        let texel = |index: usize| {
            if (index / 8 + index / 512).is_multiple_of(2) { [255, 0, 255, 255] } else { [96, 96, 96, 255] }
        };
        Self::of_bytes([64, 64], Shape::Flat, Encoding::Srgb, (0..64 * 64).flat_map(texel).collect())
    }

    /// Width and height, which are zero if it is blank.
    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    /// How its images are arranged.
    pub fn shape(&self) -> Shape {
        self.shape
    }

    /// Its texel format, as Vulkan numbers and names it.
    #[doc(hidden)]
    pub fn format(&self) -> (u32, String) {
        (self.format.value(), format!("{:?}", self.format))
    }

    /// What stored values are to be multiplied by. It is 1 unless the image is too bright for half floats.
    #[doc(hidden)]
    pub fn scale(&self) -> f32 {
        self.scale
    }

    /// The images of each mip level, largest first.
    #[doc(hidden)]
    pub fn levels(&self) -> impl ExactSizeIterator<Item = &[u8]> {
        self.levels.iter().map(|it| &**it)
    }

    /// How many bytes each has. It reads none.
    #[doc(hidden)]
    pub fn level_bytes(&self) -> impl ExactSizeIterator<Item = usize> {
        let description = ktx2::dfd::Basic::from_format(self.format).expect("a texture's format has a description").0;
        let ([across, down], block_bytes) = decode::blocks::block_shape(&description);
        (0..self.levels.len()).map(move |level| {
            let [width, height] = if self.size[0] == 0 { [0; 2] } else { level_size(self.size, level) };
            width.div_ceil(across) * height.div_ceil(down) * self.shape.images(level) as usize * block_bytes
        })
    }

    /// A hash of a sample of its texels.
    pub(crate) fn fingerprint(&self) -> u64 {
        const SAMPLES: usize = 4096;
        let of_sample = || {
            // An odd step meets every channel.
            let step = (self.levels[0].len() / SAMPLES) | 1;
            xxh3_64(&self.levels[0].iter().copied().step_by(step).collect::<Vec<u8>>())
        };
        self.cooked.as_ref().map_or_else(of_sample, |it| it.fingerprint)
    }

    /// The first image of the first level, in linear light.
    pub fn to_linear(&self) -> Vec<Vec4> {
        let first = self.first_image(1).decompressed();
        if first.format == Format::R16G16B16A16_SFLOAT {
            let scale = Vec4::new(self.scale, self.scale, self.scale, 1.0);
            return first.levels[0].as_chunks().0.iter().map(|&texel| mips::from_halves(texel) * scale).collect();
        }
        let curves = first.curves();
        first.levels[0]
            .chunks(4)
            .map(|texel| [0, 1, 2, 3].map(|i| curves[i].linear[usize::from(texel[i])]).into())
            .collect()
    }

    /// The first image of the first level, as it would be stored in an 8-bit file. Floats are clamped and sRGB-encoded.
    pub fn to_rgba8(&self) -> Vec<u8> {
        let first = self.first_image(1).decompressed();
        if first.format != Format::R16G16B16A16_SFLOAT {
            return first.levels.into_vecs().swap_remove(0);
        }
        self.to_linear().into_iter().flat_map(|texel| encode_texel(texel, Encoding::Srgb)).collect()
    }

    /// A flat texture of the first image, with at most so many levels.
    pub(crate) fn first_image(&self, levels: usize) -> Self {
        let first =
            |(level, images): (usize, &[u8])| images[..images.len() / self.shape.images(level) as usize].to_vec();
        Self { shape: Shape::Flat, ..self.with_levels(self.levels().enumerate().take(levels).map(first).collect()) }
    }

    /// One of the same size, shape and format, without what was derived from its texels.
    fn with_levels(&self, levels: Levels) -> Self {
        Self { levels, conditions: None, cutout: OnceLock::new(), cooked: None, ..*self }
    }

    fn curves(&self) -> [&'static Curve; 4] {
        let color = if self.format == Format::R8G8B8A8_SRGB { Encoding::Srgb } else { Encoding::Linear };
        [color, color, color, Encoding::Linear].map(Curve::of)
    }

    fn of_bytes(size: [u32; 2], shape: Shape, encoding: Encoding, images: Vec<u8>) -> Self {
        Self::of_levels(size, shape, encoding, mips::of_bytes(images, size, encoding))
    }

    pub(crate) fn of_levels(size: [u32; 2], shape: Shape, encoding: Encoding, levels: Vec<Vec<u8>>) -> Self {
        let (conditions, cutout, cooked) = Default::default();
        Self { size, shape, format: rgba8(encoding), scale: 1.0, levels: levels.into(), conditions, cutout, cooked }
    }

    fn of_floats(size: [u32; 2], shape: Shape, texels: impl Iterator<Item = Vec4> + Clone) -> Self {
        let texels = texels.map(|texel| Vec4::select(texel.is_finite_mask(), texel, Vec4::ZERO));
        let brightest = texels.clone().map(|texel| texel.truncate().abs().max_element()).fold(0.0, f32::max);
        let scale = (brightest / 60_000.0).max(1.0).log2().ceil().exp2();
        let images = texels.flat_map(|texel| mips::to_halves((texel.truncate() / scale).extend(texel.w))).collect();
        Self {
            size,
            shape,
            format: Format::R16G16B16A16_SFLOAT,
            scale,
            levels: mips::of_halves(images, size).into(),
            ..Self::default()
        }
    }

    /// A cube of texels that half floats hold, without mips.
    fn of_volume(side: u32, texels: &[Vec4]) -> Self {
        let levels = vec![texels.iter().flat_map(|&it| mips::to_halves(it)).collect::<Vec<u8>>()].into();
        Self {
            size: [side; 2],
            shape: Shape::Volume(side),
            format: Format::R16G16B16A16_SFLOAT,
            levels,
            ..Self::default()
        }
    }
}

pub(crate) fn encode_texel(linear: Vec4, encoding: Encoding) -> [u8; 4] {
    let curves = [encoding, encoding, encoding, Encoding::Linear].map(Curve::of);
    [0, 1, 2, 3].map(|i| curves[i].encode(linear[i]))
}

fn rgba8(encoding: Encoding) -> Format {
    if encoding == Encoding::Srgb { Format::R8G8B8A8_SRGB } else { Format::R8G8B8A8_UNORM }
}

fn level_size(size: [u32; 2], level: usize) -> [usize; 2] {
    size.map(|side| (side as usize >> level).max(1))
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

fn check_texels([width, height]: [u32; 2], values: usize, per_texel: usize) -> Result<()> {
    check_size([width, height])?;
    match width as usize * height as usize * per_texel {
        needed if needed == values => Ok(()),
        needed => Err(Error::Asset(format!("a {width}x{height} texture needs {needed} values, not {values}"))),
    }
}

impl Assets {
    /// An image. See [`Texture::decode`]. Colours that cannot be read become a placeholder.
    pub fn texture(&self, source: impl Into<Source>, encoding: Encoding) -> Handle<Texture> {
        let read = move |context: &Context<'_>, bytes: &Bytes, _: &Handle<Texture>| {
            let import = Import { encoding, mips: true, is_in_model: false, is_smooth: true };
            let texture = Texture::admit(bytes).and_then(|()| import.run(&context.cache, bytes))?;
            // Here, and not in the frame that first uses it.
            texture.has_holes().then(|| texture.cutout());
            Ok(texture)
        };
        let stand_in: fn() -> Option<Texture> =
            if encoding == Encoding::Srgb { || Some(Texture::placeholder()) } else { || None };
        self.load_as(source.into(), encoding as u8, stand_in, Arc::new(read))
    }
}

crate::impl_debug!(Texture);
