//! The pixels of a PNG, JPEG, WebP, TGA, BMP, Radiance HDR or OpenEXR file.
//!
//! They are widened here, because the `image` crate's conversions take most of its time to build, and are left
//! unoptimised. Its decoders are generic, so they are optimised with this crate.

use std::io::Cursor;

use glam::Vec4;
use image::{ImageDecoder, ImageFormat, ImageReader};

use super::{openexr, radiance};
use crate::asset::DecodeBudget;

/// What an image is read for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Floats are converted from the primaries that their file declares.
    Color,
    Data,
    /// Data of which only the first channel counts.
    Heights,
}

/// A file whose header has been read.
pub(crate) enum Decoder<'a> {
    Integer(Box<dyn ImageDecoder + 'a>),
    Radiance(radiance::Picture<'a>),
    OpenExr(Box<openexr::Layer<'a>>),
}

impl<'a> Decoder<'a> {
    /// `check` is asked about the size.
    pub(crate) fn open(
        file: &'a [u8],
        purpose: Purpose,
        check: fn([u32; 2]) -> crate::base::Result<()>,
    ) -> Result<Self, String> {
        let decoder = if file.starts_with(radiance::MAGIC) {
            Self::Radiance(radiance::Picture::open(file, purpose == Purpose::Color)?)
        } else if file.starts_with(openexr::MAGIC) {
            Self::OpenExr(openexr::Layer::open(file, purpose)?.into())
        } else {
            let mut reader =
                ImageReader::new(Cursor::new(file)).with_guessed_format().map_err(|why| why.to_string())?;
            if reader.format().is_none() && may_be_tga(file) {
                reader.set_format(ImageFormat::Tga);
            }
            reader.no_limits();
            Self::Integer(Box::new(reader.into_decoder().map_err(|why| why.to_string())?))
        };
        check(decoder.size()).map_err(|why| why.to_string())?;
        Ok(decoder)
    }

    fn size(&self) -> [u32; 2] {
        match self {
            Self::Integer(it) => it.dimensions().into(),
            Self::Radiance(it) => it.size,
            Self::OpenExr(it) => it.size(),
        }
    }

    /// About how much reading it would allocate.
    pub(crate) fn decoded_bytes(&self) -> u64 {
        let pixels: u64 = self.size().map(u64::from).iter().product();
        match self {
            Self::Integer(it) => it.total_bytes().max(4 * pixels),
            Self::Radiance(_) => 12 * pixels,
            Self::OpenExr(it) => it.inflated_bytes().max(4 * it.channels() as u64 * pixels),
        }
    }

    pub(crate) fn read(self) -> Result<Pixels, String> {
        let size = self.size();
        let (channels, samples) = match self {
            Self::Integer(decoder) => {
                let (color, mut bytes) = (decoder.color_type(), vec![0; decoder.total_bytes() as usize]);
                decoder.read_image(&mut bytes).map_err(|why| why.to_string())?;
                let is_narrow = color.bytes_per_pixel() == color.channel_count();
                (color.channel_count().into(), if is_narrow { Samples::U8(bytes) } else { Samples::U16(bytes) })
            }
            Self::Radiance(it) => (3, Samples::F32(it.read()?)),
            Self::OpenExr(it) => (it.channels(), Samples::F32(it.read()?)),
        };
        Ok(Pixels { size, channels, samples })
    }
}

/// It has no signature, so this goes by its kind of colour map, its kind of image and its bits a pixel.
fn may_be_tga(file: &[u8]) -> bool {
    matches!(file, [_, 0 | 1, 1..=3 | 9..=11, ..]) && matches!(file.get(16), Some(8 | 15 | 16 | 24 | 32))
}

pub(crate) struct Pixels {
    pub(crate) size: [u32; 2],
    /// Grey, grey and alpha, RGB or RGBA.
    channels: usize,
    samples: Samples,
}

enum Samples {
    U8(Vec<u8>),
    /// In the CPU's byte order.
    U16(Vec<u8>),
    F32(Vec<f32>),
}

impl Pixels {
    /// `check` is asked about the size before any pixel is read.
    pub(crate) fn read(
        file: &[u8],
        purpose: Purpose,
        check: fn([u32; 2]) -> crate::base::Result<()>,
    ) -> Result<Self, String> {
        let decoder = Decoder::open(file, purpose, check)?;
        DecodeBudget::for_images(file.len()).spend(decoder.decoded_bytes())?;
        decoder.read()
    }

    pub(crate) fn has_color(&self) -> bool {
        self.channels > 2
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self.samples, Samples::F32(_))
    }

    /// RGBA, in which integers go from 0 to 1.
    pub(crate) fn values(&self) -> impl Iterator<Item = Vec4> + Clone {
        let channels = self.channels;
        (0..self.size[0] as usize * self.size[1] as usize).map(move |pixel| {
            let value = |channel: usize| match (&self.samples, pixel * channels + channel) {
                (Samples::U8(all), at) => f32::from(all[at]) / 255.0,
                (Samples::U16(all), at) => f32::from(u16::from_ne_bytes([all[2 * at], all[2 * at + 1]])) / 65_535.0,
                (Samples::F32(all), at) => all[at],
            };
            let alpha = if channels.is_multiple_of(2) { value(channels - 1) } else { 1.0 };
            let (green, blue) = if channels > 2 { (1, 2) } else { (0, 0) };
            Vec4::new(value(0), value(green), value(blue), alpha)
        })
    }

    pub(crate) fn into_rgba8(mut self) -> Vec<u8> {
        let texels: Vec<[u8; 4]> = match (&mut self.samples, self.channels) {
            (Samples::U8(all), 4) => return std::mem::take(all),
            (Samples::U8(all), 3) => all.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, u8::MAX]).collect(),
            (Samples::U8(all), 1) => all.iter().map(|&grey| [grey, grey, grey, u8::MAX]).collect(),
            _ => self.values().map(|it| (it * 255.0 + 0.5).to_array().map(|it| it as u8)).collect(),
        };
        texels.into_flattened()
    }
}

#[cfg(test)]
mod tests {
    use image::{DynamicImage, Rgba32FImage};

    use super::*;

    #[test]
    fn every_layout_widens_as_in_the_image_crate() {
        let mut random = fastrand::Rng::with_seed(1);
        let noise = Rgba32FImage::from_fn(13, 7, |_, _| [(); 4].map(|()| random.f32()).into());
        let it = DynamicImage::from(noise);
        let layouts: [DynamicImage; 10] = [
            it.to_luma8().into(),
            it.to_luma_alpha8().into(),
            it.to_rgb8().into(),
            it.to_rgba8().into(),
            it.to_luma16().into(),
            it.to_luma_alpha16().into(),
            it.to_rgb16().into(),
            it.to_rgba16().into(),
            it.to_rgb32f().into(),
            it,
        ];
        for (index, image) in layouts.into_iter().enumerate() {
            let mut file = Cursor::new(Vec::new());
            image.write_to(&mut file, if index < 8 { ImageFormat::Png } else { ImageFormat::OpenExr }).unwrap();
            let pixels = Pixels::read(file.get_ref(), Purpose::Data, |_| Ok(())).unwrap();
            assert_eq!((pixels.size, pixels.is_float(), pixels.values().count()), ([13, 7], index >= 8, 91));
            let wanted = image.to_rgba32f();
            assert!(pixels.values().zip(wanted.pixels()).all(|(a, b)| a.abs_diff_eq(b.0.into(), 1e-6)), "{index}");
            assert_eq!(pixels.into_rgba8(), image.to_rgba8().into_raw(), "{index}");
        }
    }
}
