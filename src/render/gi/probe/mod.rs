//! Probes on the GPU: volumes of them, and those for reflections, which are binned as lights are. See `shaders/gi/probe`.

pub(crate) mod bake;

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use rustc_hash::FxHashMap;
use scoria_engine::{Aabb, Layers, ProbeVolume, Scene, SceneChanges, SceneReader};
use scoria_vk::{Buffer, BufferHandle, Device, Graph, ImageHandle, Load};

use crate::error::{Error, Result};
use crate::render::common::DebugView;
use crate::render::gpu_scene::{FrameContext, RenderFeature, UploadContext, ViewContext, register_feature};
use crate::render::lighting::{Bins, Cubes, sky};
use crate::render::shaders::{
    HAS_LIGHT_PROBES, HAS_REFLECTION_PROBES, NONE, ProbeBalls, Probes, Reflection, Volume, Zone,
};

/// The texels along a face of a reflection.
pub(super) const REFLECTION_SIZE: u32 = 128;

#[derive(Default)]
pub(crate) struct ProbeCache {
    /// Each bake once, with where its streams start in the words.
    held: Vec<(ProbeVolume, [u32; 5])>,
    words: Option<Buffer<u32>>,
    /// By the ids of their textures.
    cubes: FxHashMap<u64, Cubes>,
    handles: Option<ProbeHandles>,
}

/// What the views of a frame share.
struct ProbeHandles {
    volumes: BufferHandle<Volume>,
    /// The probes of each.
    counts: Vec<u32>,
    words: BufferHandle<u32>,
    /// Each with the sphere around it.
    reflections: Vec<(Reflection, Vec3, f32)>,
}

pub(crate) struct BinnedProbes<'a> {
    shared: &'a ProbeHandles,
    reflections: BufferHandle<Reflection>,
    bins: Bins,
    eye: Vec3,
}

/// None if it is flattened.
fn zone(bounds: Aabb, fade: f32, placed: &Affine3A, layers: Layers) -> Option<Zone> {
    let (rows, origin) = (placed.matrix3.inverse().transpose(), placed.translation.into());
    let [x, y, z] = [rows.x_axis, rows.y_axis, rows.z_axis].map(Vec3::from);
    // Rounding is not to decide for a surface that lies on its bounds.
    let slack = 1e-4 * bounds.half_size().length();
    let zone = Zone {
        origin,
        x,
        y,
        z,
        least: bounds.min - slack,
        most: bounds.max + slack,
        fade: fade.max(1e-9),
        layers: layers.0,
    };
    (placed.is_finite() && rows.is_finite() && slack.is_finite()).then_some(zone)
}

register_feature!(ProbeCache);

impl RenderFeature for ProbeCache {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self::default())
    }

    fn upload(&mut self, _: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        changes.scene.reflection_probes().for_each(|it| cx.textures.require(&it.0.image));
        Ok(())
    }

    fn prepare(&mut self, frame: &mut FrameContext<'_>) -> Result {
        let FrameContext { ref mut graph, ref scene, ref mut gpu_scene, ref mut textures, sampler_index, .. } = *frame;
        self.hold(graph, scene)?;
        let volume = |(it, placed, layers): (&ProbeVolume, &Affine3A, Layers)| {
            let (own, streams) = (it.probes(), it.probes().streams());
            let [places, light, walls, tetrahedra, starts] =
                self.held.iter().find(|held| std::ptr::eq(held.0.probes(), own))?.1;
            let record = Volume {
                zone: zone(it.bounds, it.fade, placed, layers)?,
                corner: own.area.min,
                cell: (own.area.max - own.area.min) / own.cells.as_vec3(),
                cells: own.cells,
                spacing: own.spacing,
                scale: own.scale,
                places,
                light,
                walls,
                tetrahedra,
                starts: if streams[3].is_empty() { NONE } else { starts },
            };
            Some((record, streams[0].len() as u32 / 4))
        };
        let mut volumes: Vec<(Volume, u32)> = scene.probe_volumes().filter_map(volume).collect();
        volumes.sort_by_key(|it| (it.0.spacing / it.0.zone.x.length()).to_bits());

        let (mut kept, mut reflections) = (std::mem::take(&mut self.cubes), Vec::new());
        for (it, placed, layers) in scene.reflection_probes() {
            let source = textures.record(graph.device(), &sky::map(&it.image))?.and_then(sky::image_source);
            let (Some((source, unit)), Some(zone), id) =
                (source, zone(it.bounds, it.fade, placed, layers), it.image.id())
            else {
                continue;
            };
            let cubes = Cubes::of(
                graph,
                source,
                kept.remove(&id).or_else(|| self.cubes.remove(&id)),
                REFLECTION_SIZE,
                sampler_index,
            )?;
            let around = Aabb { min: zone.least - zone.fade, max: zone.most + zone.fade }.transformed(placed);
            reflections.push((
                Reflection { zone, blurred: cubes.blurred.texture_index(), scale: unit.x },
                around.centre(),
                1.001 * around.half_size().length(),
            ));
            self.cubes.insert(id, cubes);
        }
        reflections.sort_by(|a, b| a.2.total_cmp(&b.2));

        gpu_scene.set_switch(HAS_LIGHT_PROBES, !volumes.is_empty());
        gpu_scene.set_switch(HAS_REFLECTION_PROBES, !reflections.is_empty());
        self.handles = Some(ProbeHandles {
            volumes: graph.upload("probe volumes", volumes.len(), volumes.iter().map(|it| it.0))?,
            counts: volumes.iter().map(|it| it.1).collect(),
            words: self.words.as_ref().map_or_else(|| gpu_scene.geometry().alias(), |it| graph.import(it)),
            reflections,
        });
        Ok(())
    }
}

impl ProbeCache {
    /// Uploads all bakes anew, if any has come or gone.
    fn hold(&mut self, graph: &mut Graph, scene: &Scene) -> Result<()> {
        let mut wanted: Vec<&ProbeVolume> = scene.probe_volumes().map(|it| it.0).collect();
        let address = |it: &ProbeVolume| std::ptr::from_ref(it.probes());
        wanted.sort_by_key(|it| address(it));
        wanted.dedup_by_key(|it| address(it));
        if wanted.iter().map(|it| address(it)).eq(self.held.iter().map(|it| address(&it.0))) {
            return Ok(());
        }
        let mut words = Vec::new();
        let mut append = |stream: &[u32]| {
            words.extend_from_slice(stream);
            (words.len() - stream.len()) as u32
        };
        self.held = wanted.into_iter().map(|it| (it.clone(), it.probes().streams().map(&mut append))).collect();
        if words.len() >= 1 << 30 {
            return Err(Error::Limit("the probes are past the limit of 4 GiB".into()));
        }
        self.words = (!words.is_empty()).then(|| graph.keep("probes", &words)).transpose()?;
        Ok(())
    }
}

pub(crate) fn bin<'a>(cx: &mut ViewContext<'a>, depth: &ImageHandle) -> Result<BinnedProbes<'a>> {
    let shared = cx.features.get::<ProbeCache>().handles.as_ref().expect("a frame starts by preparing them");
    let (depth, camera, graph) = (cx.binning_depth(depth), cx.camera, &mut *cx.graph);
    let eye = camera.view.eye;
    let is_in_view = |it: &&(Reflection, Vec3, f32)| {
        camera.planes.iter().all(|plane| plane.normal.dot(it.1 - eye) + plane.offset > -it.2)
    };
    let seen = shared.reflections.iter().filter(|it| depth.is_none() || is_in_view(it));
    let len = seen.clone().count();
    let spheres =
        graph.upload("reflection spheres", len, seen.clone().map(|it| (it.1 - eye).extend(it.2).to_array()))?;
    let (reflections, count) = (
        graph.upload("reflection probes", len, seen.map(|it| it.0))?,
        graph.upload("reflection count", 1, [len as u32])?,
    );
    Ok(BinnedProbes { shared, reflections, bins: Bins::new(graph, &camera.view, &spheres, count, depth)?, eye })
}

impl BinnedProbes<'_> {
    pub(crate) fn get(&self) -> Probes<'_> {
        let Self { shared: ProbeHandles { volumes, words, .. }, reflections, bins, eye } = self;
        Probes { volumes, volume_count: volumes.capacity() as u32, words, bins: bins.get(), reflections, eye: *eye }
    }

    /// Draws a ball at each probe, if that debug view is on.
    pub(crate) fn show(&self, cx: &mut ViewContext<'_>, color: &mut ImageHandle, depth: &mut ImageHandle) {
        if cx.settings.debug_view == DebugView::Probes {
            let mut pass = cx.graph.raster("show probes", Some((color, Load::Keep)), Some((depth, Load::Keep)));
            for (volume, count) in (0..).zip(&self.shared.counts) {
                pass.shader(ProbeBalls { probes: self.get(), volume, view: cx.camera.view }).triangles(0..6 * count);
            }
        }
    }
}
