//! Fog. Unlit height fog has a closed form. Lit fog and local volumes go through a grid of froxels, after Wronski, "Volumetric
//! Fog", 2014. See `shaders/shading/fog.glsl` and `shaders/lighting/fog`.

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, UVec2, Vec3};
use scoria_engine::{FogVolume, Layers, SceneChanges, SceneReader};
use scoria_vk::{BufferHandle, Depth, Device, Dispatch, Format, Graph, ImageDesc, ImageHandle};

use super::{Bins, SkyLight};
use crate::error::Result;
use crate::render::common::Table;
use crate::render::gpu_scene::{RenderFeature, RenderFeatures, UploadContext, ViewContext, register_feature};
use crate::render::shaders::{
    self, FOG_SLICES, Fog, FogBound, FogIntegrate, FogLayer, FogScatter, HAS_FOG, HAS_VOLUMETRIC_FOG, Lighting,
    TracedFog, View,
};

/// A sharper phase function would show the froxels.
const MOST_ANISOTROPY: f32 = 0.9;
const MOST_ROWS: u32 = 270;

pub(crate) struct Fogs {
    layer: Option<scoria_engine::Fog>,
    /// From the first volume on; and its handle in the frame being built.
    volumes: Option<(Table<shaders::FogVolume>, BufferHandle<shaders::FogVolume>)>,
    slots: u32,
}

register_feature!(Fogs);

impl RenderFeature for Fogs {
    fn new(_: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<FogVolume>();
        Ok(Self { layer: None, volumes: None, slots: 0 })
    }

    fn upload(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        let (volumes, kept) = (changes.of::<FogVolume>(), self.volumes.take());
        (self.layer, self.slots) = (cx.environment.fog.filter(|it| it.density > 0.0), volumes.slots() as u32);
        if self.slots > 0 {
            let mut table = kept.map_or_else(|| Table::new(graph.device(), "fog volumes"), |it| Ok(it.0))?;
            let (count, touched) = volumes.changed_or_moved();
            let records = touched.map(|slot| (slot, volumes.get(slot).and_then(record).unwrap_or(Zeroable::zeroed())));
            let handle = table.update(graph, volumes.slots(), count, records)?;
            self.volumes = Some((table, handle));
        }
        cx.switch_on(HAS_FOG, self.layer.is_some());
        cx.switch_on(HAS_VOLUMETRIC_FOG, self.slots > 0 || self.layer.is_some_and(|it| it.albedo.max_element() > 0.0));
        Ok(())
    }
}

/// NaN becomes zero.
fn within(value: f32, most: f32) -> f32 {
    if value.is_nan() { 0.0 } else { value.clamp(-most, most) }
}

fn albedo(color: Vec3) -> Vec3 {
    color.map(|it| within(it, 1.0).max(0.0))
}

/// None if it is flat or has no fog.
fn record((volume, placed, layers): (&FogVolume, &Affine3A, Layers)) -> Option<shaders::FogVolume> {
    let rows = (placed.matrix3 * 0.5).inverse().transpose();
    (placed.is_finite() && rows.is_finite() && volume.density > 0.0).then(|| shaders::FogVolume {
        origin: placed.translation.into(),
        x: rows.x_axis.into(),
        y: rows.y_axis.into(),
        z: rows.z_axis.into(),
        radius: 0.5 * (placed.x_axis.abs() + placed.y_axis.abs() + placed.z_axis.abs()).length(),
        density: volume.density.min(1e6),
        albedo: albedo(volume.albedo),
        anisotropy: within(volume.anisotropy, MOST_ANISOTROPY),
        fade: within(volume.fade, 1.0).max(1e-4),
        is_round: volume.is_round.into(),
        layers: layers.0,
    })
}

impl Fogs {
    fn layer(&self, view: &View) -> FogLayer {
        self.layer.map_or(FogLayer::zeroed(), |it| FogLayer {
            color: it.color * view.exposure,
            density: it.density,
            altitude: view.eye.y - it.height,
            falloff: it.falloff,
            start: it.start,
            albedo: albedo(it.albedo),
            anisotropy: within(it.anisotropy, MOST_ANISOTROPY),
        })
    }

    /// The table of volumes, or a stand-in.
    pub(crate) fn volumes(&self, graph: &mut Graph) -> Result<BufferHandle<shaders::FogVolume>> {
        Ok(self.volumes.as_ref().map_or_else(|| graph.upload("no fog volumes", 0, []), |it| Ok(it.1.alias()))?)
    }
}

/// A view's volumes. Without volumetric fog it has no bins of its own.
pub(crate) struct BinnedFog {
    volumes: BufferHandle<shaders::FogVolume>,
    bins: Option<Bins>,
}

pub(crate) fn bin(cx: &mut ViewContext<'_>, depth: &ImageHandle) -> Result<BinnedFog> {
    if !cx.gpu_scene.uses(HAS_VOLUMETRIC_FOG) {
        return Ok(BinnedFog { volumes: cx.gpu_scene.lights.cast(), bins: None });
    }
    let (depth, fogs, view) = (cx.binning_depth(depth), cx.features.get::<Fogs>(), cx.camera.view);
    let (graph, slots) = (&mut *cx.graph, fogs.slots);
    let (volumes, mut spheres) = (fogs.volumes(graph)?, graph.buffer("fog spheres", slots as usize));
    let shader = FogBound { volumes: &volumes, spheres: &mut spheres, eye: view.eye, slots, layers: view.layers };
    graph.compute("fog: bound volumes", Dispatch::Row(slots), shader);
    let count = graph.upload("fog volume count", 1, [slots])?;
    Ok(BinnedFog { volumes, bins: Some(Bins::new(graph, &view, &spheres, count, depth)?) })
}

impl BinnedFog {
    /// What the view's surfaces lie behind. It has no froxels yet: see [`scatter`].
    pub(crate) fn get<'a>(&'a self, cx: &ViewContext<'_>, stand_in: &'a Bins) -> Fog<'a> {
        let view = &cx.camera.view;
        Fog {
            layer: cx.features.get::<Fogs>().layer(view),
            aerial: cx.features.get::<SkyLight>().aerial(view),
            bins: self.bins.as_ref().unwrap_or(stand_in).get(),
            volumes: &self.volumes,
            froxels: &ImageHandle::NONE,
            sampler_index: cx.sampler_index,
            pixel_share: view.size.as_vec2().recip(),
            eye: view.eye,
            layers: view.layers,
        }
    }
}

/// The same for the path tracer.
pub(crate) fn traced<'a>(
    features: &RenderFeatures,
    view: &View,
    volumes: &'a BufferHandle<shaders::FogVolume>,
) -> TracedFog<'a> {
    let (fogs, aerial) = (features.get::<Fogs>(), features.get::<SkyLight>().aerial(view));
    TracedFog { layer: fogs.layer(view), aerial, volumes, volume_slots: fogs.slots, layers: view.layers }
}

/// Lights the froxels, if fog is volumetric.
pub(crate) fn scatter(cx: &mut ViewContext<'_>, lighting: Lighting<'_>, depth: &ImageHandle) -> ImageHandle {
    if !cx.gpu_scene.uses(HAS_VOLUMETRIC_FOG) {
        return ImageHandle::NONE;
    }
    let (graph, view) = (&mut *cx.graph, cx.camera.view);
    // As many as a wide picture has with so many rows.
    let rows = cx.settings.fog_rows.clamp(1, MOST_ROWS) as f32;
    let shrink = (rows * 4.0 / 3.0 / view.size.as_vec2().element_product().sqrt()).min(1.0);
    let size = (view.size.as_vec2() * shrink).round().as_uvec2().clamp(UVec2::ONE, UVec2::splat(2048));
    let desc = ImageDesc { depth: Depth::Slices(FOG_SLICES), ..ImageDesc::new(Format::R16G16B16A16_SFLOAT, size) };
    let (mut scattered, mut froxels) = (graph.image("scattered light", desc), graph.image("froxels", desc));
    let shader = FogScatter { lighting, view, depth, scattered: &mut scattered, size };
    graph.compute("fog: scatter", Dispatch::Volume([size.x, size.y, FOG_SLICES - 1]), cx.gpu_scene.specialise(shader));
    let shader = FogIntegrate { scattered: &scattered, froxels: &mut froxels, size };
    graph.compute("fog: integrate", Dispatch::Grid(size.into()), shader);
    froxels
}
