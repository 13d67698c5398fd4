//! Visual effects: decals, particles, sprites, trails and splines.

pub(crate) mod decal;
mod particle;
pub(crate) mod trail;
