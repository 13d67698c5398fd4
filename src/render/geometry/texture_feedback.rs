//! Finds which mip levels the visible pixels need, for streaming.

use glam::UVec2;
use scoria_vk::Dispatch;

use super::visibility::{Targets, Visible};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::VisibilityTextureFeedback;

/// One pixel of each square of this side is looked at in a frame, and all in turn.
const STEP: u32 = 4;

pub(crate) fn count(
    cx: &mut ViewContext<'_>,
    Visible { culling, targets: Targets { visibility, depth }, .. }: &Visible<'_>,
) {
    let feedback = &cx.gpu_scene.feedback;
    let Some(histogram) = &feedback.histogram else { return };
    // Seven and sixteen have no factor in common, and seven places on is far off.
    let (step, place) =
        if cx.settings.wait_for_streaming { (1, 0) } else { (STEP, feedback.frame.wrapping_mul(7) % (STEP * STEP)) };
    let (histogram, offset) = (&mut histogram.alias(), UVec2::new(place % STEP, place / STEP));
    let shader = VisibilityTextureFeedback { drawn: culling.drawn(), histogram, visibility, depth, step, offset };
    let threads = Dispatch::Grid(culling.view.size.map(|it| it.div_ceil(step)).into());
    cx.graph.compute("texture feedback", threads, cx.gpu_scene.specialise(shader));
}
