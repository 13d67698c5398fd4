//! What the mip levels of a texture lose, measured on a sample of its texels, so that shaders can make up for it.
//!
//! A mask loses its coverage: Castaño, "Computing Alpha Mipmaps", 2010. A normal map loses the spread of its normals, which
//! is roughness: Toksvig, "Mipmapping Normal Maps", 2005.

use glam::{Vec2, Vec4};

use super::{Texture, level_size};
use crate::asset::Blob;

const SAMPLES: u32 = 1024;

/// The same points of each level, filtered bilinearly.
#[doc(hidden)]
pub struct MipSamples(pub(super) Blob<[u8; 4]>);

/// A point of the R3 sequence, which fills the unit cube evenly.
fn quasi_random(index: u32) -> [f32; 3] {
    [0xD1B5_4A33u32, 0xABC9_8389, 0x8CB9_2BA7].map(|step| (index + 1).wrapping_mul(step) as f32 / u32::MAX as f32)
}

impl MipSamples {
    /// Of the first image. Values are as stored, and clamped to 1.
    pub fn of(texture: &Texture) -> Self {
        if let Some(cooked) = texture.cooked.as_ref().filter(|it| !it.samples.is_empty()) {
            let samples = cooked.samples.to_vec();
            cooked.samples.release_all();
            return Self(samples.into());
        }
        let sample_level = |level: usize| {
            let ([width, height], mut texel) = (level_size(texture.size, level), texture.texel_reader(level));
            let mut sample = |[u, v, _]: [f32; 3]| {
                let at = Vec2::new(u * width as f32, v * height as f32) - 0.5;
                let ([x, y], past) = (at.floor().to_array().map(|it| it as isize), at - at.floor());
                let [a, b, c, d] = [(x, y), (x + 1, y), (x, y + 1), (x + 1, y + 1)]
                    .map(|(x, y)| texel(x.rem_euclid(width as isize) as usize, y.rem_euclid(height as isize) as usize));
                a.lerp(b, past.x).lerp(c.lerp(d, past.x), past.y).to_array().map(|it| (it * 255.0).round() as u8)
            };
            (0..SAMPLES).map(|index| sample(quasi_random(index))).collect::<Vec<[u8; 4]>>()
        };
        Self((0..texture.levels.len()).flat_map(sample_level).collect())
    }

    fn levels(&self) -> &[[[u8; 4]; SAMPLES as usize]] {
        self.0.as_chunks().0
    }

    /// For each level, an offset and a dither's width, with which as many of its alphas reach `cutoff` as at the first.
    /// The dither comes in as a level nears one flat value, which any threshold would keep or drop whole. Alphas of 0 and
    /// 1 are not to be changed.
    pub fn coverage(&self, cutoff: f32) -> impl Iterator<Item = Vec2> {
        let alphas = |level: usize| self.levels()[level].iter().map(|it| f32::from(it[3]) / 255.0);
        let variance = move |level: usize| {
            let mean = alphas(level).sum::<f32>() / SAMPLES as f32;
            alphas(level).map(|it| (it - mean).powi(2)).sum::<f32>().max(1e-6)
        };
        let (covered, full_variance) = (alphas(0).filter(|it| *it >= cutoff).count(), variance(0));
        (0..self.levels().len()).map(move |level| {
            let width = (1.0 - variance(level) / full_variance).max(0.0).powi(8);
            let is_partial = |it: &(f32, u32)| it.0 > 0.0 && it.0 < 1.0;
            let dithered = |(alpha, index): (f32, u32)| alpha + width * (quasi_random(index)[2] - 0.5);
            let mut partial: Vec<f32> = alphas(level).zip(0..).filter(is_partial).map(dithered).collect();
            if level == 0 || partial.is_empty() {
                return Vec2::ZERO;
            }
            partial.sort_unstable_by(|a, b| b.total_cmp(a));
            // Any threshold between two neighbours will do, so it is the nearest to the cutoff.
            let wanted = covered.saturating_sub(alphas(level).filter(|it| *it == 1.0).count()).min(partial.len());
            let above = wanted.checked_sub(1).map_or(f32::INFINITY, |it| partial[it] - 0.002);
            let below = partial.get(wanted).map_or(f32::NEG_INFINITY, |it| it + 0.002);
            Vec2::new(cutoff - cutoff.max(below).min(above), width)
        })
    }

    /// For each level of a normal map, the mean square of the tilt that it has lost; and 1 if its normals are shorter by
    /// about that, which then tells where.
    pub fn normal_variance(&self) -> impl Iterator<Item = Vec2> {
        let normal = |texel: &[u8; 4]| (Vec4::from(texel.map(f32::from)).truncate() - 128.0) / 127.0;
        let shortening = move |level: &[[u8; 4]]| level.iter().map(|it| 1.0 - normal(it).length_squared()).sum::<f32>();
        self.levels().iter().map(move |level| {
            let lost =
                level.iter().zip(&self.levels()[0]).map(|(a, b)| (normal(a) - normal(b)).truncate().length_squared());
            let lost = lost.sum::<f32>();
            let is_shorter = (0.5 * lost..3.0 * lost).contains(&shortening(level));
            Vec2::new(lost / SAMPLES as f32, is_shorter.into())
        })
    }
}
