//! Anti-aliasing and post-processing.

mod anti_aliasing;
mod camera;
#[cfg(feature = "shaders")]
mod custom_passes;
mod effects;
mod quality;
