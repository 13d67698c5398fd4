//! Ambient occlusion. See `shaders/occlusion/search.comp.glsl`.

use scoria_vk::{Format, Graph, ImageDesc, ImageHandle, Threads};

use super::shaders::{OcclusionDenoise, OcclusionSearch, View};
use super::visibility::color_image;

/// The share of indirect light that reaches each pixel.
pub(super) fn ambient(
    graph: &mut Graph,
    &view: &View,
    depth: &ImageHandle,
    normals: &ImageHandle,
    radius: f32,
) -> ImageHandle {
    let (mut sums, threads) = (color_image(graph, &view), Threads::Grid(view.size.into()));
    graph.compute("occlusion: search", threads, OcclusionSearch { view, depth, normals, sums: &mut sums, radius });
    let mut occlusion = graph.image("occlusion", ImageDesc::new(Format::R32_SFLOAT, view.size));
    graph.compute(
        "occlusion: denoise",
        threads,
        OcclusionDenoise { view, depth, normals, sums: &sums, occlusion: &mut occlusion },
    );
    occlusion
}
