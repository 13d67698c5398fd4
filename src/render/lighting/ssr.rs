//! SSR: screen-space reflections, after McGuire and Mara, 2014. See `shaders/lighting/ssr/trace.comp.glsl`.

use scoria_vk::{Dispatch, Graph, ImageHandle};

use crate::render::common::blur;
use crate::render::geometry::{GBuffer, Shaded, color_image};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{HAS_SSR, Reflections, Screen, SsrTrace};

/// The shaded colour, with reflections if the camera has SSR.
pub(crate) fn trace(cx: &mut ViewContext<'_>, gbuffer: &GBuffer, shaded: Shaded) -> ImageHandle {
    let gpu_scene = cx.gpu_scene;
    trace_with(cx, gbuffer, shaded, |graph, threads, reflections| {
        graph.compute("SSR", threads, gpu_scene.specialise(SsrTrace { reflections }));
    })
}

/// Likewise, by a pass of the caller's.
pub(crate) fn trace_with(
    cx: &mut ViewContext<'_>,
    GBuffer { depth, normals, .. }: &GBuffer,
    shaded: Shaded,
    pass: impl FnOnce(&mut Graph, Dispatch, Reflections<'_>),
) -> ImageHandle {
    if !cx.gpu_scene.uses(HAS_SSR) {
        return shaded.color;
    }
    let (graph, view, sampler_index) = (&mut *cx.graph, cx.camera.view, cx.sampler_index);
    let Shaded { color: under, mirrored, reflected } = &shaded;
    let (blurred, mut color) = (blur(graph, under, sampler_index), color_image(graph, &view));
    let screen = Screen { depth, normals, has_normals: 1, under, blurred: &blurred, sampler_index };
    pass(graph, Dispatch::Grid(view.size.into()), Reflections { view, screen, mirrored, reflected, color: &mut color });
    color
}
