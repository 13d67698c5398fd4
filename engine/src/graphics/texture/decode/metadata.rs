//! What a KTX2 file says about its texels beyond their format: orientation, swizzle and premultiplied alpha.

use glam::Vec4;
use ktx2::{Format, Reader};

use crate::graphics::texture::{Shape, level_size};

/// Indices into red, green, blue, alpha, zero and one.
const UNSWIZZLED: [usize; 4] = [0, 1, 2, 3];

pub(crate) struct Metadata {
    /// Along each axis, whether it is stored against the engine's right, down and in.
    reversed: [bool; 3],
    swizzle: [usize; 4],
    premultiplied: bool,
}

impl Metadata {
    pub(super) const NONE: Self = Self { reversed: [false; 3], swizzle: UNSWIZZLED, premultiplied: false };

    pub(crate) fn read(reader: &Reader<&[u8]>) -> Result<Self, String> {
        let value = |key: &str| reader.key_value_data().find(|it| it.0 == key)?.1.split(|&it| it == 0).next();
        // KTX 1 spelled it `S=r,T=u`, and some converters keep that.
        let orientation = value("KTXorientation").unwrap_or_default();
        let reversed = b"luo".map(|letter| orientation.contains(&letter));

        let letters = value("KTXswizzle").unwrap_or(b"rgba");
        let sources: Option<Vec<usize>> = letters.iter().map(|it| b"rgba01".iter().position(|own| own == it)).collect();
        let swizzle: [usize; 4] = sources.and_then(|it| it.try_into().ok()).ok_or_else(|| {
            format!("its KTXswizzle {:?} is not four of r, g, b, a, 0 and 1", String::from_utf8_lossy(letters))
        })?;
        // A swizzle that only spells out what a format lacks is no reason to decompress it.
        let channels = reader.header().format.map_or(4, channels_in_blocks);
        let is_idle = |(own, source): (usize, &usize)| *source == own || (own >= channels && *source == 4 + own / 3);
        let swizzle = if swizzle.iter().enumerate().all(is_idle) { UNSWIZZLED } else { swizzle };
        let premultiplied = reader.is_alpha_premultiplied() == Some(true) && (channels == 4 || swizzle != UNSWIZZLED);
        Ok(Self { reversed, swizzle, premultiplied })
    }

    /// Whether compressed blocks cannot be used as they are.
    pub(super) fn needs_texels(&self) -> bool {
        self.reversed.contains(&true) || self.changes_colors()
    }

    pub(super) fn changes_colors(&self) -> bool {
        self.swizzle != UNSWIZZLED || self.premultiplied
    }

    /// Takes and gives linear light.
    pub(crate) fn color(&self, stored: Vec4) -> Vec4 {
        let sources = [stored.x, stored.y, stored.z, stored.w, 0.0, 1.0];
        match Vec4::from(self.swizzle.map(|it| sources[it])) {
            it if self.premultiplied && it.w > 0.0 => (it.truncate() / it.w).extend(it.w),
            it => it,
        }
    }

    /// Turns the uncompressed images of one level upright.
    pub(super) fn orient(&self, images: &mut [u8], size: [u32; 2], shape: Shape, level: usize) {
        let ([width, height], count) = (level_size(size, level), shape.images(level) as usize);
        let texel = images.len() / (width * height * count);
        let (row, image) = (texel * width, texel * width * height);
        let [x, y, z] = self.reversed;
        let axes = [(x, texel, row), (y, row, image), (z && matches!(shape, Shape::Volume(_)), image, images.len())];
        for (_, element, run) in axes.into_iter().filter(|it| it.0) {
            // Reversing a run reverses the bytes of each of its elements too.
            images.chunks_mut(run).for_each(<[u8]>::reverse);
            images.chunks_mut(element).for_each(<[u8]>::reverse);
        }
    }
}

/// Four, for any format that is not one of blocks with fewer.
fn channels_in_blocks(format: Format) -> usize {
    match format {
        Format::BC4_UNORM_BLOCK | Format::EAC_R11_UNORM_BLOCK => 1,
        Format::BC5_UNORM_BLOCK | Format::EAC_R11G11_UNORM_BLOCK => 2,
        Format::BC1_RGB_UNORM_BLOCK
        | Format::BC1_RGB_SRGB_BLOCK
        | Format::BC6H_UFLOAT_BLOCK
        | Format::BC6H_SFLOAT_BLOCK
        | Format::ETC2_R8G8B8_UNORM_BLOCK
        | Format::ETC2_R8G8B8_SRGB_BLOCK => 3,
        _ => 4,
    }
}
