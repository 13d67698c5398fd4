//! Glass. The nearest two layers at each pixel have visibility buffers of their own, and refract the picture so far. Any
//! that lie further are the tail, which only tints and reflects.

use scoria_vk::{BlendDepthState, BufferHandle, Format, Graph, ImageDesc, ImageHandle, Load, Variant};

use super::Surroundings;
use crate::error::Result;
use crate::render::common::{SparseKeys, blur};
use crate::render::geometry::{Culling, DrawList, MaterialTiles, Surfaces, Targets, color_image, motion};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{
    HAS_MSAA, IS_PEELING, MASKED, ROLE_GLASS, TransmissionShade, TransmissionTailLight, TransmissionTailTint,
    VisibilitySpecial,
};

pub(super) struct Glass<'a> {
    culling: &'a Culling<'a>,
    list: DrawList,
    /// The nearest first.
    pub(super) layers: [Layer<'a>; 2],
}

pub(super) struct Layer<'a> {
    pub(super) targets: Targets,
    tiles: MaterialTiles<'a>,
}

impl<'a> Glass<'a> {
    pub(super) fn new(
        graph: &mut Graph,
        culling: &'a Culling<'a>,
        keys: SparseKeys,
        counters: &mut BufferHandle<u32>,
    ) -> Result<Self> {
        let list = culling.by_state(graph, keys, Surfaces::Glass, counters)?;
        let near = peel(graph, culling, &list, None);
        let far = peel(graph, culling, &list, Some(&near.targets.depth));
        Ok(Self { culling, list, layers: [near, far] })
    }

    /// The depths of the nearest layer, and its motion vectors.
    pub(super) fn motion(&self, cx: &mut ViewContext<'_>) -> [ImageHandle; 2] {
        let Layer { targets, tiles } = &self.layers[0];
        let mut vectors = cx.graph.image("glass motion", ImageDesc::new(Format::R16G16_SFLOAT, self.culling.view.size));
        motion::of_layer(cx, self.culling, (targets, tiles), &targets.depth, &mut vectors);
        [targets.depth.level(0), vectors]
    }

    pub(super) fn draw_tail(&self, graph: &mut Graph, around: &Surroundings<'_>, color: &mut ImageHandle) {
        let (Self { culling, list, layers: [_, far] }, Surroundings { lighting, medium, flags, .. }) = (self, *around);
        let depth = &mut around.opaque_depth.level(0);
        let mut pass = graph.raster("transmission tail", Some((color, Load::Keep)), Some((depth, Load::Keep)));
        let (gpu_scene, drawn, sorted, peeled) = (culling.gpu_scene, culling.drawn(), &list.sorted, &far.targets.depth);
        for class in gpu_scene.variants::<TransmissionTailTint>(ROLE_GLASS) {
            pass.mode(BlendDepthState::Multiply)
                .shader((TransmissionTailTint { drawn, sorted, peeled }, class.variant));
            list.of_class(gpu_scene, class.draw_class).for_each(|it| pass.indirect(it));
        }
        for mut class in gpu_scene.variants::<TransmissionTailLight>(ROLE_GLASS) {
            class.variant.constant &= flags;
            let shader = TransmissionTailLight { drawn, sorted, lighting, medium, peeled };
            pass.mode(BlendDepthState::Add).shader((shader, class.variant));
            list.of_class(gpu_scene, class.draw_class).for_each(|it| pass.indirect(it));
        }
    }

    /// Returns `color` with one of the layers laid over it.
    pub(super) fn shade(
        &self,
        graph: &mut Graph,
        around: &Surroundings<'_>,
        layer: usize,
        color: &ImageHandle,
    ) -> ImageHandle {
        let (Layer { targets, tiles }, &Surroundings { lighting, medium, opaque_depth, sampler_index, flags }) =
            (&self.layers[layer], around);
        let (blurred, mut result) = (blur(graph, color, sampler_index), color_image(graph, &self.culling.view));
        let mut pass = graph.compute_pass("shade transmission");
        for mut class in tiles.dispatches::<TransmissionShade>() {
            let shader = TransmissionShade {
                tiles: class.tiles,
                drawn: self.culling.drawn(),
                lighting,
                medium,
                visibility: &targets.visibility,
                depth: &targets.depth,
                opaque_depth,
                under: color,
                blurred: &blurred,
                color: &mut result,
                sampler_index,
            };
            class.variant.constant &= flags;
            class.run(&mut pass, shader);
        }
        result
    }
}

/// The nearest glass behind the layer `before`. One program draws every layer, so that their depths agree.
fn peel<'a>(graph: &mut Graph, culling: &Culling<'a>, list: &DrawList, before: Option<&ImageHandle>) -> Layer<'a> {
    let (gpu_scene, mut targets) = (culling.gpu_scene, Targets::new(graph, &culling.view, false));
    let (color, depth) = (Some((&mut targets.visibility, Load::Clear)), Some((&mut targets.depth, Load::Clear)));
    let mut pass = graph.raster("draw transmission", color, depth);
    let peeled = before.unwrap_or(&ImageHandle::NONE);
    let shader = VisibilitySpecial { drawn: culling.drawn(), sorted: &list.sorted, tested: MASKED, peeled };
    let users = Surfaces::Glass.users_variants(gpu_scene).into_iter().map(|it| (it.draw_class, it.variant));
    for (draw_class, mut variant) in [(0, Variant { constant: gpu_scene.flags, code: None })].into_iter().chain(users) {
        variant.constant = variant.constant & !HAS_MSAA | before.map_or(0, |_| IS_PEELING);
        pass.shader((shader, variant));
        list.of_class(gpu_scene, draw_class).for_each(|it| pass.indirect(it));
    }
    drop(pass);
    Layer { tiles: MaterialTiles::classify::<TransmissionShade>(graph, gpu_scene, &targets.visibility), targets }
}
