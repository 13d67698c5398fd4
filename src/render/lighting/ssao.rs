//! SSAO, as GTAO: Jimenez and others, "Practical Real-Time Strategies for Accurate Indirect Occlusion", 2016.
//! See `shaders/lighting/ssao/search.comp.glsl`.

use scoria_vk::{Dispatch, Format, ImageDesc, ImageHandle};

use crate::render::geometry::GBuffer;
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{HAS_SSAO, SsaoDenoise, SsaoSearch};

/// In a picture with so many rows, the search is made at half size: occlusion is then too soft for the eye to tell.
const HALVED_FROM: u32 = 720;

/// The share of indirect light that reaches each pixel, if the camera has SSAO.
pub(crate) fn ambient(cx: &mut ViewContext<'_>, GBuffer { depth, normals, .. }: &GBuffer) -> Option<ImageHandle> {
    if !cx.gpu_scene.uses(HAS_SSAO) {
        return None;
    }
    let (graph, view, radius) = (&mut *cx.graph, cx.camera.view, cx.camera.effects.occlusion_radius);
    let shift = u32::from(view.size.y >= HALVED_FROM);
    let sites = view.size.map(|it| it.div_ceil(1 << shift));
    let mut sums = graph.image("occlusion sums", ImageDesc::new(Format::R16G16_SFLOAT, sites));
    let shader = SsaoSearch { view, depth, normals, sums: &mut sums, radius, shift };
    graph.compute("SSAO: search", Dispatch::Grid(sites.into()), shader);
    let mut occlusion = graph.image("occlusion", ImageDesc::new(Format::R16_SFLOAT, view.size));
    let shader = SsaoDenoise { view, depth, normals, sums: &sums, occlusion: &mut occlusion, shift };
    graph.compute("SSAO: denoise", Dispatch::Grid(view.size.into()), shader);
    Some(occlusion)
}
