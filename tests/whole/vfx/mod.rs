//! Decals, particles, splines and trails.

mod decals;
mod particles;
mod paths;
mod trails;
