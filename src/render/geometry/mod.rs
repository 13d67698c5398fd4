//! From instances to the visibility buffer: culling, HiZ, meshlets, rasterising, material classes and motion vectors.

mod cull;
pub(crate) mod hiz;
mod material_class;
pub(crate) mod meshlet;
pub(crate) mod motion;
mod soft_raster;
pub(crate) mod texture_feedback;
pub(crate) mod visibility;

pub(crate) use cull::{Culling, DrawList, Surfaces};
pub(crate) use material_class::MaterialTiles;
pub(crate) use visibility::{Draws, GBuffer, MediumHandles, Shaded, Targets, Visible, color_image, rasterise};
