//! The host's part of those bakes that work on a whole scene.

mod cache;
mod impostor;
mod lightmap;
mod texels;

pub use impostor::bake_impostor;
pub use lightmap::apply_lightmaps;
