//! Mip levels, averaged in linear light.

use std::sync::LazyLock;

use glam::{Vec3, Vec4};
use half::f16;

use super::Encoding;

/// Every level of 8-bit `images` of one size, which lie one after another.
pub(super) fn of_bytes(images: Vec<u8>, size: [u32; 2], encoding: Encoding) -> Vec<Vec<u8>> {
    let curves = [encoding, encoding, encoding, Encoding::Linear].map(Curve::of);
    let decode = |texel: [u8; 4]| Vec4::from([0, 1, 2, 3].map(|i| curves[i].linear[usize::from(texel[i])]));
    chain(images, size, decode, |mean| [0, 1, 2, 3].map(|i| curves[i].encode(mean[i])))
}

/// The same for half floats.
pub(super) fn of_halves(images: Vec<u8>, size: [u32; 2]) -> Vec<Vec<u8>> {
    chain(images, size, from_halves, to_halves)
}

pub(super) fn from_halves(texel: [u8; 8]) -> Vec4 {
    bytemuck::cast::<_, [f16; 4]>(texel).map(f16::to_f32).into()
}

pub(super) fn to_halves(color: Vec4) -> [u8; 8] {
    bytemuck::cast(color.to_array().map(f16::from_f32))
}

fn half(side: usize) -> usize {
    (side / 2).max(1)
}

/// The three texels from which texel `index` of the next level is made, with their shares of its area.
/// An odd side of 2n + 1 becomes n, so each texel covers a little more than two.
fn footprint(index: usize, side: usize) -> [(usize, f32); 3] {
    let weights = match side % 2 {
        0 => [0.5, 0.5, 0.0],
        _ => [half(side) - index, half(side), index + 1].map(|part| part as f32 / side.max(3) as f32),
    };
    [0, 1, 2].map(|step| ((2 * index + step).min(side - 1), weights[step]))
}

fn chain<const N: usize>(
    images: Vec<u8>,
    size: [u32; 2],
    decode: impl Fn([u8; N]) -> Vec4,
    encode: impl Fn(Vec4) -> [u8; N],
) -> Vec<Vec<u8>> {
    let (mut levels, mut size) = (vec![images], size.map(|side| side as usize));
    while size != [1, 1] {
        let above = levels[levels.len() - 1].as_chunks::<N>().0;
        let mut below = Vec::with_capacity(above.len() / 4 * N);
        halve(above, size, &decode, |mean| below.extend(encode(mean)));
        levels.push(below);
        size = size.map(half);
    }
    levels
}

/// Every level but the first of an sRGB image, in linear light times alpha.
pub(super) fn premultiplied(image: &[[u8; 4]], size: [u32; 2]) -> Vec<Vec<Vec4>> {
    let (linear, mut size, mut levels) =
        (&Curve::of(Encoding::Srgb).linear, size.map(|side| side as usize), Vec::<Vec<Vec4>>::new());
    let decode = |[r, g, b, alpha]: [u8; 4]| {
        Vec3::from([r, g, b].map(|it| linear[usize::from(it)])).extend(1.0) * f32::from(alpha)
    };
    while size != [1, 1] {
        let mut below = Vec::with_capacity(half(size[0]) * half(size[1]));
        match levels.last() {
            Some(above) => halve(above, size, |it| it, |mean| below.push(mean)),
            None => halve(image, size, decode, |mean| below.push(mean)),
        }
        levels.push(below);
        size = size.map(half);
    }
    levels
}

/// Gives each texel of the next level of some images, in order.
fn halve<T: Copy>(above: &[T], [width, height]: [usize; 2], decode: impl Fn(T) -> Vec4, mut emit: impl FnMut(Vec4)) {
    let mut row = vec![Vec4::ZERO; width];
    for (image, y) in above.chunks(width * height).flat_map(|image| (0..half(height)).map(move |y| (image, y))) {
        row.fill(Vec4::ZERO);
        for (source, weight) in footprint(y, height).into_iter().filter(|(_, weight)| *weight > 0.0) {
            row.iter_mut().zip(&image[source * width..]).for_each(|(sum, &texel)| *sum += weight * decode(texel));
        }
        for x in 0..half(width) {
            emit(footprint(x, width).into_iter().map(|(source, weight)| weight * row[source]).sum());
        }
    }
}

pub(crate) fn from_srgb(code: f32) -> f32 {
    if code <= 0.04045 { code / 12.92 } else { ((code + 0.055) / 1.055).powf(2.4) }
}

/// Tables between 8-bit codes and linear light.
pub(super) struct Curve {
    pub(super) linear: [f32; 256],
    code: Box<[u8; 1 << 16]>,
}

impl Curve {
    pub(super) fn of(encoding: Encoding) -> &'static Self {
        static SRGB: LazyLock<Curve> = LazyLock::new(|| Curve::new(from_srgb));
        static LINEAR: LazyLock<Curve> = LazyLock::new(|| Curve::new(|c| c));
        if encoding == Encoding::Srgb { &SRGB } else { &LINEAR }
    }

    pub(super) fn encode(&self, linear: f32) -> u8 {
        self.code[usize::from((linear * f32::from(u16::MAX)) as u16)]
    }

    fn new(decode: fn(f32) -> f32) -> Self {
        let mut code = Box::new([0; 1 << 16]);
        let mut starts: Vec<usize> =
            (1..=255).map(|above| (decode((above as f32 - 0.5) / 255.0) * 65535.0) as usize).collect();
        starts.push(code.len());
        (1..=255).zip(starts.windows(2)).for_each(|(value, range)| code[range[0]..range[1]].fill(value));
        Self { linear: std::array::from_fn(|code| decode(code as f32 / 255.0)), code }
    }
}

#[cfg(test)]
mod tests {
    use crate::{Encoding, Texture};

    fn smallest(size: [u32; 2], encoding: Encoding, greys: &[u8]) -> Vec<u8> {
        let texture = Texture::new(size, encoding, greys.iter().flat_map(|&grey| [grey; 4]).collect()).unwrap();
        texture.levels().last().unwrap().to_vec()
    }

    #[test]
    fn colours_are_averaged_in_linear_light_and_alpha_is_not_curved() {
        assert_eq!(smallest([2, 1], Encoding::Srgb, &[0, 254]), [187, 187, 187, 127]);
        assert_eq!(smallest([1, 2], Encoding::Linear, &[0, 254]), [127; 4]);
    }

    #[test]
    fn every_texel_of_an_odd_image_counts_alike() {
        for lit in 0..15 {
            let greys: Vec<u8> = (0..15).map(|texel| if texel == lit { 255 } else { 0 }).collect();
            assert!(smallest([5, 3], Encoding::Linear, &greys)[0].abs_diff(17) <= 1);
        }
    }

    #[test]
    fn a_flat_image_keeps_its_code_at_every_level() {
        for grey in 0..=255 {
            assert_eq!(smallest([7, 4], Encoding::Srgb, &[grey; 28]), [grey; 4]);
        }
    }
}
