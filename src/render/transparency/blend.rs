//! Alpha blending, with OIT for the nearest layers of each pixel. See `shaders/transparency/blend/layers.glsl`.

use scoria_vk::{BlendDepthState, BufferHandle, Format, Graph, ImageDesc, ImageHandle, Load, Raster};

use super::order::BlendList;
use crate::render::common::copy;
use crate::render::geometry::Culling;
use crate::render::shaders::{
    BLEND_LAYERS, BlendDepths, BlendForward, BlendPart, BlendResolve, HAS_LAYERS, HAS_QUADS, IS_RESOLVED, Lighting,
    ROLE_BLENDED, ROLE_QUAD,
};
use crate::render::vfx::Particles;

const LAYERS: usize = BLEND_LAYERS as usize;

/// All that is blended in one view.
pub(super) struct Blending<'a> {
    culling: &'a Culling<'a>,
    list: BlendList,
    lighting: Lighting<'a>,
    /// For soft particles, as the depth itself is a target meanwhile.
    opaque_depth: ImageHandle,
}

/// The k-buffer, or stand-ins for it.
struct KBuffer {
    keys: BufferHandle<u32>,
    colors: [ImageHandle; LAYERS],
}

impl KBuffer {
    fn stand_in(graph: &mut Graph) -> Self {
        let mut keys = graph.buffer("no blend keys", 1);
        graph.transfer("reset blend keys").clear(&mut keys, 0..1);
        Self { keys, colors: [ImageHandle::NONE; LAYERS] }
    }
}

impl<'a> Blending<'a> {
    pub(super) fn new(
        graph: &mut Graph,
        culling: &'a Culling<'a>,
        list: BlendList,
        lighting: Lighting<'a>,
        depth: &ImageHandle,
    ) -> Self {
        let mut opaque_depth = ImageHandle::NONE;
        if culling.gpu_scene.uses(HAS_QUADS) {
            opaque_depth = graph.image("opaque depth", ImageDesc::new(Format::R32_SFLOAT, depth.size()));
            copy(graph, depth, &mut opaque_depth);
        }
        Self { culling, list, lighting, opaque_depth }
    }

    /// Lays one part of it over `color`.
    pub(super) fn draw(
        &self,
        graph: &mut Graph,
        part: BlendPart<'_>,
        color: &mut ImageHandle,
        depth: &mut ImageHandle,
    ) {
        let Culling { gpu_scene, view, .. } = *self.culling;
        let has_layers = gpu_scene.most_blended > 0;
        let mut layers = if has_layers { self.find_layers(graph, part, depth) } else { KBuffer::stand_in(graph) };
        let mut pass = graph.raster("blend", Some((&mut *color, Load::Keep)), Some((&mut *depth, Load::Keep)));
        self.shade(pass.mode(BlendDepthState::Over), part, &mut layers, if has_layers { HAS_LAYERS } else { 0 });
        drop(pass);
        if has_layers {
            let mut pass = graph.raster("blend: resolve", Some((color, Load::Keep)), Some((depth, Load::Keep)));
            let shader = BlendResolve { keys: &layers.keys, colors: layers.colors.each_ref(), view };
            pass.mode(BlendDepthState::Over).shader(shader).fullscreen();
            if gpu_scene.uses(HAS_QUADS) {
                self.shade(&mut pass, part, &mut layers, HAS_LAYERS | IS_RESOLVED);
            }
        }
    }

    fn find_layers(&self, graph: &mut Graph, part: BlendPart<'_>, opaque_depth: &ImageHandle) -> KBuffer {
        let (&Culling { gpu_scene, view, .. }, list) = (self.culling, &self.list);
        let len = view.size.element_product() as usize * (LAYERS + 1);
        let mut keys = graph.buffer("blend layer keys", len);
        graph.transfer("reset blend keys").clear(&mut keys, 0..len);
        let mut pass = graph.raster_without_targets("blend: find layers", view.size.into());
        for class in gpu_scene.variants::<BlendDepths>(ROLE_BLENDED) {
            let shader =
                BlendDepths { drawn: self.culling.drawn(), sorted: &list.sorted, keys: &mut keys, part, opaque_depth };
            pass.shader((shader, class.variant));
            (0..list.slices).for_each(|slice| pass.indirect(list.draws(gpu_scene, slice, class.draw_class)));
        }
        drop(pass);
        let desc = ImageDesc::new(Format::R16G16B16A16_SFLOAT, view.size);
        KBuffer { keys, colors: [(); LAYERS].map(|()| graph.image("blend layer", desc)) }
    }

    fn shade(&self, pass: &mut Raster<'_>, part: BlendPart<'_>, layers: &mut KBuffer, switches: u64) {
        let (Culling { gpu_scene, features, .. }, list) = (self.culling, &self.list);
        let (particles, is_resolved) = (features.get::<Particles>().handles(), switches & IS_RESOLVED != 0);
        let roles = if is_resolved { ROLE_QUAD } else { ROLE_BLENDED | ROLE_QUAD };
        let mut none = [ImageHandle::NONE; LAYERS];
        let (to_store, stored) = if is_resolved { (&mut none, &layers.colors) } else { (&mut layers.colors, &none) };
        for slice in 0..list.slices {
            for mut class in gpu_scene.variants::<BlendForward>(roles) {
                let shader = BlendForward {
                    drawn: self.culling.drawn(),
                    sorted: &list.sorted,
                    quads: particles.get(),
                    keys: &mut layers.keys,
                    lighting: self.lighting,
                    part,
                    to_store: to_store.each_mut(),
                    stored: stored.each_ref(),
                    opaque_depth: &self.opaque_depth,
                    quad_mesh: particles.mesh,
                };
                class.variant.constant |= switches;
                pass.shader((shader, class.variant)).indirect(list.draws(gpu_scene, slice, class.draw_class));
            }
        }
    }
}
