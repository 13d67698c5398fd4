//! Trails and the strokes of splines. Each is an extrusion: an instance whose vertices a compute pass makes.

mod advance;
mod extrusion;
mod paths;
mod trails;

use std::sync::Arc;

use extrusion::{ExtrusionHandles, Extrusions};
use paths::Paths;
use scoria_engine::legion::Entity;
use scoria_engine::{PathDisplay, SceneChanges, SceneReader, Trail};
use scoria_vk::{BufferHandle, Device, Graph};
use trails::Trails;

use crate::error::Result;
use crate::render::gpu_scene::{FrameContext, GpuSceneHandles, Region, RenderFeature, UploadContext, register_feature};
use crate::render::shaders::{HAS_DEFORMED, RIBBON, View};

/// The extrusions, and the two kinds of component that have them.
pub(crate) struct Strokes {
    extrusions: Extrusions,
    trails: Trails,
    paths: Paths,
    handles: Option<ExtrusionHandles>,
}

register_feature!(Strokes);

impl RenderFeature for Strokes {
    fn new(device: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Trail>();
        reader.watch::<PathDisplay>();
        Ok(Self {
            extrusions: Extrusions::new(device)?,
            trails: Trails::default(),
            paths: Paths::default(),
            handles: None,
        })
    }

    fn upload(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result<()> {
        self.trails.update(changes, &mut self.extrusions, cx)?;
        self.paths.update(changes, &mut self.extrusions, cx)?;
        self.handles = Some(self.extrusions.upload(graph, cx)?).filter(|it| it.count > 0);
        cx.switch_on(HAS_DEFORMED | u64::from(RIBBON), self.handles.is_some());
        cx.has_moved |= self.handles.is_some();
        Ok(())
    }

    fn prepare(&mut self, frame: &mut FrameContext<'_>) -> Result {
        self.handles.iter().for_each(|it| advance::advance(frame.graph, &frame.gpu_scene, it));
        Ok(())
    }

    fn after_cull(
        &self,
        graph: &mut Graph,
        gpu_scene: &GpuSceneHandles,
        view: View,
        visibility: Option<&BufferHandle<u32>>,
    ) {
        self.handles.iter().for_each(|it| advance::build(graph, gpu_scene, it, view, visibility));
    }

    fn owners(&self, runs: &mut Vec<(Region, usize, Option<Entity>)>) {
        runs.extend(self.extrusions.entities().map(|it| (Region::Extrusions, 1, it)));
    }
}
