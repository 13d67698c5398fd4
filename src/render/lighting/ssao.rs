//! SSAO, as GTAO: Jimenez and others, "Practical Real-Time Strategies for Accurate Indirect Occlusion", 2016.
//! See `shaders/lighting/ssao/search.comp.glsl`.

use scoria_vk::{Dispatch, Format, ImageDesc, ImageHandle};

use crate::render::geometry::GBuffer;
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{HAS_SSAO, SsaoDenoise, SsaoSearch};

/// The share of indirect light that reaches each pixel, if the camera has SSAO.
pub(crate) fn ambient(cx: &mut ViewContext<'_>, GBuffer { depth, normals, .. }: &GBuffer) -> Option<ImageHandle> {
    if !cx.gpu_scene.uses(HAS_SSAO) {
        return None;
    }
    let (graph, view, radius) = (&mut *cx.graph, cx.camera.view, cx.camera.effects.occlusion_radius);
    let (mut sums, threads) = (
        graph.image("occlusion sums", ImageDesc::new(Format::R16G16_SFLOAT, view.size)),
        Dispatch::Grid(view.size.into()),
    );
    graph.compute("SSAO: search", threads, SsaoSearch { view, depth, normals, sums: &mut sums, radius });
    let mut occlusion = graph.image("occlusion", ImageDesc::new(Format::R16_SFLOAT, view.size));
    graph.compute(
        "SSAO: denoise",
        threads,
        SsaoDenoise { view, depth, normals, sums: &sums, occlusion: &mut occlusion },
    );
    Some(occlusion)
}
