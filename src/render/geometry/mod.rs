//! From instances to the visibility buffer: culling, HiZ, rasterising and motion vectors.

mod cull;
pub(crate) mod hiz;
pub(crate) mod motion;
mod soft_raster;
pub(crate) mod visibility;

pub(crate) use cull::{Culling, DrawList};
pub(crate) use visibility::{GBuffer, Shaded, Targets, Visible, color_image, rasterise};
