//! Culling, levels of detail, cameras and uploads.

mod cameras;
mod counts;
mod culling;
mod layers;
mod lod;
mod meshlets;
mod soft_raster;
mod streaming;
mod uploads;
mod viewports;
