//! Gizmos: all their lines in one draw. See `shaders/overlay/gizmo/lines.draw.glsl`.

use std::sync::Arc;

use glam::Vec3;
use scoria_engine::{Pen, SceneReader};
use scoria_vk::{BlendDepthState, BufferHandle, Device, Graph, Load};

use crate::error::Result;
use crate::render::geometry::GBuffer;
use crate::render::gpu_scene::{RenderFeature, ViewContext, register_feature};
use crate::render::post::PostChain;
use crate::render::shaders::{GizmoLines, Line};

/// Those of the frame being built, if it has any.
pub(crate) struct GizmoBuffer(Option<BufferHandle<Line>>);

register_feature!(GizmoBuffer);

impl RenderFeature for GizmoBuffer {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self(None))
    }
}

impl GizmoBuffer {
    pub(crate) fn gather(&mut self, graph: &mut Graph, lines: &[([Vec3; 2], Pen)]) -> Result {
        let record = |&([from, to], Pen { color, width, hidden, layers, .. }): &([Vec3; 2], Pen)| Line {
            from,
            to,
            color,
            width,
            hidden,
            layers: layers.0,
        };
        self.0 =
            (!lines.is_empty()).then(|| graph.upload("gizmos", lines.len(), lines.iter().map(record))).transpose()?;
        Ok(())
    }
}

pub(crate) fn draw(cx: &mut ViewContext<'_>, GBuffer { depth, .. }: &GBuffer, chain: &mut PostChain) -> Result {
    let camera = cx.camera;
    let Some(lines) = cx.features.get::<GizmoBuffer>().0.as_ref().filter(|_| camera.sees) else { return Ok(()) };
    let color = chain.flatten(cx)?;
    let shader = GizmoLines { lines, view: camera.steady, depth, drawn_size: camera.view.size };
    cx.graph
        .raster("gizmos", Some((color, Load::Keep)), None)
        .mode(BlendDepthState::Over)
        .shader(shader)
        .triangles(0..6 * lines.capacity() as u32);
    Ok(())
}
