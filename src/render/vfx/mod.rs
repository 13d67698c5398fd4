//! Visual effects: decals, particles, sprites, text, trails and splines.

pub(crate) mod decal;
mod particle;
#[cfg(feature = "text")]
pub(crate) mod text;
pub(crate) mod trail;
