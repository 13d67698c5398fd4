//! The pixels of a PNG, JPEG, WebP, Radiance HDR or OpenEXR file.
//!
//! They are widened here, because the `image` crate's conversions take most of its time to build, and are left
//! unoptimised. Its decoders are generic, so they are optimised with this crate.

use std::io::Cursor;

use glam::Vec4;
use image::{ColorType, ImageDecoder, ImageReader};

use crate::asset::Allowance;

pub(crate) struct Pixels {
    pub(crate) size: [u32; 2],
    color: ColorType,
    bytes: Vec<u8>,
}

impl Pixels {
    /// `check` is asked about the size before any pixel is read.
    pub(crate) fn read(
        file: &[u8],
        allowance: &Allowance,
        check: fn([u32; 2]) -> crate::Result<()>,
    ) -> Result<Self, String> {
        let mut reader = ImageReader::new(Cursor::new(file)).with_guessed_format().map_err(|why| why.to_string())?;
        reader.no_limits();
        let decoder = reader.into_decoder().map_err(|why| why.to_string())?;
        let (size, color): ([u32; 2], _) = (decoder.dimensions().into(), decoder.color_type());
        check(size).map_err(|why| why.to_string())?;
        allowance.spend(decoder.total_bytes().max(u64::from(size[0]) * u64::from(size[1]) * 4))?;
        let mut bytes = vec![0; decoder.total_bytes() as usize];
        decoder.read_image(&mut bytes).map_err(|why| why.to_string())?;
        Ok(Self { size, color, bytes })
    }

    pub(crate) fn has_color(&self) -> bool {
        self.color.has_color()
    }

    pub(crate) fn is_float(&self) -> bool {
        matches!(self.color, ColorType::Rgb32F | ColorType::Rgba32F)
    }

    /// RGBA, in which integers go from 0 to 1.
    pub(crate) fn values(&self) -> impl Iterator<Item = Vec4> + Clone {
        let (stride, channels) = (usize::from(self.color.bytes_per_pixel()), usize::from(self.color.channel_count()));
        let width = stride / channels;
        self.bytes.chunks_exact(stride).map(move |pixel| {
            let value = |channel: usize| match pixel[channel * width..][..width] {
                [a, b, c, d] => f32::from_ne_bytes([a, b, c, d]),
                [a, b] => f32::from(u16::from_ne_bytes([a, b])) / 65_535.0,
                ref byte => f32::from(byte[0]) / 255.0,
            };
            let alpha = if channels % 2 == 0 { value(channels - 1) } else { 1.0 };
            let (green, blue) = if channels > 2 { (1, 2) } else { (0, 0) };
            Vec4::new(value(0), value(green), value(blue), alpha)
        })
    }

    pub(crate) fn into_rgba8(self) -> Vec<u8> {
        let texels: Vec<[u8; 4]> = match self.color {
            ColorType::Rgba8 => return self.bytes,
            ColorType::Rgb8 => self.bytes.as_chunks().0.iter().map(|&[r, g, b]| [r, g, b, u8::MAX]).collect(),
            ColorType::L8 => self.bytes.iter().map(|&grey| [grey, grey, grey, u8::MAX]).collect(),
            _ => self.values().map(|it| (it * 255.0 + 0.5).to_array().map(|it| it as u8)).collect(),
        };
        texels.into_flattened()
    }
}

#[cfg(test)]
mod tests {
    use image::{DynamicImage, ImageFormat, Rgba32FImage};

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
            let pixels = Pixels::read(file.get_ref(), &Allowance::for_images(0), |_| Ok(())).unwrap();
            assert_eq!((pixels.size, pixels.is_float(), pixels.values().count()), ([13, 7], index >= 8, 91));
            let wanted = image.to_rgba32f();
            assert!(pixels.values().zip(wanted.pixels()).all(|(a, b)| a.abs_diff_eq(b.0.into(), 1e-6)), "{index}");
            assert_eq!(pixels.into_rgba8(), image.to_rgba8().into_raw(), "{index}");
        }
    }
}
