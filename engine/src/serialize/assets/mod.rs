//! How a scene file lists its assets, and what was done to those.

mod place;
mod shelf;
mod stored;

pub(crate) use place::Place;
pub(crate) use shelf::Shelf;
pub(crate) use stored::{File, Stored, digest, load_assets, whole};
