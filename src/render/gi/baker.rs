//! Runs the frames of a bake of light.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use bytemuck::{Pod, Zeroable};
use glam::Vec3;
use scoria_engine::{Scene, StaticGeometry, Tracing, With};
use scoria_vk::{Buffer, BufferHandle, Graph};

use super::path_tracer::{BatchScheduler, Traced, Tracer};
use crate::error::{Error, Result};
use crate::render::common::RenderSettings;
use crate::render::gpu_scene::{FrameContext, GpuScene, Region, Residency};
use crate::render::shaders::{TraceBatch, View};

pub(crate) struct Baker<'a> {
    pub(super) static_geometry: StaticGeometry,
    pub(super) tracing: Tracing,
    /// What traced positions are relative to.
    pub(super) origin: Vec3,
    pub(crate) report: &'a dyn Fn(f32),
    is_cancelled: &'a AtomicBool,
    graph: &'a mut Graph,
    gpu_scene: &'a mut GpuScene,
    scene: &'a mut Scene,
    tracer: Tracer,
}

/// What one pass of a bake does.
pub(crate) struct Task {
    pub(super) threads: usize,
    pub(crate) samples: u32,
    /// Its part of the whole bake.
    pub(super) fraction: Range<f32>,
}

impl<'a> Baker<'a> {
    pub(crate) fn new(
        graph: &'a mut Graph,
        gpu_scene: &'a mut GpuScene,
        scene: &'a mut Scene,
        tracing: Tracing,
        report: &'a dyn Fn(f32),
        is_cancelled: &'a AtomicBool,
    ) -> Self {
        let (static_geometry, tracing) = (scene.static_geometry(), tracing.with(|it| it.samples = it.samples.max(1)));
        let origin = static_geometry.bounds.map_or(Vec3::ZERO, |it| it.centre());
        Self {
            static_geometry,
            tracing,
            origin,
            report,
            is_cancelled,
            graph,
            gpu_scene,
            scene,
            tracer: Tracer::default(),
        }
    }

    /// One frame that does not read the scene.
    pub(super) fn plain_frame<T>(&mut self, passes: impl FnOnce(&mut Graph) -> Result<T>) -> Result<T> {
        let graph = &mut *self.graph;
        graph.begin()?;
        let result = passes(graph)?;
        graph.submit()?;
        Ok(result)
    }

    /// Frames in which `passes` may trace, until it returns something.
    pub(super) fn until<T>(
        &mut self,
        mut passes: impl FnMut(&mut Graph, &Traced<'_>) -> Result<Option<T>>,
    ) -> Result<T> {
        let time = self.scene.time().elapsed as f32;
        let view = View {
            eye: self.origin,
            exposure: 1.0,
            unlit_exposure: 1.0,
            layers: self.static_geometry.layers.0,
            time,
            ..View::zeroed()
        };
        let settings = RenderSettings::default();
        while !self.is_cancelled.load(Ordering::Relaxed) {
            self.graph.begin()?;
            let FrameContext { graph, gpu_scene, features, .. } =
                self.gpu_scene.begin_frame(self.graph, self.scene, &[], &settings, Residency::Whole)?;
            let first_stand_in = gpu_scene.first(Region::StandIns) as usize;
            let keeps = |slot: usize| {
                slot >= first_stand_in || self.static_geometry.meshes.binary_search_by_key(&slot, |it| it.slot).is_ok()
            };
            let traced = self.tracer.advance(graph, &gpu_scene, features, &view, keeps)?;
            let result = traced.map(|it| passes(graph, &it)).transpose()?.flatten();
            graph.submit()?;
            if let Some(result) = result {
                return Ok(result);
            }
        }
        Err(Error::Cancelled)
    }

    /// Runs all the batches of a shader that reads `inputs` and adds up a value for each thread.
    pub(super) fn sum<I: Pod, T: Pod>(
        &mut self,
        inputs: &[I],
        Task { threads, samples, fraction }: Task,
        pass: impl Fn(&mut Graph, &Traced<'_>, TraceBatch, &BufferHandle<I>, &mut BufferHandle<T>),
    ) -> Result<Vec<T>> {
        let inputs = self.plain_frame(|graph| Ok(graph.keep("sensors", inputs)?))?;
        let sums = Buffer::new(self.graph.device(), "sums", threads)?;
        let (mut batches, report) = (BatchScheduler::new(threads, self.tracing.seed), self.report);
        let result = self.until(|graph, traced| {
            let (inputs, mut sums) = (graph.import(&inputs), graph.import(&sums));
            let Some(batch) = batches.next(graph, samples, false)? else {
                return Ok(Some(graph.fetch(&sums, threads)?));
            };
            pass(graph, traced, batch, &inputs, &mut sums);
            report(fraction.start + (fraction.end - fraction.start) * batches.done() / samples as f32);
            Ok(None)
        })?;
        Ok(result.read()?)
    }
}
