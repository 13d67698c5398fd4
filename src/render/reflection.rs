//! Screen-space reflections. See `shaders/reflection/trace.comp.glsl`.

use scoria_vk::{Graph, ImageHandle, Threads};

use super::cull::Culling;
use super::post::blur;
use super::shaders::{ReflectionTrace, Surroundings};
use super::visibility::{Buffers, Shaded, color_image};

pub(super) fn trace(
    graph: &mut Graph,
    culling: &Culling<'_>,
    buffers: &Buffers,
    shaded: &Shaded,
    surroundings: Surroundings,
) -> ImageHandle {
    let (view, Buffers { depth, normals, .. }, Shaded { color: under, mirrored }) = (culling.view, buffers, shaded);
    let (blurred, mut color) = (blur(graph, under, surroundings.filtering), color_image(graph, &view));
    let shader =
        ReflectionTrace { view, surroundings, depth, normals, mirrored, under, blurred: &blurred, color: &mut color };
    graph.compute("reflections", Threads::Grid(view.size.into()), culling.scene.specialise(shader));
    color
}
