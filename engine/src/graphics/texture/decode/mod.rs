//! Decoders of image files and of texel formats.

#[cfg(feature = "basis")]
mod basis;
pub(crate) mod blocks;
pub(crate) mod cube_lut;
pub(crate) mod dds;
pub(crate) mod ies;
pub(crate) mod ktx;
mod metadata;
mod openexr;
mod pixels;
mod plain;
mod primaries;
mod radiance;

pub(crate) use ktx::MAX_IMAGES;
pub(crate) use pixels::{Decoder, Pixels, Purpose};
