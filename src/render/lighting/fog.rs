//! Exponential height fog. See `shaders/shading/fog.glsl`.

use std::sync::Arc;

use bytemuck::Zeroable;
use scoria_engine::{SceneChanges, SceneReader};
use scoria_vk::{Device, Graph};

use crate::error::Result;
use crate::render::gpu_scene::{RenderFeature, UploadContext, register_feature};
use crate::render::shaders::{Fog, HAS_FOG, View};

pub(crate) struct HeightFog(Option<scoria_engine::Fog>);

register_feature!(HeightFog);

impl RenderFeature for HeightFog {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self(None))
    }

    fn upload(&mut self, _: &mut Graph, _: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        self.0 = cx.environment.fog.filter(|it| it.density > 0.0);
        cx.switch_on(HAS_FOG, self.0.is_some());
        Ok(())
    }
}

impl HeightFog {
    pub(crate) fn seen_by(&self, view: &View) -> Fog {
        self.0.map_or(Fog::zeroed(), |it| Fog {
            color: it.color * view.exposure,
            density: it.density,
            altitude: view.eye.y - it.height,
            falloff: it.falloff,
            start: it.start,
        })
    }
}
