//! The visibility buffer, after Burns and Hunt, 2013: rasterise only which triangle is nearest, then shade each
//! pixel once in compute.

use scoria_vk::{Faces, Format, Graph, ImageDesc, ImageHandle, Load, Threads, Variant};

use super::cull::{Culling, DrawList};
use super::shaders::{
    Backdrop, DEFORMED, Lighting, STATE_BOTH_SIDES, STATE_FRONTS, STATE_MIRRORED, STATE_SPECIAL, View,
    VisibilityRaster, VisibilityShade, VisibilitySpecial,
};

pub(super) struct Targets {
    pub(super) visibility: ImageHandle,
    pub(super) depth: ImageHandle,
}

impl Targets {
    pub(super) fn new(graph: &mut Graph, view: &View) -> Self {
        Self {
            visibility: graph.image("visibility", ImageDesc::new(Format::R32G32_UINT, view.size)),
            depth: graph.image("depth", ImageDesc::new(Format::D32_SFLOAT, view.size)),
        }
    }
}

/// An image for exposed radiance.
pub(super) fn color_image(graph: &mut Graph, view: &View) -> ImageHandle {
    graph.image("color", ImageDesc::new(Format::R16G16B16A16_SFLOAT, view.size))
}

pub(super) fn rasterise(
    graph: &mut Graph,
    name: &'static str,
    culling: &Culling<'_>,
    list: &DrawList,
    targets: &mut Targets,
    load: Load,
) {
    let (Culling { scene, view, .. }, DrawList { sorted, counts, .. }) = (culling, list);
    let mut pass = graph.raster(name, Some((&mut targets.visibility, load)), Some((&mut targets.depth, load)));
    let shader = VisibilityRaster {
        sorted,
        placements: &scene.placements,
        details: &culling.details,
        geometry: scene.geometry(),
        clip_from_relative: view.clip_from_relative,
        eye: view.eye,
    };
    pass.shader((shader, Variant { constant: scene.features & DEFORMED, code: None }));
    for first in (0..counts.capacity() as u32).step_by(STATE_SPECIAL as usize) {
        if first == STATE_SPECIAL {
            pass.shader(scene.specialise(VisibilitySpecial { drawn: culling.drawn(), sorted }));
        }
        for (state, faces) in [
            (STATE_FRONTS, Faces::CounterClockwise),
            (STATE_MIRRORED, Faces::Clockwise),
            (STATE_BOTH_SIDES, Faces::Both),
        ] {
            pass.indirect(list.state(scene, first + state, faces));
        }
    }
}

pub(super) fn shade(
    graph: &mut Graph,
    culling: &Culling<'_>,
    targets: &Targets,
    lighting: Lighting<'_>,
    backdrop: Backdrop,
) -> ImageHandle {
    let (mut color, Targets { visibility, depth }) = (color_image(graph, &culling.view), targets);
    let shader = VisibilityShade { drawn: culling.drawn(), lighting, visibility, depth, color: &mut color, backdrop };
    graph.compute("shade", Threads::Grid(culling.view.size.into()), culling.scene.specialise(shader));
    color
}
