//! How a scene file lists its assets.

mod place;
mod shelf;
mod stored;

pub(crate) use place::Place;
pub(crate) use shelf::Shelf;
pub(crate) use stored::{File, Stored, load_assets};
