//! Chooses a block format by what a texture holds. Each candidate is tried on a sample of its blocks, and the first whose error
//! cannot be seen is taken. Contrast masks error, so a block may stray by a share of its own standard deviation.

use std::ops::RangeInclusive;

use block_compression::CompressionVariant::{self, BC1, BC3, BC5, BC6H, BC7};
use block_compression::{BC6HSettings, BC7Settings};
use glam::Vec4;
use ktx2::Format;
use rustc_hash::FxHashSet;

use crate::graphics::texture::{Shape, Texture, level_size};

const SAMPLED_BLOCKS: usize = 1024;
/// The share of a block's contrast that hides error.
const MASKING: f32 = 0.3;
/// The root mean square of the error that is left over, in 8-bit codes. A highlight magnifies that of normals.
const MOST_ERROR: f32 = 1.5;
const MOST_NORMAL_ERROR: f32 = 1.0;
/// Likewise of hues, in mips of these sides. A texel of those is a whole part of a distant thing, so no contrast hides it.
const MOST_HUE_ERROR: f32 = 8.0;
const HUE_SIDES: RangeInclusive<usize> = 4..=32;
/// With no more colours than these, it is pixel art or a palette. Photographs and gradients have more greys.
const PALETTE_COLORS: usize = 256;
const PALETTE_GREYS: usize = 32;
/// A spread of normals that changes no highlight, as the mean square of their tilt.
const SLIGHT_VARIANCE: f32 = 0.002;

impl Texture {
    /// None if it is best left as it is.
    pub(super) fn compressed_unseen(&self) -> Option<Self> {
        if self.shape != Shape::Flat || self.size.iter().any(|&it| it < 4) {
            return None;
        }
        let bc7 = [BC7Settings::opaque_ultra_fast(), BC7Settings::opaque_very_fast()].map(BC7);
        let (sample, candidates, most_error) = match self.format {
            Format::R8G8B8A8_SRGB | Format::R8G8B8A8_UNORM if !self.has_palette() => {
                let sample = self.sampled_blocks();
                let (candidates, most_error) = match self.is_opaque() {
                    false => (vec![BC3, BC7(BC7Settings::alpha_very_fast())], MOST_ERROR),
                    true if !sample.holds_normals() => ([&[BC1], &bc7[..]].concat(), MOST_ERROR),
                    true if sample.is_evenly_bumpy() => ([&[BC5], &bc7[..]].concat(), MOST_NORMAL_ERROR),
                    true => (bc7.to_vec(), MOST_NORMAL_ERROR),
                };
                (sample, candidates, most_error)
            }
            Format::R16G16B16A16_SFLOAT => (self.sampled_blocks(), vec![BC6H(BC6HSettings::fast())], MOST_ERROR),
            _ => return None,
        };
        let suits = |&it: &CompressionVariant| sample.visible_error(it) <= most_error && self.keeps_hues(it);
        candidates.into_iter().find(suits).map(|it| self.in_blocks(it))
    }

    /// The colours of a block of BC1 or BC3 lie on one line, and a block of a small mip holds those of half the image.
    fn keeps_hues(&self, variant: CompressionVariant) -> bool {
        let is_kept = |(level, size): (usize, [usize; 2])| {
            let mip =
                Self { size: size.map(|it| it as u32), ..self.with_levels(vec![self.levels[level].to_vec()].into()) };
            let error = |(wanted, got): (Vec4, Vec4)| {
                let off = (wanted - got).truncate() * wanted.w / 255.0;
                (off - off.element_sum() / 3.0).length_squared() / 3.0
            };
            let squares: f32 = mip.codes().into_iter().zip(mip.in_blocks(variant).codes()).map(error).sum();
            squares <= MOST_HUE_ERROR.powi(2) * (size[0] * size[1]) as f32
        };
        let sizes = (0..self.levels.len()).map(|level| (level, level_size(self.size, level)));
        !matches!(variant, BC1 | BC3)
            || self.format != Format::R8G8B8A8_SRGB
            || sizes.filter(|(_, [width, height])| HUE_SIDES.contains(width.max(height))).all(is_kept)
    }

    fn has_palette(&self) -> bool {
        let (mut colors, mut last, mut is_grey) = (FxHashSet::default(), None, true);
        for &texel @ [r, g, b, _] in self.levels[0].as_chunks::<4>().0 {
            if last.replace(texel) != Some(texel) && colors.insert(texel) {
                is_grey &= r == g && g == b;
                if colors.len() > PALETTE_COLORS {
                    return false;
                }
            }
        }
        !is_grey || colors.len() <= PALETTE_GREYS
    }

    /// A column of blocks from all over its first level.
    fn sampled_blocks(&self) -> Self {
        let ([width, height], texels) = (level_size(self.size, 0), &*self.levels[0]);
        let (stride, mut column) = (texels.len() / (width * height), Vec::new());
        for index in 0..SAMPLED_BLOCKS as u64 {
            // The R2 sequence.
            let place =
                |step: u32, side: usize| 4 * ((u64::from(step.wrapping_mul(index as u32)) * (side / 4) as u64) >> 32);
            let (x, y) = (place(0xC13F_A9A9, width) as usize, place(0x91E1_0DA5, height) as usize);
            (y..y + 4).for_each(|y| column.extend_from_slice(&texels[(y * width + x) * stride..][..4 * stride]));
        }
        Self { size: [4, 4 * SAMPLED_BLOCKS as u32], ..self.with_levels(vec![column].into()) }
    }

    /// Its texels in 8-bit codes, or for floats in steps that look as large.
    fn codes(&self) -> Vec<Vec4> {
        match self.format {
            Format::R16G16B16A16_SFLOAT | Format::BC6H_UFLOAT_BLOCK => {
                self.to_linear().into_iter().map(|it| it.map(|value| 64.0 * (32.0 * value).asinh())).collect()
            }
            _ => self.to_rgba8().as_chunks::<4>().0.iter().map(|it| it.map(f32::from).into()).collect(),
        }
    }

    fn normals(&self) -> Vec<glam::Vec3> {
        self.codes().into_iter().map(|it| (it.truncate() - 128.0) / 127.0).collect()
    }

    fn holds_normals(&self) -> bool {
        let normals = self.normals();
        let odd = normals.iter().filter(|it| it.z < -0.05 || (it.length() - 1.0).abs() > 0.2).count();
        self.format == Format::R8G8B8A8_UNORM && 20 * odd < normals.len()
    }

    /// Without a third channel, the roughness that mips add is the whole map's mean, which must suit its flat parts too.
    fn is_evenly_bumpy(&self) -> bool {
        let normals = self.normals();
        let variance = |block: &[glam::Vec3]| {
            let mean = block.iter().sum::<glam::Vec3>() / 16.0;
            block.iter().map(|it| (*it - mean).truncate().length_squared()).sum::<f32>() / 16.0
        };
        let mut variances: Vec<f32> = normals.chunks(16).map(variance).collect();
        let mean = variances.iter().sum::<f32>() / SAMPLED_BLOCKS as f32;
        let flat = *variances.select_nth_unstable_by(SAMPLED_BLOCKS / 4, f32::total_cmp).1;
        mean <= SLIGHT_VARIANCE + 8.0 * flat
    }

    /// Of a column of blocks.
    fn visible_error(&self, variant: CompressionVariant) -> f32 {
        let (wanted, got) = (self.codes(), self.in_blocks(variant).codes());
        let kept = if matches!(variant, BC5) { Vec4::new(1.0, 1.0, 0.0, 0.0) } else { Vec4::ONE };
        let excess = |(wanted, got): (&[Vec4], &[Vec4])| {
            let mean = wanted.iter().sum::<Vec4>() / 16.0;
            let squares = |sum: f32| (sum / (16.0 * 3.0)).sqrt();
            let contrast = squares(wanted.iter().map(|it| ((*it - mean) * kept).length_squared()).sum());
            let error = squares(wanted.iter().zip(got).map(|(a, b)| ((*a - *b) * kept).length_squared()).sum());
            (error - MASKING * contrast).max(0.0).powi(2)
        };
        (wanted.chunks(16).zip(got.chunks(16)).map(excess).sum::<f32>() / SAMPLED_BLOCKS as f32).sqrt()
    }
}
