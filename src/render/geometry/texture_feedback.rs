//! Finds which mip levels the visible pixels need, for streaming.

use scoria_vk::Dispatch;

use super::visibility::{Targets, Visible};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::VisibilityTextureFeedback;

pub(crate) fn count(
    cx: &mut ViewContext<'_>,
    Visible { culling, targets: Targets { visibility, depth }, .. }: &Visible<'_>,
) {
    let feedback = &cx.gpu_scene.feedback;
    let Some(histogram) = &feedback.histogram else { return };
    let (histogram, step, frame) = (&mut histogram.alias(), feedback.step, feedback.frame);
    let shader = VisibilityTextureFeedback { drawn: culling.drawn(), histogram, visibility, depth, step, frame };
    let threads = Dispatch::Grid(culling.view.size.map(|it| it.div_ceil(step)).into());
    cx.graph.compute("texture feedback", threads, cx.gpu_scene.specialise(shader));
}
