//! SSR: screen-space reflections, after McGuire and Mara, 2014. See `shaders/lighting/ssr/trace.comp.glsl`.

use scoria_vk::{Dispatch, ImageHandle};

use crate::render::common::blur;
use crate::render::geometry::{GBuffer, Shaded, color_image};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{HAS_SSR, Screen, SsrTrace};

/// The shaded colour, with reflections if the camera has SSR.
pub(crate) fn trace(cx: &mut ViewContext<'_>, GBuffer { depth, normals, .. }: &GBuffer, shaded: Shaded) -> ImageHandle {
    if !cx.gpu_scene.uses(HAS_SSR) {
        return shaded.color;
    }
    let (graph, view, sampler_index) = (&mut *cx.graph, cx.camera.view, cx.sampler_index);
    let Shaded { color: under, mirrored, reflected } = &shaded;
    let (blurred, mut color) = (blur(graph, under, sampler_index), color_image(graph, &view));
    let screen = Screen { depth, normals, has_normals: 1, under, blurred: &blurred, sampler_index };
    let shader = SsrTrace { view, screen, mirrored, reflected, color: &mut color };
    graph.compute("SSR", Dispatch::Grid(view.size.into()), cx.gpu_scene.specialise(shader));
    color
}
