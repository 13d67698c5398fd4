//! Outlines. See `shaders/overlay/outline/records.glsl`.

use std::sync::Arc;

use glam::UVec2;
use scoria_engine::SceneReader;
use scoria_vk::{BlendDepthState, BufferHandle, Device, Dispatch, Faces, Format, ImageDesc, Indirect, Load};

use crate::error::{Error, Result};
use crate::render::geometry::{Targets, Visible};
use crate::render::gpu_scene::skinning::pose;
use crate::render::gpu_scene::{ClassVariant, FrameContext, RenderFeature, ViewContext, register_feature};
use crate::render::post::PostChain;
use crate::render::shaders::{
    Drawn, Outline, OutlineAcross, OutlineCommands, OutlineMask, OutlinePaint, SHAPING_ROLES, WIDEST_OUTLINE,
};

/// A mark and a distance share a float.
const MOST: usize = (1 << 17) - 1;

/// Those of the frame being built, if it has any.
pub(crate) struct Outlines(Option<OutlineHandles>);

struct OutlineHandles {
    records: BufferHandle<Outline>,
    /// The slot of an instance, and its outline.
    members: BufferHandle<UVec2>,
    /// In pixels.
    reach: u32,
}

register_feature!(Outlines);

impl RenderFeature for Outlines {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self(None))
    }
}

impl Outlines {
    pub(crate) fn gather(&mut self, FrameContext { graph, scene, .. }: &mut FrameContext<'_>) -> Result {
        self.0 = None;
        let (mut records, mut members) = (Vec::new(), Vec::new());
        for (it, slots) in scene.outlines() {
            members.extend(slots.map(|slot| UVec2::new(slot as u32, records.len() as u32)));
            let [width, fill, hidden] = [(it.width, WIDEST_OUTLINE as f32), (it.fill, 1.0), (it.hidden, 1.0)]
                .map(|(it, most)| it.max(0.0).min(most));
            records.push(Outline { color: it.color, width, fill, hidden });
        }
        if records.len() > MOST {
            return Err(Error::Limit("the outlines are past the limit of 131,071".into()));
        } else if members.is_empty() {
            return Ok(());
        }
        let reach = records.iter().map(|it| it.width.ceil() as u32).max().unwrap_or(0);
        self.0 = Some(OutlineHandles {
            records: graph.upload("outlines", records.len(), records)?,
            members: graph.upload("outlined", members.len(), members)?,
            reach,
        });
        Ok(())
    }
}

pub(crate) fn draw(
    cx: &mut ViewContext<'_>,
    Visible { culling, targets: opaque, .. }: &Visible<'_>,
    chain: &mut PostChain,
) -> Result {
    let handles = cx.features.get::<Outlines>().0.as_ref().filter(|_| cx.camera.sees);
    let Some(OutlineHandles { records: outlines, members, reach }) = handles else { return Ok(()) };
    let (color, size) = (chain.flatten(cx)?, cx.camera.size);
    let ViewContext { ref mut graph, gpu_scene, camera, ref mut counters, .. } = *cx;
    let (count, mut commands) = (members.capacity() as u32, graph.buffer("outline commands", members.capacity()));
    let shader = OutlineCommands {
        scene: gpu_scene.buffers(),
        deformations: &mut gpu_scene.deformations.records.alias(),
        requests: &mut gpu_scene.feedback.requests.alias(),
        visits: &culling.visits,
        history: &culling.history,
        selected_lods: &mut culling.selected_lods.alias(),
        cull_params: culling.cull_params(),
        members,
        commands: &mut commands,
        count,
    };
    graph.compute("outlines: commands", Dispatch::Row(count), gpu_scene.specialise(shader));
    pose::pose(graph, gpu_scene, counters);

    let [mut mask, mut mask_depth, mut nearest] = [Format::R32_UINT, Format::D32_SFLOAT, Format::R32G32_SFLOAT]
        .map(|it| graph.image("outline mask", ImageDesc::new(it, size)));
    let (counts, drawn) =
        (graph.upload("outlined count", 1, [count])?, Drawn { view: camera.steady, ..culling.drawn() });
    let (Targets { visibility, depth }, view) = (opaque, &camera.view);
    let mut pass = graph.raster("outlines: mask", Some((&mut mask, Load::Clear)), Some((&mut mask_depth, Load::Clear)));
    for ClassVariant { draw_class, variant, .. } in gpu_scene.variants::<OutlineMask>(SHAPING_ROLES) {
        let shader =
            OutlineMask { drawn, members, visibility, depth, drawn_size: view.size, jitter: view.jitter, draw_class };
        pass.shader((shader, variant)).indirect(Indirect {
            indices: gpu_scene.geometry(),
            commands: &commands,
            range: 0..count,
            counts: &counts,
            count_index: 0,
            faces: Faces::Both,
        });
    }
    drop(pass);
    let (mask, mask_depth, reach) = (&mask, &mask_depth, *reach);
    graph.compute(
        "outlines: across",
        Dispatch::Grid(size),
        OutlineAcross { outlines, mask, nearest: &mut nearest, size: size.into(), reach },
    );
    let shader = OutlinePaint { outlines, mask, mask_depth, nearest: &nearest, height: size[1], reach };
    graph
        .raster("outlines: paint", Some((color, Load::Keep)), None)
        .mode(BlendDepthState::Over)
        .shader(shader)
        .fullscreen();
    Ok(())
}
