//! Pictures of what goes on inside the frame.

use scoria_vk::{Graph, ImageHandle, Threads};

use super::cull::Culling;
use super::light::BinnedLights;
use super::shaders::{DebugHeat, DebugMotion, DebugPyramid, DebugSurface, ShadowMaps, View};
use super::visibility::{Targets, color_image};

pub(super) fn light_heat(graph: &mut Graph, view: &View, lights: &BinnedLights) -> ImageHandle {
    let (mut color, size) = (color_image(graph, view), view.size);
    graph.compute(
        "light heat map",
        Threads::Grid(size.into()),
        DebugHeat { bins: lights.bins.get(), color: &mut color, size },
    );
    color
}

pub(super) fn depth_pyramid(graph: &mut Graph, view: &View, pyramid: &ImageHandle, level: u32) -> ImageHandle {
    let (mut color, size, level) = (color_image(graph, view), view.size, level.min(pyramid.levels() - 1));
    graph.compute(
        "show depth pyramid",
        Threads::Grid(size.into()),
        DebugPyramid { pyramid, color: &mut color, size, level },
    );
    color
}

pub(super) fn motion(graph: &mut Graph, view: &View, motion: &ImageHandle) -> ImageHandle {
    let (mut color, size) = (color_image(graph, view), view.size);
    graph.compute("show motion", Threads::Grid(size.into()), DebugMotion { motion, color: &mut color, size });
    color
}

/// `shown` is one of the shader's constants. With the shadow maps comes the first of a sun's.
pub(super) fn surface(
    graph: &mut Graph,
    culling: &Culling<'_>,
    (Targets { visibility, depth }, normals): (&Targets, &ImageHandle),
    (shadows, cascades): (ShadowMaps<'_>, u32),
    shown: u32,
) -> ImageHandle {
    let mut color = color_image(graph, &culling.view);
    let shader = DebugSurface {
        drawn: culling.drawn(),
        visibility,
        depth,
        normals,
        shadows,
        cascades,
        shown,
        color: &mut color,
    };
    graph.compute("show surfaces", Threads::Grid(culling.view.size.into()), shader);
    color
}
