//! Terrain, water, foliage and impostors.

pub(crate) mod impostor;
pub(crate) mod scatter;
pub(crate) mod terrain;
pub(crate) mod water;

pub(crate) use scatter::{Scatters, Sowing};
pub(crate) use terrain::Terrains;
