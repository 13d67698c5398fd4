//! Motion vectors, from the visibility buffer and what was kept of the frame before.

use scoria_vk::{BufferHandle, ImageHandle};

use super::cull::Culling;
use super::material_class::MaterialTiles;
use super::visibility::{GBuffer, Targets, Visible};
use crate::render::gpu_scene::{Region, ViewContext};
use crate::render::shaders::MotionVectors;

/// Those of the opaque surfaces, in pixels, to the right and down.
pub(crate) fn vectors(
    cx: &mut ViewContext<'_>,
    Visible { culling, targets, tiles, .. }: &Visible<'_>,
    GBuffer { depth, motion, .. }: &mut GBuffer,
) {
    if cx.gpu_scene.motion {
        of_layer(cx, culling, (targets, tiles), depth, motion);
    }
}

/// Those of any visibility buffer. Where `depth` is not its own, what lies there is taken to stand still.
pub(crate) fn of_layer(
    cx: &mut ViewContext<'_>,
    culling: &Culling<'_>,
    (targets, tiles): (&Targets, &MaterialTiles<'_>),
    depth: &ImageHandle,
    motion: &mut ImageHandle,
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
            rigid_motions: &gpu_scene.rigid_motions.as_ref().map_or(gpu_scene.transforms.cast(), BufferHandle::alias),
            rigid_motion_count: gpu_scene.rigid_motions.as_ref().map_or(0, |it| it.capacity() as u32),
            scrolled_stamps: gpu_scene.materials.scrolled_stamps,
            mesh_depth: &targets.depth,
            visibility: &targets.visibility,
            depth,
            motion,
        };
        class.run(&mut pass, shader);
    }
}
