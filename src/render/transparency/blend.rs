//! Alpha blending, with OIT for the nearest layers of each pixel. See `shaders/transparency/blend/layers.glsl`.

use scoria_vk::{BlendDepthState, BufferHandle, Format, Graph, ImageDesc, ImageHandle, Load, Raster};

use super::Surroundings;
use super::order::BlendList;
use crate::render::common::copy;
use crate::render::geometry::Culling;
use crate::render::shaders::{
    BLEND_ALL, BLEND_LAYERS, BLENDING_ROLES, BlendDepths, BlendForward, BlendPart, BlendResolve, FADE_ENTRIES,
    HAS_FADES, HAS_LAYERS, HAS_QUADS, IS_FINDING_FADES, IS_RESOLVED,
};

const LAYERS: usize = BLEND_LAYERS as usize;

/// All that is blended in one view.
pub(super) struct Blending<'a> {
    culling: &'a Culling<'a>,
    list: BlendList,
    around: &'a Surroundings<'a>,
    /// For soft particles, as the depth itself is a target meanwhile.
    depth_copy: ImageHandle,
    /// The nearest surfaces of what fades, or a stand-in.
    fades: BufferHandle<u32>,
}

/// One of the `BLEND_` constants, and the depths of the layers of glass.
type Part<'a> = (u32, [&'a ImageHandle; 2]);

/// The k-buffer, or stand-ins for it.
struct KBuffer {
    keys: BufferHandle<u32>,
    colors: [ImageHandle; LAYERS],
}

impl<'a> Blending<'a> {
    pub(super) fn new(
        graph: &mut Graph,
        culling: &'a Culling<'a>,
        list: BlendList,
        around: &'a Surroundings<'a>,
    ) -> Self {
        let (Culling { gpu_scene, view, .. }, mut depth_copy) = (culling, ImageHandle::NONE);
        if gpu_scene.uses(HAS_QUADS) {
            depth_copy = graph.image("opaque depth", ImageDesc::new(Format::R32_SFLOAT, view.size));
            copy(graph, around.opaque_depth, &mut depth_copy);
        }
        let has_fades = gpu_scene.uses(HAS_FADES) && gpu_scene.most_blended > 0;
        let len = if has_fades { view.size.element_product() as usize * FADE_ENTRIES as usize } else { 1 };
        let this = Self { culling, list, around, depth_copy, fades: cleared(graph, "nearest fades", len) };
        if has_fades {
            let (part, keys) = ((BLEND_ALL, [&ImageHandle::NONE; 2]), &mut cleared(graph, "no blend keys", 1));
            this.find_depths(graph, "blend: find fades", part, keys, IS_FINDING_FADES);
        }
        this
    }

    /// Lays one part of it over `color`.
    pub(super) fn draw(&self, graph: &mut Graph, part: Part<'_>, color: &mut ImageHandle) {
        let (Culling { gpu_scene, view, .. }, depth) = (self.culling, &mut self.around.opaque_depth.level(0));
        let has_layers = gpu_scene.most_blended > 0;
        let mut layers = match has_layers {
            true => self.find_layers(graph, part),
            false => KBuffer { keys: cleared(graph, "no blend keys", 1), colors: [ImageHandle::NONE; LAYERS] },
        };
        let mut pass = graph.raster("blend", Some((&mut *color, Load::Keep)), Some((&mut *depth, Load::Keep)));
        self.shade(pass.mode(BlendDepthState::Over), part, &mut layers, if has_layers { HAS_LAYERS } else { 0 });
        drop(pass);
        if has_layers {
            let mut pass = graph.raster("blend: resolve", Some((color, Load::Keep)), Some((depth, Load::Keep)));
            let shader = BlendResolve { keys: &layers.keys, colors: layers.colors.each_ref(), view: *view };
            pass.mode(BlendDepthState::Over).shader(shader).fullscreen();
            if gpu_scene.uses(HAS_QUADS) {
                self.shade(&mut pass, part, &mut layers, HAS_LAYERS | IS_RESOLVED);
            }
        }
    }

    fn find_layers(&self, graph: &mut Graph, part: Part<'_>) -> KBuffer {
        let size = self.culling.view.size;
        let mut keys = cleared(graph, "blend layer keys", size.element_product() as usize * (LAYERS + 1));
        self.find_depths(graph, "blend: find layers", part, &mut keys, 0);
        let desc = ImageDesc::new(Format::R16G16B16A16_SFLOAT, size);
        KBuffer { keys, colors: [(); LAYERS].map(|()| graph.image("blend layer", desc)) }
    }

    fn find_depths(
        &self,
        graph: &mut Graph,
        name: &'static str,
        part: Part<'_>,
        keys: &mut BufferHandle<u32>,
        switch: u64,
    ) {
        let (&Culling { gpu_scene, view, .. }, list, fades) = (self.culling, &self.list, &mut self.fades.alias());
        let mut pass = graph.raster_without_targets(name, view.size.into());
        for mut class in gpu_scene.variants::<BlendDepths>(BLENDING_ROLES) {
            let (part, opaque_depth) = (self.part(part, fades), self.around.opaque_depth);
            let shader = BlendDepths { drawn: self.culling.drawn(), sorted: &list.sorted, keys, part, opaque_depth };
            class.variant.constant |= switch;
            pass.shader((shader, class.variant));
            (0..list.slices).for_each(|slice| pass.indirect(list.draws(gpu_scene, slice, class.draw_class)));
        }
    }

    fn part<'b>(&self, (part, [near_glass, far_glass]): Part<'b>, fades: &'b mut BufferHandle<u32>) -> BlendPart<'b> {
        BlendPart { fades, near_glass, far_glass, part, width: self.culling.view.size.x }
    }

    fn shade(&self, pass: &mut Raster<'_>, part: Part<'_>, layers: &mut KBuffer, switches: u64) {
        let (Culling { gpu_scene, .. }, list, fades) = (self.culling, &self.list, &mut self.fades.alias());
        let (particles, is_resolved) = (&gpu_scene.quads, switches & IS_RESOLVED != 0);
        let roles = if is_resolved { 0 } else { BLENDING_ROLES };
        let mut none = [ImageHandle::NONE; LAYERS];
        let (to_store, stored) = if is_resolved { (&mut none, &layers.colors) } else { (&mut layers.colors, &none) };
        for slice in 0..list.slices {
            for mut class in list.variants(gpu_scene, roles) {
                let shader = BlendForward {
                    drawn: self.culling.drawn(),
                    sorted: &list.sorted,
                    quads: particles.get(),
                    keys: &mut layers.keys,
                    lighting: self.around.lighting,
                    medium: self.around.medium,
                    part: self.part(part, fades),
                    to_store: to_store.each_mut(),
                    stored: stored.each_ref(),
                    opaque_depth: &self.depth_copy,
                    quad_mesh: particles.mesh,
                };
                class.variant.constant = class.variant.constant & self.around.flags | switches;
                pass.shader((shader, class.variant)).indirect(list.draws(gpu_scene, slice, class.draw_class));
            }
        }
    }
}

fn cleared(graph: &mut Graph, name: &'static str, len: usize) -> BufferHandle<u32> {
    let mut buffer = graph.buffer(name, len);
    graph.transfer("reset blend keys").clear(&mut buffer, 0..len);
    buffer
}
