//! IBL, or image-based lighting: captures the sky in a cube and prefilters it for each roughness, whenever it changes.
//! This is the split sum of Karis, "Real Shading in Unreal Engine 4", 2013. See `shaders/lighting/sky`.

use std::f32::consts::PI;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Vec3;
use scoria_engine::{Background, Blend, Environment, Handle, Map, SceneChanges, SceneReader, Sky, Texture, Wrap};
use scoria_vk::{Depth, Device, Dispatch, Format, Graph, Image, ImageDesc, ImageHandle, Usage};

use super::atmosphere::AirTables;
use crate::error::Result;
use crate::render::common::RenderView;
use crate::render::gpu_scene::{FrameContext, RenderFeature, UploadContext, register_feature};
use crate::render::shaders::{
    self, Aerial, Backdrop, Ibl, SKY_CURVE_TENTHS, SKY_LEVELS, SkyCapture, SkyPrefilterSampled, SkyPrefilterSummed,
    SkyReduce, SkySource, View,
};

/// Texels along a face of the sharpest level, and of the irradiance.
const SIZE: u32 = 256;
const MEAN_SIZE: u32 = 16;
/// For the levels that are sampled. The rougher ones sum a whole mip level, of this size.
const SAMPLES: [u32; 4] = [1, 144, 256, 512];
const SUMMED_SIZE: u32 = 32;

pub(crate) struct SkyLight {
    environment: Environment,
    cubes: Option<Cubes>,
    air: Option<AirTables>,
    /// These two are not exposed.
    ibl: Ibl,
    aerial: Aerial,
    pub(crate) backdrop: Backdrop,
}

pub(crate) struct Cubes {
    of: SkySource,
    pub(crate) blurred: Image,
    mean: Image,
}

/// The texture that the sky needs on the GPU.
fn image(environment: &Environment) -> Option<Map> {
    if let Sky::Image(texture) = &environment.sky { Some(map(texture)) } else { None }
}

/// Of a cube or a panorama.
pub(crate) fn map(texture: &Handle<Texture>) -> Map {
    let mut map = Map::new(texture);
    map.sampler.wrap[1] = Wrap::Clamp;
    map
}

register_feature!(SkyLight);

impl RenderFeature for SkyLight {
    fn new(_: &Arc<Device>, _: &mut SceneReader) -> Result<Self> {
        Ok(Self {
            environment: Environment::default(),
            cubes: None,
            air: None,
            ibl: Zeroable::zeroed(),
            aerial: Zeroable::zeroed(),
            backdrop: Zeroable::zeroed(),
        })
    }

    fn upload(&mut self, _: &mut Graph, _: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        self.environment.clone_from(cx.environment);
        image(cx.environment).iter().for_each(|it| cx.textures.require(&it.texture));
        Ok(())
    }

    fn prepare(&mut self, frame: &mut FrameContext<'_>) -> Result {
        let (environment, sampler_index) = (&self.environment, frame.sampler_index);
        let color = match environment.background {
            Background::Color(color) => color.extend(1.0).into(),
            Background::Transparent => [0.0; 4],
            _ => [0.0, 0.0, 0.0, 1.0],
        };
        self.ibl = Ibl { ambient: environment.ambient, sampler_index, ..Zeroable::zeroed() };
        self.backdrop = Backdrop { color, ..Zeroable::zeroed() };
        let image = image(environment).map(|it| frame.textures.record(frame.graph.device(), &it)).transpose()?;
        let (kept, kept_air) = (self.cubes.take(), self.air.take());
        let source = match (&environment.sky, frame.gpu_scene.sun_above_air.map(|it| it.1)) {
            (Sky::Studio, _) => Some((of_kind(shaders::SKY_STUDIO), Vec3::ONE)),
            (Sky::Daylight, Some(sun)) => {
                Some((SkySource { sun: rounded(&sun), ..of_kind(shaders::SKY_DAYLIGHT) }, sun.intensity))
            }
            (Sky::Atmosphere(atmosphere), Some(sun)) => {
                let air =
                    self.air.insert(AirTables::of(frame.graph, atmosphere, rounded(&sun).y, kept_air, sampler_index)?);
                self.aerial = air.aerial(atmosphere, &sun, sampler_index);
                frame.gpu_scene.set_switch(shaders::HAS_AERIAL_PERSPECTIVE, atmosphere.distance_scale > 0.0);
                let (sky, unit) = air.source(rounded(&sun), sampler_index);
                Some((sky, sun.intensity * unit))
            }
            _ => image.flatten().and_then(image_source),
        };
        let Some((sky, unit)) = source else { return Ok(()) };
        let cubes = self.cubes.insert(Cubes::of(frame.graph, sky, kept, SIZE, sampler_index)?);
        (self.ibl.blurred, self.ibl.mean) = (cubes.blurred.texture_index(), cubes.mean.texture_index());
        self.ibl.scale = unit * environment.intensity;
        let scale = if environment.background == Background::Sky { self.ibl.scale } else { Vec3::ZERO };
        self.backdrop = Backdrop { color, scale, sky };
        frame.gpu_scene.set_switch(shaders::HAS_SKY, true);
        Ok(())
    }
}

impl SkyLight {
    pub(crate) fn ibl(&self, view: &View) -> Ibl {
        Ibl { ambient: self.ibl.ambient * view.exposure, scale: self.ibl.scale * view.exposure, ..self.ibl }
    }

    pub(crate) fn aerial(&self, view: &View) -> Aerial {
        let (it, scale) = (self.aerial, view.exposure * self.environment.intensity);
        let [above, under, night] = [it.above, it.under, it.night].map(|it| it * scale);
        Aerial { altitude: it.altitude + view.eye.y, above, under, night, ..it }
    }

    /// What shows where no surface does. A camera that is blended over others has nothing there.
    pub(crate) fn backdrop(&self, RenderView { view, viewport, .. }: &RenderView) -> Backdrop {
        match viewport.blend {
            Blend::Replace => Backdrop { scale: self.backdrop.scale * view.exposure, ..self.backdrop },
            _ => Backdrop::zeroed(),
        }
    }
}

fn of_kind(kind: u32) -> SkySource {
    SkySource { kind, ..Zeroable::zeroed() }
}

/// The direction to a sun, to a quarter of its own width, so that a slow one seldom needs a new cube.
fn rounded(sun: &shaders::Light) -> Vec3 {
    (sun.position * 512.0).round().normalize()
}

/// With the radiance of its unit, unless it has another shape. A texture that has changed has another index, so equal sources
/// are equal skies.
pub(crate) fn image_source(map: shaders::Map) -> Option<(SkySource, Vec3)> {
    let (kind, radians) = match map.shape {
        shaders::SHAPE_FLAT => (shaders::SKY_PANORAMA, 2.0 * PI),
        shaders::SHAPE_CUBE => (shaders::SKY_CUBE, 0.5 * PI),
        _ => return None,
    };
    let (image, sampler_index, texels_per_radian) = (map.image, map.sampler_index, map.size.x / radians);
    Some((SkySource { kind, image, sampler_index, texels_per_radian, sun: Vec3::ZERO }, Vec3::splat(map.scale)))
}

fn cube(size: u32, levels: u32) -> ImageDesc {
    ImageDesc { format: Format::R16G16B16A16_SFLOAT, size: [size; 2], levels, depth: Depth::Cube }
}

fn faces(size: u32) -> Dispatch {
    Dispatch::Grid([size, 6 * size])
}

impl Cubes {
    /// Those that were `kept`, unless they are of another sky.
    pub(crate) fn of(
        graph: &mut Graph,
        sky: SkySource,
        kept: Option<Self>,
        size: u32,
        sampler_index: u32,
    ) -> Result<Self> {
        let image = |desc: ImageDesc| Image::new(graph.device(), "sky", desc, Usage::SAMPLE | Usage::COMPUTE_WRITE);
        let cubes = match kept {
            Some(kept) if bytemuck::bytes_of(&kept.of) == bytemuck::bytes_of(&sky) => return Ok(kept),
            Some(kept) => Self { of: sky, ..kept },
            None => Self { of: sky, blurred: image(cube(size, SKY_LEVELS))?, mean: image(cube(MEAN_SIZE, 1))? },
        };
        cubes.fill(graph, sampler_index);
        Ok(cubes)
    }

    fn fill(&self, graph: &mut Graph, sampler_index: u32) {
        // The built-in skies are smooth, and need less work.
        let (taps, thinning, sky_size) =
            if self.of.texels_per_radian > 0.0 { (2, 1, SUMMED_SIZE) } else { (1, 6, SUMMED_SIZE / 2) };
        let whole = self.blurred.desc().size[0];
        let sky = graph.image("captured sky", cube(whole, SKY_LEVELS));
        graph.compute(
            "sky: capture",
            faces(whole),
            SkyCapture { sky: self.of, level: &mut sky.level(0), size: whole, taps },
        );
        for (index, size) in (1..SKY_LEVELS).map(|index| (index, whole >> index)) {
            graph.compute(
                "sky: reduce",
                faces(size),
                SkyReduce { below: &sky.level(index - 1), level: &mut sky.level(index), size },
            );
        }

        let (blurred, mut mean) = (graph.import_image(&self.blurred), graph.import_image(&self.mean));
        let small = sky.level((whole / sky_size).ilog2());
        let sum = |graph: &mut Graph, level: &mut ImageHandle, alpha: f32| {
            let size = level.size()[0];
            graph.compute(
                "sky: wide blur",
                faces(size),
                SkyPrefilterSummed { sky: &small, level, sky_size, size, alpha },
            );
        };
        for index in 0..SKY_LEVELS {
            let roughness = (index as f32 / (SKY_LEVELS - 1) as f32).powf(SKY_CURVE_TENTHS as f32 / 10.0);
            let (level, size, alpha) = (&mut blurred.level(index), whole >> index, roughness * roughness);
            match SAMPLES.get(index as usize).map(|samples| samples.div_ceil(thinning)) {
                Some(samples) => graph.compute(
                    "sky: narrow blur",
                    faces(size),
                    SkyPrefilterSampled { sky: &sky, level, sampler_index, sky_size: whole, size, samples, alpha },
                ),
                None => sum(graph, level, alpha),
            }
        }
        sum(graph, &mut mean, 0.0);
        graph.publish([&blurred, &mean]);
    }
}
