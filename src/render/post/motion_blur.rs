//! Motion blur, after McGuire and others, "A Reconstruction Filter for Plausible Motion Blur", 2012.

use scoria_vk::{Dispatch, ImageHandle};

use super::tiles::Tiles;
use crate::render::geometry::{GBuffer, color_image};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::PostMotionBlur;

/// A surface spreads by at most one tile to either side.
const TILE_ROWS: u32 = 16;

/// Returns the picture as it is, if the camera has none or has just cut.
pub(crate) fn apply(
    cx: &mut ViewContext<'_>,
    color: ImageHandle,
    GBuffer { depth, motion, .. }: &GBuffer,
) -> ImageHandle {
    let ViewContext { ref mut graph, camera, .. } = *cx;
    if !camera.has_motion_blur() || camera.seconds.is_none() {
        return color;
    }
    let (drawn_size, shutter) = (camera.view.size, camera.effects.motion_blur.min(1.0));
    let tiles = Tiles::of(graph, motion, drawn_size.y.div_ceil(TILE_ROWS).max(2));
    let (mut result, size) = (color_image(graph, &camera.steady), camera.size.into());
    let shader = PostMotionBlur {
        color: &color,
        depth,
        motion,
        tiles: tiles.get(),
        result: &mut result,
        size,
        drawn_size,
        shutter,
    };
    graph.compute("motion blur", Dispatch::Grid(camera.size), shader);
    result
}
