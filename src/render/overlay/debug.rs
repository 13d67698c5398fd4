//! Pictures of what goes on inside the frame.

use scoria_vk::{Dispatch, ImageHandle};

use crate::render::common::DebugView;
use crate::render::geometry::{GBuffer, Targets, Visible, color_image};
use crate::render::gpu_scene::ViewContext;
use crate::render::lighting::{BinnedLights, Shadows};
use crate::render::shaders::{
    DebugHeat, DebugHiz, DebugMotion, DebugSurface, SHOW_CASCADES, SHOW_LEVELS, SHOW_NORMALS,
};

/// What the settings ask to see in place of the scene, if anything.
pub(crate) fn show(
    cx: &mut ViewContext<'_>,
    Visible { culling, targets: Targets { visibility, depth }, hiz, .. }: &Visible<'_>,
    GBuffer { normals, motion, .. }: &GBuffer,
    lights: &BinnedLights,
) -> Option<ImageHandle> {
    let ViewContext { ref mut graph, features, camera, settings, .. } = *cx;
    let shown = match settings.debug_view {
        DebugView::Off | DebugView::Probes => return None,
        DebugView::Lods => SHOW_LEVELS,
        DebugView::Cascades => SHOW_CASCADES,
        _ => SHOW_NORMALS,
    };
    let (mut result, size) = (color_image(graph, &camera.view), camera.view.size);
    let (color, threads) = (&mut result, Dispatch::Grid(size.into()));
    match settings.debug_view {
        DebugView::LightHeat => {
            graph.compute("light heat map", threads, DebugHeat { bins: lights.bins.get(), color, size })
        }
        DebugView::DepthPyramid(level) => {
            graph.compute("show HiZ", threads, DebugHiz { hiz, color, size, level: level.min(hiz.levels() - 1) });
        }
        DebugView::Motion => graph.compute("show motion", threads, DebugMotion { motion, color, size }),
        _ => {
            let shadows = features.get::<Shadows>();
            let (shadows, cascades) = (shadows.maps(camera), shadows.cascades(camera));
            let shader =
                DebugSurface { drawn: culling.drawn(), visibility, depth, normals, shadows, cascades, shown, color };
            graph.compute("show surfaces", threads, shader);
        }
    }
    Some(result)
}
