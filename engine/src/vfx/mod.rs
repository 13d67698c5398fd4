//! Visual effects: decals, fog volumes, particles, sprites, trails and splines.

mod decal;
mod fog;
mod particle;
mod path;
mod requests;
mod trail;

pub use path::Knot;
pub use prelude::*;
pub use requests::Requesting;
pub use trail::{Template, TrailCommand};

pub(crate) mod prelude {
    pub use super::decal::Decal;
    pub use super::fog::FogVolume;
    pub use super::particle::{Burst, Emitter, Origin, Sprite};
    pub use super::path::{Look, Path, PathDisplay, PathFollower, PathStyle};
    pub use super::trail::{Section, Stroke, Trail};
}
