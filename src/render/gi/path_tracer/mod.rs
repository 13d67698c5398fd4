//! The path tracer. See `shaders/gi/path_tracer`.
//!
//! Its BVH is built on the CPU, from what the GPU scene holds, so that poses, trails, scattered copies and users'
//! displacements are exactly those that the rasteriser draws. That takes three frames, as each waits for the one before.

pub(crate) mod accumulate;
mod batches;
mod denoise;
mod lights;

pub(crate) use accumulate::Accumulator;
pub(crate) use batches::BatchScheduler;
use bytemuck::Zeroable;
pub(crate) use denoise::denoise;
use glam::Vec3;
use lights::Sources;
use scoria_vk::{Buffer, BufferHandle, Dispatch, Graph, Shader};

use super::bvh::Plan;
use crate::error::Result;
use crate::render::common::new_counters;
use crate::render::gpu_scene::skinning::pose;
use crate::render::gpu_scene::{GpuSceneHandles, RenderFeatures};
use crate::render::lighting::SkyLight;
use crate::render::shaders::{
    BvhBuffers, CUSTOM, HAS_LIGHT_PROBES, HAS_LIGHTMAPS, HAS_LIVE_GI, HAS_MSAA, HAS_REFLECTION_PROBES, HAS_SHADOWS,
    HAS_SKY, HAS_SSAO, HAS_SSR, Light, LightNode, NONE, Object, PathTracerCorners, PathTracerSky, PathTracerSurvey,
    Piece, RIBBON, SKY_COLUMNS, SKY_ROWS, SOURCE_SKY, SkySource, TRACE_THREADS, TraceBatch, Triangle, View, WideNode,
    World,
};

/// The scene as rays see it.
#[derive(Default)]
pub(crate) struct Tracer {
    /// The view that the BVH is for. Its eye is the origin.
    made_for: Option<View>,
    progress: Progress,
    sky: Option<(SkySource, Buffer<u32>)>,
}

#[derive(Default)]
enum Progress {
    #[default]
    None,
    Surveyed(Buffer<Piece>, Buffer<Light>),
    Gathered(Plan, Buffer<u32>, Buffer<Light>),
    Built(SceneBvh),
}

struct SceneBvh {
    nodes: Buffer<WideNode>,
    triangles: Buffer<Triangle>,
    objects: Buffer<Object>,
    light_nodes: Buffer<LightNode>,
    emitters: Buffer<Triangle>,
    sources: Sources,
}

/// All that, in the frame being built.
pub(crate) struct Traced<'a> {
    gpu_scene: &'a GpuSceneHandles,
    sky: &'a SkyLight,
    view: View,
    nodes: BufferHandle<WideNode>,
    triangles: BufferHandle<Triangle>,
    objects: BufferHandle<Object>,
    light_nodes: BufferHandle<LightNode>,
    emitters: BufferHandle<Triangle>,
    sources: Sources,
    sky_sums: BufferHandle<u32>,
}

impl Tracer {
    /// Takes the next step towards a BVH of the instances that `view` has a layer of, and whose slots pass `keeps`.
    pub(crate) fn advance<'a>(
        &mut self,
        graph: &mut Graph,
        gpu_scene: &'a GpuSceneHandles,
        features: &'a RenderFeatures,
        view: &View,
        keeps: impl Fn(usize) -> bool,
    ) -> Result<Option<Traced<'a>>> {
        let sky = features.get::<SkyLight>();
        let holds = |old: &View| {
            let is_restless = gpu_scene.uses(CUSTOM | RIBBON) && old.time != view.time
                || gpu_scene.uses(RIBBON) && old.eye != view.eye;
            !gpu_scene.is_changed && !is_restless && old.layers == view.layers
        };
        let kept = self.made_for.filter(holds);
        let own = *self.made_for.insert(kept.unwrap_or(*view));
        self.progress = match kept.map(|_| std::mem::take(&mut self.progress)).unwrap_or_default() {
            Progress::None => survey(graph, gpu_scene, features, &own)?,
            Progress::Surveyed(pieces, lights) => {
                let mut pieces = pieces.read()?;
                (0..).zip(&mut pieces).filter(|it| !keeps(it.0)).for_each(|it| it.1.mesh = NONE);
                let plan = Plan::new(pieces)?;
                let (runs, count) = (graph.upload_slice("shapes", &plan.runs)?, plan.triangles);
                let (mut corners, run_count) = (graph.buffer("corners", 9 * count as usize), plan.runs.len() as u32);
                let shader = PathTracerCorners {
                    scene: gpu_scene.buffers(),
                    view: own,
                    runs: &runs,
                    run_count,
                    count,
                    corners: &mut corners,
                };
                let shader = gpu_scene.specialise_joined(graph, shader);
                graph.compute("trace: gather triangles", Dispatch::Row(count), shader);
                Progress::Gathered(plan, graph.fetch(&corners, corners.capacity())?, lights)
            }
            Progress::Gathered(plan, corners, lights) => {
                let corners = corners.read()?;
                let corners: &[[Vec3; 3]] = bytemuck::cast_slice(&corners);
                let bvh = plan.build(corners, own.eye)?;
                let (light_nodes, emitters, sources) = lights::build(&lights.read()?, &plan, corners, own.eye);
                Progress::Built(SceneBvh {
                    nodes: graph.keep("BVH", &bvh.nodes)?,
                    triangles: graph.keep("triangles", &bvh.triangles)?,
                    objects: graph.keep("objects", &bvh.objects)?,
                    light_nodes: graph.keep("light tree", &light_nodes)?,
                    emitters: graph.keep("emitters", &emitters)?,
                    sources,
                })
            }
            built => built,
        };
        let Progress::Built(bvh) = &self.progress else { return Ok(None) };
        Ok(Some(Traced {
            gpu_scene,
            sky,
            view: View { eye: own.eye, time: own.time, ..*view },
            nodes: graph.import(&bvh.nodes),
            triangles: graph.import(&bvh.triangles),
            objects: graph.import(&bvh.objects),
            light_nodes: graph.import(&bvh.light_nodes),
            emitters: graph.import(&bvh.emitters),
            sources: bvh.sources,
            sky_sums: sky_sums(graph, &mut self.sky, gpu_scene.uses(HAS_SKY).then_some(sky.backdrop.sky))?,
        }))
    }
}

fn survey(graph: &mut Graph, gpu_scene: &GpuSceneHandles, features: &RenderFeatures, view: &View) -> Result<Progress> {
    let slots = gpu_scene.instance_slots;
    let (mut pieces, mut visibility_history) =
        (graph.buffer("pieces", slots as usize), graph.buffer("visibility", slots as usize));
    let shader = PathTracerSurvey {
        scene: gpu_scene.buffers(),
        deformations: &mut gpu_scene.deformations.records.alias(),
        pieces: &mut pieces,
        visibility_history: &mut visibility_history,
        slots,
        layers: view.layers,
    };
    graph.compute("trace: survey", Dispatch::Row(slots), gpu_scene.specialise(shader));
    let mut uncounted = new_counters(graph);
    pose::pose(graph, gpu_scene, &mut uncounted);
    features.after_cull(graph, gpu_scene, *view, Some(&visibility_history));
    Ok(Progress::Surveyed(
        graph.fetch(&pieces, slots as usize)?,
        graph.fetch(&gpu_scene.lights, gpu_scene.light_slots as usize)?,
    ))
}

fn sky_sums(
    graph: &mut Graph,
    kept: &mut Option<(SkySource, Buffer<u32>)>,
    sky: Option<SkySource>,
) -> Result<BufferHandle<u32>> {
    kept.take_if(|it| sky.is_none_or(|sky| bytemuck::bytes_of(&sky) != bytemuck::bytes_of(&it.0)));
    match (kept.as_ref(), sky) {
        (Some((_, sums)), _) => Ok(graph.import(sums)),
        (_, None) => Ok(graph.upload("no sky", 0, [])?),
        (_, Some(sky)) => {
            let buffer = Buffer::new(graph.device(), "sky sums", ((SKY_COLUMNS + 1) * SKY_ROWS) as usize)?;
            let mut sums = graph.import(&kept.insert((sky, buffer)).1);
            for (of_rows, threads) in [(0, SKY_ROWS), (1, 1)] {
                graph.compute(
                    "trace: weigh sky",
                    Dispatch::Row(threads),
                    PathTracerSky { sky, sums: &mut sums, of_rows },
                );
            }
            Ok(sums)
        }
    }
}

impl Traced<'_> {
    pub(crate) fn world(&self) -> World<'_> {
        let Self { gpu_scene, sky, view, nodes, triangles, objects, light_nodes, emitters, sources, sky_sums } = self;
        World {
            scene: gpu_scene.buffers(),
            view: *view,
            bvh: BvhBuffers {
                nodes,
                triangles,
                objects,
                object_count: objects.capacity() as u32,
                further_roots: [NONE; 2].into(),
                unused: 0,
            },
            lights: &gpu_scene.lights,
            light_nodes,
            emitters,
            cuts: sources.cuts,
            cut_sizes: sources.cut_sizes,
            sources: sources.present | u32::from(gpu_scene.uses(HAS_SKY)) << SOURCE_SKY,
            emitter_power: sources.emitter_power,
            first_unsampled: sources.first_unsampled,
            ibl: sky.ibl(view),
            sky: if gpu_scene.uses(HAS_SKY) { sky.backdrop.sky } else { SkySource::zeroed() },
            sky_sums,
        }
    }

    /// Adds the pass of one batch.
    pub(crate) fn run(&self, graph: &mut Graph, batch: TraceBatch, shader: impl Shader) {
        let (shader, mut variant) = self.gpu_scene.specialise_joined(graph, shader);
        let unused =
            HAS_LIVE_GI | HAS_MSAA | HAS_SSAO | HAS_SSR | HAS_LIGHT_PROBES | HAS_REFLECTION_PROBES | HAS_LIGHTMAPS;
        variant.constant = variant.constant & !unused | HAS_SHADOWS;
        graph.compute(batches::PASS, Dispatch::Row(batch.group_count * TRACE_THREADS), (shader, variant));
    }
}
