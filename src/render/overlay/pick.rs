//! Answers what pixels show, from the visibility buffer. The answers are read once their frame is done anyway.

use std::sync::Arc;

use glam::Vec2;
use rustc_hash::FxHashMap;
use scoria_engine::legion::Entity;
use scoria_engine::{Blend, Hit, PickRequest, SceneReader};
use scoria_vk::{Buffer, BufferHandle, Device, Dispatch, Load};

use crate::error::Result;
use crate::render::common::new_counters;
use crate::render::geometry::{Draws, Surfaces, Targets, Visible, rasterise};
use crate::render::gpu_scene::{FrameContext, Owners, RenderFeature, ViewContext, register_feature};
use crate::render::shaders::{Answer, PickRead, ROLE_DISPLACED};
use crate::render::transparency::order;

#[derive(Default)]
pub(crate) struct Picks {
    /// The questions of frames that are under way.
    pending: Vec<Pending>,
    asked: Option<Asked>,
}

struct Pending {
    requests: Vec<PickRequest>,
    answers: Buffer<Answer>,
    /// Whose the slots were in its frame, where that has changed since.
    owners: FxHashMap<usize, Option<Entity>>,
    later_owners: Vec<(usize, Option<Entity>)>,
}

/// Those of the frame being built.
struct Asked {
    requests: Vec<PickRequest>,
    pixels: BufferHandle<Vec2>,
    answers: BufferHandle<Answer>,
}

register_feature!(Picks);

impl RenderFeature for Picks {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self::default())
    }

    fn prepare(&mut self, frame: &mut FrameContext<'_>) -> Result {
        for pending in &mut self.pending {
            frame.owners.handed_over.iter().for_each(|&(slot, owner)| _ = pending.owners.entry(slot).or_insert(owner));
        }
        self.poll(frame.owners)
    }
}

impl Picks {
    /// Takes the scene's questions.
    pub(crate) fn gather(&mut self, FrameContext { graph, scene, .. }: &mut FrameContext<'_>) -> Result {
        let requests = scene.picker().take();
        if requests.is_empty() {
            return Ok(());
        }
        let (pixels, mut answers) = (
            graph.upload("picked pixels", requests.len(), requests.iter().map(|it| it.pixel))?,
            graph.buffer("picks", requests.len()),
        );
        graph.transfer("reset picks").clear(&mut answers, 0..requests.len());
        self.asked = Some(Asked { requests, pixels, answers });
        Ok(())
    }

    /// After the last view.
    pub(crate) fn download(&mut self, frame: &mut FrameContext<'_>) -> Result {
        if let Some(Asked { requests, answers, .. }) = self.asked.take() {
            let (answers, later_owners) = (frame.graph.fetch(&answers, requests.len())?, frame.reserved_owners());
            self.pending.push(Pending { requests, answers, owners: FxHashMap::default(), later_owners });
        }
        Ok(())
    }

    /// Answers those whose frame is done.
    pub(crate) fn poll(&mut self, current: &Owners) -> Result<()> {
        while self.pending.first().map_or(Ok(false), |it| it.answers.is_ready())? {
            let Pending { requests, answers, owners, later_owners } = self.pending.remove(0);
            let owner = |slot: usize| match later_owners[..later_owners.partition_point(|it| it.0 <= slot)].last() {
                Some(run) => run.1,
                None => owners.get(&slot).copied().unwrap_or_else(|| current.get(slot)),
            };
            for (request, it) in requests.iter().zip(answers.read()?) {
                let entity = (it.slot as usize).checked_sub(1).and_then(owner);
                request.answer(entity.map(|entity| Hit::new(entity, it.point, it.normal, it.distance)));
            }
        }
        Ok(())
    }
}

/// A later view answers over an earlier one.
pub(crate) fn read(cx: &mut ViewContext<'_>, Visible { culling, targets: opaque, .. }: &Visible<'_>) -> Result {
    let ViewContext { ref mut graph, features, camera, .. } = *cx;
    let Some(asked) = features.get::<Picks>().asked.as_ref().filter(|_| camera.viewport.target.is_none()) else {
        return Ok(());
    };
    let ([keys, _], mut uncounted) = (order::cull(graph, culling, true), new_counters(graph));
    let (list, mut clear) =
        (culling.by_state(graph, keys, Surfaces::Picked, &mut uncounted)?, Targets::new(graph, &culling.view, false));
    rasterise(
        graph,
        "pick: draw transparent",
        culling,
        (&Draws { list, meshlets: None, surfaces: Surfaces::Picked }, None),
        &mut clear,
        Load::Clear,
    );
    let count = asked.requests.len() as u32;
    let mut pass = graph.compute_pass("pick");
    for class in culling.gpu_scene.variants::<PickRead>(ROLE_DISPLACED) {
        let shader = PickRead {
            drawn: culling.drawn(),
            pixels: &asked.pixels,
            answers: &mut asked.answers.alias(),
            visibility: &opaque.visibility,
            depth: &opaque.depth,
            clear_visibility: &clear.visibility,
            clear_depth: &clear.depth,
            corner: camera.corner.into(),
            size: camera.size.into(),
            covers: (camera.viewport.blend == Blend::Replace).into(),
            count,
            material_class: class.material_class,
        };
        pass.dispatch(Dispatch::Row(count), (shader, class.variant));
    }
    Ok(())
}
