//! Depth of field, as scatter by gathering, after Jimenez, "Next Generation Post Processing in Call of Duty", 2014. It comes
//! before TAA, since the depths that it reads are jittered.

use glam::Vec3;
use scoria_engine::DepthOfField;
use scoria_vk::{Dispatch, Format, ImageDesc, ImageHandle};

use super::tiles::Tiles;
use crate::render::geometry::{GBuffer, color_image};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{DepthOfFieldComposite, DepthOfFieldGather, DepthOfFieldPrefilter, Lens};

/// A circle of confusion has a radius of at most one tile.
const TILE_ROWS: u32 = 24;
/// That of a full-frame camera, in metres.
const SENSOR_HEIGHT: f32 = 0.024;

/// Returns the picture as it is, if the camera has none or has no perspective.
pub(crate) fn apply(cx: &mut ViewContext<'_>, color: ImageHandle, GBuffer { depth, .. }: &GBuffer) -> ImageHandle {
    let (graph, view, color_in) = (&mut *cx.graph, cx.camera.view, &color);
    let is_usable = |it: &DepthOfField| it.focus_distance > 0.0 && it.f_stop > 0.0 && view.parallel == Vec3::ZERO;
    let Some(DepthOfField { focus_distance, f_stop, .. }) = cx.camera.effects.depth_of_field.filter(is_usable) else {
        return color;
    };
    let size = view.size.map(|it| it.div_ceil(2));
    let (side, aperture) =
        (size.y.div_ceil(TILE_ROWS).max(2), SENSOR_HEIGHT * view.focal_length / view.size.y as f32 / f_stop);
    let lens = Lens {
        view,
        depth,
        pixels_per_dioptre: (0.5 * aperture * view.focal_length).min(1e9),
        inverse_focus: focus_distance.recip().min(1e9),
        most_radius: 2.0 * side as f32,
    };
    let [mut halved, mut own, mut over] =
        [(); 3].map(|()| graph.image("depth of field", ImageDesc::new(Format::R16G16B16A16_SFLOAT, size)));
    let [mut cocs, mut coverage] =
        ["circles of confusion", "coverage"].map(|name| graph.image(name, ImageDesc::new(Format::R16G16_SFLOAT, size)));
    let shader = DepthOfFieldPrefilter { lens, color: color_in, halved: &mut halved, cocs: &mut cocs };
    graph.compute("depth of field: prefilter", Dispatch::Grid(size.into()), shader);
    let (tiles, cocs, mut result) = (Tiles::of(graph, &cocs, side), &cocs, color_image(graph, &view));
    let shader = DepthOfFieldGather {
        halved: &halved,
        cocs,
        tiles: tiles.get(),
        own: &mut own,
        over: &mut over,
        coverage: &mut coverage,
        size,
    };
    graph.compute("depth of field: gather", Dispatch::Grid(size.into()), shader);
    let shader = DepthOfFieldComposite {
        lens,
        color: color_in,
        cocs,
        own: &own,
        over: &over,
        coverage: &coverage,
        result: &mut result,
    };
    graph.compute("depth of field: composite", Dispatch::Grid(view.size.into()), shader);
    result
}
