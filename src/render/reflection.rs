//! Screen-space reflections. See `shaders/reflection/trace.comp.glsl`.

use scoria_vk::{Graph, ImageHandle, Threads};

use super::cull::Culling;
use super::post::blur;
use super::shaders::{ReflectionTrace, Screen};
use super::visibility::{Shaded, color_image};

pub(super) fn trace(
    graph: &mut Graph,
    culling: &Culling<'_>,
    [depth, normals]: [&ImageHandle; 2],
    shaded: &Shaded,
    filtering: u32,
) -> ImageHandle {
    let (view, Shaded { color: under, mirrored, reflected }) = (culling.view, shaded);
    let (blurred, mut color) = (blur(graph, under, filtering), color_image(graph, &view));
    let screen = Screen { depth, normals, has_normals: 1, under, blurred: &blurred, filtering };
    let shader = ReflectionTrace { view, screen, mirrored, reflected, color: &mut color };
    graph.compute("reflections", Threads::Grid(view.size.into()), culling.scene.specialise(shader));
    color
}
