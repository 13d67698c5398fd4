//! The sites on screen, which cast the rays of the final gather, and their filter. See `shaders/gi/live/sites.glsl`.

use glam::UVec2;
use scoria_vk::{Dispatch, Format, Graph, ImageDesc, ImageHandle};

use super::bvh::BvhHandles;
use super::cache::CacheHandles;
use crate::render::geometry::{GBuffer, Visible};
use crate::render::gpu_scene::GpuSceneHandles;
use crate::render::shaders::{LiveFilter, LiveGather, LiveHistory, LiveScene, Sites, View};

/// A picture of any size has about so many rows of them.
const ROWS: f32 = 135.0;
const MOST_RAYS: u32 = 16;
/// The steps of the à-trous filter, in sites.
const FILTER_STEPS: [u32; 3] = [1, 2, 4];

pub(super) struct Gather<'a> {
    pub(super) live: LiveScene<'a>,
    pub(super) bvh: &'a BvhHandles,
    pub(super) visible: &'a Visible<'a>,
    pub(super) gbuffer: &'a GBuffer,
    pub(super) view: View,
    pub(super) history: LiveHistory<'a>,
    pub(super) rays: u32,
    /// For rough reflections: what each pixel mirrors, and its diffuse light.
    pub(super) specular: Option<[&'a ImageHandle; 2]>,
}

pub(super) struct SiteImages {
    places: ImageHandle,
    light: [ImageHandle; 3],
    pub(super) size: UVec2,
    /// In pixels.
    pub(super) spacing: u32,
}

pub(super) fn halves(size: UVec2) -> ImageDesc {
    ImageDesc::new(Format::R16G16B16A16_SFLOAT, size)
}

impl SiteImages {
    pub(super) fn get(&self) -> Sites<'_> {
        let Self { places, light: [far, near, tilt], .. } = self;
        Sites { places, far, near, tilt }
    }
}

impl Gather<'_> {
    /// Casts their rays, and filters what those find.
    pub(super) fn run(self, graph: &mut Graph, gpu_scene: &GpuSceneHandles, cache: &mut CacheHandles) -> SiteImages {
        let Self { live, bvh, visible, gbuffer: GBuffer { depth, normals, .. }, view, history, rays, specular } = self;
        let spacing = (view.size.min_element() as f32 / ROWS).round().max(1.0) as u32;
        let size = view.size.map(|it| it.div_ceil(spacing));
        let places = graph.image("site places", ImageDesc::new(Format::R32G32B32A32_SFLOAT, size));
        let new_light =
            |graph: &mut Graph| ["far light", "near light", "light tilt"].map(|it| graph.image(it, halves(size)));
        let mut sites = SiteImages { places, light: new_light(graph), size, spacing };
        let ([far, near, tilt], [mirrored, diffuse]) = (&mut sites.light, specular.unwrap_or([&ImageHandle::NONE; 2]));
        let shader = LiveGather {
            live,
            cache: cache.get(),
            history,
            strays: &bvh.strays,
            stray_count: bvh.stray_count,
            view,
            visibility: &visible.targets.visibility,
            depth,
            normals,
            is_specular: specular.is_some().into(),
            mirrored,
            diffuse,
            places: &mut sites.places,
            far,
            near,
            tilt,
            spacing,
            rays: rays.clamp(1, MOST_RAYS),
        };
        graph.compute("live GI: gather", Dispatch::Grid(size.into()), gpu_scene.specialise(shader));
        for step in FILTER_STEPS {
            let (mut light, is_last) = (new_light(graph), (FILTER_STEPS.last() == Some(&step)).into());
            let [far, near, tilt] = &mut light;
            let shader = LiveFilter { view, sites: sites.get(), far, near, tilt, size, spacing, step, is_last };
            graph.compute("live GI: filter", Dispatch::Grid(size.into()), shader);
            sites.light = light;
        }
        sites
    }
}
