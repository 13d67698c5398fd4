//! Translucent shadow maps: what glass, blended and fading surfaces and particles leave of a light. They have no store.
//! Wherever a page of the atlas is reset, all such casters are drawn again.

use std::sync::Arc;

use glam::UVec2;
use scoria_vk::{
    BlendDepthState, Buffer, BufferHandle, Device, Faces, Format, Graph, Image, ImageDesc, ImageHandle, Indirect, Load,
    Usage,
};

use super::draw::ShadowUpdate;
use crate::error::Result;
use crate::render::geometry::DrawList;
use crate::render::shaders::{
    DrawCommand, Page, Pairs, SHADOW_PLAIN, STATE_USERS, ShadowTranslucent, ShadowTranslucentReset, TRANSLUCENT_ROLES,
};

/// Laid out as the atlas is, at half its size. See `shaders/lighting/shadow/map.glsl`.
pub(super) struct TranslucentShadows {
    optical_depths: Image,
    spans: Buffer<UVec2>,
}

impl TranslucentShadows {
    pub(super) fn new(device: &Arc<Device>, atlas_size: [u32; 2]) -> Result<Self> {
        let desc = ImageDesc::new(Format::R8G8B8A8_UNORM, atlas_size.map(|it| it / 2));
        Ok(Self {
            optical_depths: Image::new(device, "translucent shadows", desc, Usage::SAMPLE | Usage::COLOR)?,
            spans: Buffer::new(device, "translucent spans", desc.size[0] as usize * desc.size[1] as usize)?,
        })
    }

    pub(super) fn handles(&self, graph: &mut Graph) -> (ImageHandle, BufferHandle<UVec2>) {
        (graph.import_image(&self.optical_depths), graph.import(&self.spans))
    }

    /// `quads` draws one for each of the pages.
    pub(super) fn reset(
        &self,
        graph: &mut Graph,
        update: &ShadowUpdate<'_>,
        pages: &BufferHandle<Page>,
        quads: Indirect<'_, DrawCommand>,
    ) {
        let (mut image, mut spans) = self.handles(graph);
        let atlas_size = UVec2::from(image.size()).as_vec2() * 2.0;
        let shader = ShadowTranslucentReset { maps: update.maps, pages, spans: &mut spans, atlas_size };
        let mut pass = graph.raster("shadows: reset translucent", Some((&mut image, Load::Keep)), None);
        pass.mode(BlendDepthState::Replace).shader(shader).indirect(quads);
    }

    /// Once the `atlas` has all its opaque casters.
    pub(super) fn draw(
        &self,
        graph: &mut Graph,
        update: &ShadowUpdate<'_>,
        atlas: &ImageHandle,
        (list, pairs): (&DrawList, Pairs<'_>),
    ) {
        let ((mut image, mut spans), gpu_scene) = (self.handles(graph), update.gpu_scene);
        let mut pass = graph.raster("shadows: draw translucent", Some((&mut image, Load::Keep)), None);
        for class in gpu_scene.variants::<ShadowTranslucent>(TRANSLUCENT_ROLES) {
            let state = if class.draw_class == 0 { SHADOW_PLAIN } else { STATE_USERS + class.draw_class - 1 };
            let shader = ShadowTranslucent {
                pairs,
                scene: gpu_scene.buffers(),
                quads: gpu_scene.quads.get(),
                spans: &mut spans,
                view: update.view,
                atlas,
                first_key: DrawList::first_key(gpu_scene, state),
                first_particle: update.first_particle(),
            };
            pass.mode(BlendDepthState::Add).shader((shader, class.variant));
            pass.indirect(list.state(gpu_scene, state, Faces::Both));
        }
    }
}
