//! The form of a colour texture for materials whose alpha counts. What is clear lends no colour to what is not: mip levels
//! are weighted by alpha, and clear texels take the colours around them, so that no filter makes a fringe.
//!
//! Other materials may keep anything in alpha, and get the texture as it is.

use glam::{Vec2, Vec4};
use ktx2::Format;

use super::{Encoding, Shape, Texture, encode_texel, level_size, mips};
use crate::asset::Handle;

/// The weight of a colour that was taken from the level below, against one that was there.
const FAINT: f32 = 1.0 / 64.0;

impl Texture {
    /// None if the texture itself serves, as it does unless it is 8-bit colour with some alpha. The first call makes it.
    #[doc(hidden)]
    pub fn cutout(&self) -> Option<&Handle<Texture>> {
        let make = || self.cooked.as_ref().map_or_else(|| self.make_cutout(), |it| it.cutout(self));
        self.cutout.get_or_init(|| self.needs_cutout().then(make).map(Handle::new)).as_ref()
    }

    /// Whether it is likely to need one: a hundredth of it is quite clear.
    pub(super) fn has_holes(&self) -> bool {
        let look = || {
            let texels = self.levels[0].as_chunks::<4>().0;
            self.format == Format::R8G8B8A8_SRGB && 100 * texels.iter().filter(|it| it[3] == 0).count() > texels.len()
        };
        self.cooked.as_ref().map_or_else(look, |it| it.has_holes)
    }

    pub(super) fn needs_cutout(&self) -> bool {
        let look = || {
            let texels = self.levels[0].as_chunks::<4>().0;
            (self.format, self.shape) == (Format::R8G8B8A8_SRGB, Shape::Flat)
                && texels.iter().any(|it| it[3] != texels[0][3])
                && texels.iter().any(|it| it[..3] != texels[0][..3])
        };
        self.cooked.as_ref().map_or_else(look, |it| it.needs_cutout)
    }

    pub(super) fn make_cutout(&self) -> Texture {
        let first = self.levels[0].as_chunks::<4>().0;
        // Push-pull, after Gortler and others, "The Lumigraph", 1996: from the smallest level up, each fills the next.
        let (mut sums, mut levels, mut below) =
            (mips::premultiplied(first, self.size), self.levels.clone().into_vecs(), Vec::new());
        for level in (0..=sums.len()).rev() {
            let ([width, height], mut own) = (level_size(self.size, level), sums.pop().unwrap_or_default());
            let around = |index: usize| {
                let place = Vec2::new((index % width) as f32, (index / width) as f32) + 0.5;
                bilinear(&below, level_size(self.size, level + 1), place / Vec2::new(width as f32, height as f32))
            };
            own.iter_mut().enumerate().filter(|it| it.1.w == 0.0).for_each(|(index, it)| *it = around(index) * FAINT);
            let texels = levels.get_mut(level).into_iter().flat_map(|it| it.as_chunks_mut::<4>().0);
            for (index, texel) in texels.enumerate().filter(|it| it.1[3] < if level == 0 { 1 } else { 255 }) {
                let sum = own.get(index).copied().unwrap_or_else(|| around(index));
                texel[..3].copy_from_slice(&encode_texel(sum / sum.w, Encoding::Srgb)[..3]);
            }
            below = own;
        }
        Self::of_levels(self.size, Shape::Flat, Encoding::Srgb, levels)
    }
}

fn bilinear(texels: &[Vec4], [width, height]: [usize; 2], uv: Vec2) -> Vec4 {
    let at = (uv * Vec2::new(width as f32, height as f32) - 0.5).max(Vec2::ZERO);
    let (x, y) = (at.x as usize, at.y as usize);
    let row = |y: usize| texels[y * width + x].lerp(texels[y * width + (x + 1).min(width - 1)], at.x - x as f32);
    row(y).lerp(row((y + 1).min(height - 1)), at.y - y as f32)
}
