//! Decals, particles, splines, text and trails.

mod decals;
mod particles;
mod paths;
#[cfg(feature = "text")]
mod text;
mod trails;
