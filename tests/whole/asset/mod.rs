//! Reading files.

mod cooking;
#[cfg(feature = "fbx")]
mod fbx;
mod files;
mod float_images;
mod gltf_corners;
mod image_formats;
mod lifetime;
mod loading;
mod mutation;
pub(crate) mod packed;
mod root;
mod textures;
