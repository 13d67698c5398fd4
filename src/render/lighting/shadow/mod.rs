//! Shadow maps, of which only what changed is drawn again.
//!
//! The CPU [`fit`]s maps to lights and cameras, and gives each a square of the [`atlas`]. Beside the atlas is a store
//! of the depths of still casters alone. The GPU finds the pages that casters have changed, and [`draw`]s.

mod atlas;
mod draw;
mod extent;
mod fit;
mod movers;
mod translucent;

use std::ops::Range;
use std::sync::Arc;

use atlas::{Atlas, AtlasRequest, CELL, cells};
use extent::Extent;
use fit::Candidate;
use glam::{UVec2, Vec3, Vec4};
use movers::Movers;
use scoria_engine::{Aabb, MeshInstance, Scene, SceneChanges, SceneReader};
use scoria_vk::{
    Buffer, BufferHandle, Device, Filter, Format, Graph, Image, ImageDesc, ImageHandle, SamplerAddressMode,
    SamplerDesc, Usage,
};
use translucent::TranslucentShadows;

use crate::error::Result;
use crate::render::common::{RenderSettings, RenderView, Stats, Table};
use crate::render::gpu_scene::{FrameContext, GpuSceneHandles, Region, RenderFeature, WriteContext, register_feature};
use crate::render::shaders::{
    BLENDED, CUSTOM, Caster, DISPLACED, HAS_QUADS, HAS_SHADOWS, HAS_TRANSLUCENT_SHADOWS, HAS_VOLUMETRIC_FOG, HAS_WATER,
    LIVE, Light, MASKED, NONE, SHADOWS_REDRAWN, ShadowMap, ShadowMaps, ShadowedLight, TRANSMISSION,
};

/// The cells that are kept for each lamp: a point light's six, and a share of the suns'.
const CELLS_PER_LIGHT: u32 = 8;
/// Cascades are never smaller, so that each has all its pages.
const LEAST_CASCADE: u32 = 512;
/// How far from the eye shadows reach at least, in metres, where the CPU does not know all that takes them.
const LEAST_REACH: f32 = 100.0;

pub(crate) struct Shadows {
    atlas: Atlas,
    /// None while no light casts shadows.
    cache: Option<ShadowCache>,
    /// As the maps were drawn: the error in texels, and the meshlets that a list had room for.
    detail: (f32, u32),
    /// Scratch.
    chosen: Vec<Candidate>,
    requests: Vec<AtlasRequest>,
    lacking: Vec<bool>,
    /// Each light that has maps; for a sun, with the camera that they serve.
    lights: Vec<(Option<u64>, ShadowedLight)>,
    shadowed: usize,
    left_out: usize,
    /// While a sun casts shadows.
    extent: Option<Extent>,
    handles: Option<ShadowHandles>,
}

/// In the frame being built.
struct ShadowHandles {
    maps: BufferHandle<ShadowMap>,
    atlas: ImageHandle,
    /// With the depths beside it, or stand-ins.
    translucent: (ImageHandle, BufferHandle<UVec2>),
    /// One that does not filter, and one that does.
    sampler_index: u32,
}

struct ShadowCache {
    image: Image,
    store: Buffer<u32>,
    casters: Table<Caster>,
    /// How many of those are remembered.
    slots: u32,
    frames: u8,
    movers: Movers,
    translucent: Option<TranslucentShadows>,
    /// That from which draw distances were last measured.
    eye: Vec3,
}

register_feature!(Shadows);

impl RenderFeature for Shadows {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        let (cache, chosen, requests, lacking, lights, shadowed, left_out, extent, handles) = Default::default();
        Ok(Self {
            atlas: Atlas::new(),
            detail: (0.0, 0),
            cache,
            chosen,
            requests,
            lacking,
            lights,
            shadowed,
            left_out,
            extent,
            handles,
        })
    }

    /// Both run also in frames that draw no shadows, which would otherwise swallow a change.
    fn write(&mut self, _: &mut Graph, changes: SceneChanges<'_>, cx: &mut WriteContext<'_>) -> Result {
        let instances = changes.of::<MeshInstance>();
        self.cache.iter_mut().for_each(|it| it.movers.note(&instances));
        self.extent.iter_mut().for_each(|it| it.follow(&instances, |slot| cx.deformations.bounds(slot)));
        Ok(())
    }

    fn prepare(&mut self, FrameContext { gpu_scene, cameras, .. }: &mut FrameContext<'_>) -> Result {
        let Some(cache) = &mut self.cache else { return Ok(()) };
        let eye = cameras.iter().find(|it| it.is_main).map_or(cache.eye, |it| it.view.eye);
        let has_travelled = std::mem::replace(&mut cache.eye, eye) != eye && gpu_scene.has_draw_distances;
        let follows_clock =
            gpu_scene.uses(CUSTOM | LIVE) && gpu_scene.uses(MASKED | BLENDED | TRANSMISSION | DISPLACED);
        if gpu_scene.is_changed_widely || has_travelled || follows_clock {
            cache.movers.suspect_all();
        }
        Ok(())
    }

    fn report(&self, counters: &[u32], stats: &mut Stats) {
        (stats.lights_shadowed, stats.lights_past_budget) = (self.shadowed, self.left_out);
        stats.shadows_redrawn = counters[SHADOWS_REDRAWN] as usize;
    }
}

impl Shadows {
    pub(crate) fn maps(&self, camera: &RenderView) -> ShadowMaps<'_> {
        let ShadowHandles { maps, atlas, translucent: (translucent, spans), sampler_index } =
            self.handles.as_ref().expect("they are drawn first");
        ShadowMaps {
            maps,
            spans,
            eye: camera.view.eye,
            tolerance: camera.view.tolerance,
            atlas,
            sampler_index: *sampler_index,
            translucent,
            atlas_width: atlas.size()[0],
            atlas_texel: UVec2::from(atlas.size()).as_vec2().recip(),
        }
    }

    /// The first map of the first sun that has any for a camera.
    pub(crate) fn cascades(&self, camera: &RenderView) -> u32 {
        self.lights.iter().find(|it| it.0 == Some(camera.id)).map_or(NONE, |it| it.1.shadow)
    }

    /// In the order of their slots.
    pub(crate) fn lights(&self, graph: &mut Graph, camera: &RenderView) -> Result<BufferHandle<ShadowedLight>> {
        let own = || self.lights.iter().filter(|it| it.0.is_none_or(|id| id == camera.id)).map(|it| it.1);
        Ok(graph.upload("shadowed lights", own().count(), own())?)
    }

    /// Brings the maps of all the frame's cameras up to date.
    pub(crate) fn draw(&mut self, frame: &mut FrameContext<'_>) -> Result {
        let FrameContext { settings, cameras, casting_lights: casting, .. } = *frame;
        let FrameContext { graph, scene, gpu_scene, features, counters, .. } = frame;
        let lights = if settings.shadows && gpu_scene.instance_slots > 0 { casting } else { &[] };
        let occupied = self.occupied(lights, scene, gpu_scene);
        let longest_side = graph.device().longest_image_side();
        self.request(lights, (cameras, &occupied), settings, atlas::most_cells(longest_side));
        let expects_more = lights.iter().filter(|it| it.w > 0.0).count() > self.chosen.len() + self.left_out;
        let lod_error = if settings.lod_error > 0.0 { settings.lod_error.min(1.0) } else { 0.0 };
        let detail = (lod_error, gpu_scene.feedback.shadow_room.meshlets);
        if std::mem::replace(&mut self.detail, detail) != detail {
            self.atlas = Atlas::new();
        }
        self.atlas.arrange(&self.requests, expects_more, longest_side);
        let desc = ImageDesc::new(Format::D32_SFLOAT, self.atlas.size());
        self.cache.take_if(|it| (self.requests.is_empty() && !expects_more) || it.image.desc() != desc);
        self.lacking.clear();
        let records = self.requests.iter().map(|it| self.atlas.map(it, settings.shadow_cache));
        let records = records.inspect(|it| self.lacking.push(it.shifted != 0));
        let (maps, mut atlas) = (graph.upload("shadow maps", self.requests.len(), records)?, ImageHandle::NONE);
        let mut translucent = (ImageHandle::NONE, maps.cast());
        if !self.requests.is_empty() {
            let has_particles = !gpu_scene.quads.casting.is_empty();
            gpu_scene.set_switch(
                HAS_TRANSLUCENT_SHADOWS,
                gpu_scene.most_blended + gpu_scene.most_glass > 0 || has_particles,
            );
            let cache = self.cache.take().map_or_else(|| ShadowCache::new(graph.device(), desc), Ok)?;
            let pages = self.requests.iter().map(|it| draw::pages(it.size)).sum();
            let update = draw::ShadowUpdate {
                gpu_scene,
                features,
                maps: &maps,
                lacking: &self.lacking,
                pages,
                view: cameras.iter().find(|it| it.is_main).expect("one is").view,
                lod_error,
                has_lamps: !self.chosen.is_empty(),
            };
            let cache = self.cache.insert(cache);
            atlas = update.run(graph, cache, counters)?;
            translucent = cache.translucent.as_ref().map_or(translucent, |it| it.handles(graph));
            gpu_scene.set_switch(HAS_SHADOWS, true);
        }
        // Texels are gathered, and a device need not be able to filter depth.
        let (magnify, minify, wrap) = (Filter::NEAREST, Filter::NEAREST, [SamplerAddressMode::CLAMP_TO_EDGE; 2]);
        let sampler_index = graph.device().sampler(SamplerDesc { magnify, minify, mips: None, wrap, anisotropy: 1 })?;
        self.handles = Some(ShadowHandles { maps, atlas, translucent, sampler_index });
        Ok(())
    }

    /// Gives, for an eye, the distances between which anything may cast or take a sun's shadow.
    fn occupied(
        &mut self,
        lights: &[Light],
        scene: &Scene,
        gpu_scene: &GpuSceneHandles,
    ) -> impl Fn(Vec3) -> Range<f32> + use<> {
        let has_sun = lights.iter().any(|it| it.w == 0.0 && it.range > 0.0);
        self.extent = has_sun.then(|| self.extent.take().unwrap_or_else(|| Extent::new(scene)));
        let entities = self.extent.as_ref().and_then(|it| it.bounds(gpu_scene.meshes.edited_bounds));
        let bounds = entities.into_iter().chain(gpu_scene.reserved_bounds).reduce(Aabb::union);
        let is_exact = gpu_scene.first(Region::Extrusions) == gpu_scene.instance_slots
            && !gpu_scene.uses(HAS_QUADS | HAS_WATER | HAS_VOLUMETRIC_FOG | u64::from(DISPLACED));
        move |eye: Vec3| match fit::distances(eye, bounds) {
            exact if is_exact => exact,
            Range { end, .. } => 0.0..(1.1 * end).max(LEAST_REACH),
        }
    }

    fn request(
        &mut self,
        lights: &[Light],
        (cameras, occupied): (&[RenderView], &impl Fn(Vec3) -> Range<f32>),
        settings: &RenderSettings,
        most_cells: u32,
    ) {
        let largest = settings.shadow_size.clamp(LEAST_CASCADE, 4096).next_power_of_two();
        self.requests.clear();
        self.lights.clear();
        self.left_out = fit::choose(
            lights,
            cameras,
            settings.shadow_budget.min((most_cells / CELLS_PER_LIGHT) as usize),
            &mut self.chosen,
        );
        let shadowed = |slot: usize, first: usize, darkness: f32| ShadowedLight {
            slot: slot as u32,
            shadow: first as u32,
            darkness,
        };

        for (slot, sun) in lights.iter().enumerate().filter(|it| it.1.w == 0.0 && it.1.range > 0.0) {
            for camera in cameras
                .iter()
                .filter(|it| it.sees && it.camera.shadow_distance > 0.0 && it.view.layers & sun.layers != 0)
            {
                // Suns take at most a quarter of the atlas at their least, which leaves the other lights theirs.
                if self.requests.len() as u32 * cells(LEAST_CASCADE) >= most_cells / 4 {
                    self.left_out += 1;
                    break;
                }
                let first = self.requests.len();
                // A small picture needs less.
                let size = (2 * camera.view.size.max_element()).next_power_of_two().clamp(LEAST_CASCADE, largest);
                let request = |(index, shadow_view, serves)| AtlasRequest {
                    key: (slot, camera.id, index),
                    shadow_view,
                    serves,
                    size,
                    has_next: true,
                };
                self.requests.extend(fit::cascades(sun, camera, occupied(camera.view.eye)).map(request));
                if let Some(last) = self.requests[first..].last_mut() {
                    last.has_next = false;
                    self.lights.push((Some(camera.id), shadowed(slot, first, 1.0)));
                }
            }
        }
        for &Candidate { slot, weight, pixels } in &self.chosen {
            self.lights.push((None, shadowed(slot, self.requests.len(), weight)));
            let faces = fit::faces(&lights[slot]);
            let wanted = (pixels * if faces.len() == 1 { 2.0 } else { 0.75 }).min(largest as f32);
            // A size is kept through small changes.
            let kept =
                self.atlas.size_of((slot, 0, 0)).filter(|&it| (0.8 * wanted..2.5 * wanted).contains(&(it as f32)));
            let size = kept.unwrap_or((wanted as u32).next_power_of_two()).clamp(CELL, largest);
            self.requests.extend(faces.enumerate().map(|(face, shadow_view)| AtlasRequest {
                key: (slot, 0, face),
                shadow_view,
                serves: Vec4::ZERO,
                size,
                has_next: false,
            }));
        }
        self.lights.sort_unstable_by_key(|it| it.1.slot);
        self.shadowed = self.lights.chunk_by(|a, b| a.1.slot == b.1.slot).count();

        let mut limit = largest;
        while self.requests.iter().map(|it| u64::from(cells(it.size))).sum::<u64>() > most_cells.into() {
            limit /= 2;
            let most =
                |it: &AtlasRequest| if it.shadow_view.faces == 0 { (2 * limit).max(LEAST_CASCADE) } else { limit };
            self.requests.iter_mut().for_each(|it| it.size = it.size.min(most(it)));
        }
    }
}

impl ShadowCache {
    fn new(device: &Arc<Device>, desc: ImageDesc) -> Result<Self> {
        Ok(Self {
            image: Image::new(device, "shadow atlas", desc, Usage::SAMPLE | Usage::DEPTH)?,
            store: Buffer::new(device, "still shadows", desc.size[0] as usize * desc.size[1] as usize)?,
            casters: Table::new(device, "casters")?,
            slots: 0,
            frames: 0,
            movers: Movers::new(),
            translucent: None,
            eye: Vec3::NAN,
        })
    }
}
