//! The visibility buffer, after Burns and Hunt, 2013: rasterise only which triangle is nearest, then shade each
//! pixel once in compute.

use scoria_engine::{Background, Environment};
use scoria_vk::{Faces, Format, Graph, ImageDesc, ImageHandle, Indirect, Load, Threads};

use super::cull::DrawList;
use super::light::BinnedLights;
use super::scene::SceneHandles;
use super::shaders::{
    Lighting, STATE_BOTH_SIDES, STATE_FRONTS, STATE_MIRRORED, View, VisibilityRaster, VisibilityShade,
};

pub(super) struct Targets {
    visibility: ImageHandle,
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
    scene: &SceneHandles,
    view: &View,
    list: &DrawList,
    targets: &mut Targets,
    load: Load,
) {
    let mut pass = graph.raster(name, Some((&mut targets.visibility, load)), Some((&mut targets.depth, load)));
    pass.shader(VisibilityRaster {
        sorted: &list.sorted,
        placements: &scene.placements,
        geometry: &scene.geometry,
        clip_from_relative: view.clip_from_relative,
        eye: view.eye,
    });
    let states =
        [(STATE_FRONTS, Faces::CounterClockwise), (STATE_MIRRORED, Faces::Clockwise), (STATE_BOTH_SIDES, Faces::Both)];
    for (state, faces) in states {
        let range = state * scene.mesh_slots..(state + 1) * scene.mesh_slots;
        let (commands, counts) = (&list.commands, &list.counts);
        pass.indirect(Indirect { indices: &scene.geometry, commands, range, counts, count_index: state, faces });
    }
}

pub(super) fn shade(
    graph: &mut Graph,
    scene: &SceneHandles,
    view: &View,
    targets: &Targets,
    lights: &BinnedLights,
    environment: &Environment,
) -> ImageHandle {
    let mut color = color_image(graph, view);
    let shader = VisibilityShade {
        scene: scene.tables(),
        lighting: Lighting {
            bins: lights.bins(),
            lights: &lights.visible,
            ambient: environment.ambient,
            exposure: view.exposure,
        },
        view: *view,
        visibility: &targets.visibility,
        depth: &targets.depth,
        color: &mut color,
        background: match environment.background {
            Background::Color(color) => color.extend(1.0).into(),
            _ => [0.0; 4],
        },
    };
    graph.compute("shade", Threads::Grid(view.size.into()), shader);
    color
}
