//! Draws what egui has painted, over the whole picture. See `shaders/overlay/gui/paint.draw.glsl`.

use std::sync::Arc;

use glam::{UVec2, Vec2};
use scoria_engine::{SceneChanges, SceneReader};
use scoria_vk::{BlendDepthState, Device, Graph, ImageHandle, Load};

use crate::error::Result;
use crate::gui::Gui;
use crate::render::gpu_scene::{FrameContext, RenderFeature, UploadContext, register_feature};
use crate::render::post::Output;
use crate::render::shaders::{GuiPaint, GuiVertex, SHAPE_FLAT};

pub(crate) struct GuiTextures;

register_feature!(GuiTextures);

impl RenderFeature for GuiTextures {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self)
    }

    fn upload(&mut self, _: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        let gui = changes.scene.resources.get::<Gui>();
        gui.iter().flat_map(|it| &it.painted).for_each(|it| cx.textures.require(&it.map.texture));
        Ok(())
    }
}

pub(crate) fn draw(frame: &mut FrameContext<'_>, target: &mut ImageHandle, output: Output) -> Result {
    let FrameContext { graph, scene, textures, .. } = frame;
    let Some(gui) = scene.resources.get::<Gui>().filter(|it| !it.painted.is_empty() && output != Output::Radiance)
    else {
        return Ok(());
    };
    let (mut vertices, mut indices, mut draws) = (Vec::<GuiVertex>::new(), Vec::new(), Vec::new());
    let size = UVec2::from(target.size());
    for it in &gui.painted {
        let (first, start) = (vertices.len() as u32, indices.len() as u32);
        vertices.extend(bytemuck::cast_slice::<_, GuiVertex>(&it.mesh.vertices));
        indices.extend(it.mesh.indices.iter().map(|index| first + index));
        let [low, high] =
            [it.clip.min, it.clip.max].map(|at| (Vec2::new(at.x, at.y) * gui.scale).round().as_uvec2().min(size));
        let map =
            textures.record(graph.device(), &it.map)?.filter(|map| map.shape == SHAPE_FLAT && low.cmplt(high).all());
        draws.extend(map.map(|map| {
            (map, matches!(it.mesh.texture_id, egui::TextureId::User(_)), low, high - low, start..indices.len() as u32)
        }));
    }
    let (vertices, indices) = (
        &graph.upload("gui vertices", vertices.len(), vertices)?,
        &graph.upload("gui indices", indices.len(), indices)?,
    );
    let (scale, target_encodes) =
        (2.0 * gui.scale / size.as_vec2(), (output == Output::Window { encodes_srgb: true }).into());
    let mut pass = graph.raster("gui", Some((target, Load::Keep)), None);
    for (map, is_linear, corner, size, range) in draws {
        let shader = GuiPaint { vertices, indices, scale, map, is_linear: is_linear.into(), target_encodes };
        pass.mode(BlendDepthState::Over).scissor(corner.into(), size.into()).shader(shader).triangles(range);
    }
    Ok(())
}
