//! The renderer's features that have tables in the GPU scene.

use std::sync::Arc;

use scoria_engine::SceneReader;
use scoria_vk::Device;

use crate::error::Result;
use crate::render::gpu_scene::{RenderFeature, RenderFeatures};
use crate::render::outdoors::Waters;
use crate::render::vfx::{Decals, Particles, Strokes};

pub(crate) fn all(device: &Arc<Device>, reader: &mut SceneReader) -> Result<RenderFeatures> {
    Ok(RenderFeatures::new([
        Box::new(Strokes::new(device, reader)?),
        Box::new(Particles::new(device, reader)?),
        Box::new(Decals::new(device, reader)?),
        Box::new(Waters::new(device, reader)?),
    ]))
}
