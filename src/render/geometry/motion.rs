//! Motion vectors, from the visibility buffer and what was kept of the frame before.

use super::visibility::{GBuffer, Visible};
use crate::render::gpu_scene::{Region, ViewContext};
use crate::render::shaders::MotionVectors;

/// In pixels, to the right and down.
pub(crate) fn vectors(
    cx: &mut ViewContext<'_>,
    Visible { culling, targets, tiles, .. }: &Visible<'_>,
    gbuffer: &mut GBuffer,
) {
    let gpu_scene = cx.gpu_scene;
    let mut pass = cx.graph.compute_pass("motion vectors");
    for class in tiles.dispatches::<MotionVectors>() {
        let shader = MotionVectors {
            tiles: class.tiles,
            drawn: culling.drawn(),
            deformations: &gpu_scene.deformations.records,
            previous_transforms: &gpu_scene.previous_transforms,
            earlier_view: cx.camera.earlier,
            frame: gpu_scene.deformations.frame,
            first_still: gpu_scene.first(Region::Chunks),
            scrolled_stamps: gpu_scene.materials.scrolled_stamps,
            mesh_depth: &gbuffer.mesh_depth,
            visibility: &targets.visibility,
            depth: &targets.depth,
            motion: &mut gbuffer.motion,
        };
        class.run(&mut pass, shader);
    }
}
