//! Visual effects: decals, particles, sprites, trails and splines.

pub(crate) mod decal;
pub(crate) mod particle;
pub(crate) mod trail;

pub(crate) use particle::Particles;
