//! Live global illumination. Sites on screen cast rays through a [`bvh`]; their hits take light from the lights and from a
//! radiance cache, which casts rays of its own. What the sites find is filtered, and averaged over frames at each pixel.
//! See `shaders/gi/live`.

mod blas;
mod bvh;
mod cache;
mod foliage;
mod meshes;
mod sites;
mod tlas;

pub(crate) use bvh::LiveBvh;
use cache::{Cache, CacheHandles, CacheUpdate};
use glam::{UVec2, Vec2};
use scoria_vk::{Dispatch, Graph, HistoryHandles, HistoryImage, ImageHandle};
use sites::{Gather, halves};

use crate::error::Result;
use crate::render::common::RenderView;
use crate::render::geometry::{GBuffer, Shaded, Visible};
use crate::render::gpu_scene::ViewContext;
use crate::render::lighting::{SkyLight, ssr};
use crate::render::shaders::{
    HAS_LIVE_GI, HAS_QUADS, HAS_SSR, HAS_VOLUMETRIC_FOG, Ibl, LiveHistory, LiveLight, LiveReflect, LiveResolve,
    LiveRough, LiveScene, LiveVolume, NONE, VOLUME_SLICES,
};

/// The frames that a cell and a pixel average over while the scene changes, and at most once it has stopped.
const CELL_FRAMES: [u32; 2] = [5, 256];
const PIXEL_FRAMES: [u32; 2] = [32, 256];
/// The probes of the translucency volume along the picture's longer side.
const VOLUME_SIDE: u32 = 16;

/// What a camera keeps.
#[derive(Default)]
struct LiveState {
    cache: Option<Cache>,
    light: HistoryImage,
    notes: HistoryImage,
    volume: HistoryImage,
    /// As of the frame before.
    exposure: f32,
    ibl: Option<Ibl>,
    frame: u32,
    /// Since the scene last changed.
    calm_frames: u32,
}

#[derive(Default)]
struct RoughReflections(HistoryImage);

/// A view's indirect light, or stand-ins.
pub(crate) struct Gathered {
    light: ImageHandle,
    volume: ImageHandle,
    volume_size: UVec2,
    pixel_share: Vec2,
    inverse_exposure: f32,
    sampler_index: u32,
    /// The cache, the frame before's notes, and this frame's exposure over that one's.
    for_reflections: Option<(CacheHandles, Option<ImageHandle>, f32)>,
}

impl LiveState {
    fn most_frames(&self, [least, most]: [u32; 2]) -> u32 {
        (least + self.calm_frames / 2).min(most)
    }
}

fn live_scene<'a>(cx: &ViewContext<'a>) -> LiveScene<'a> {
    let (gpu_scene, bvh, view) = (cx.gpu_scene, cx.features.get::<LiveBvh>().handles(), &cx.camera.view);
    LiveScene {
        scene: gpu_scene.buffers(),
        bvh: bvh.buffers(),
        still: &bvh.structures[0],
        recent: &bvh.structures[1],
        foliage: &bvh.structures[2],
        uvs: &bvh.blases.uvs,
        owners: &bvh.owners,
        terrain_slots: &bvh.terrain_slots,
        terrain_count: bvh.terrain_slots.capacity() as u32,
        lights: &gpu_scene.lights,
        ibl: cx.features.get::<SkyLight>().ibl(view),
        sun: gpu_scene.sun.map_or(NONE, |it| it.0),
        light_slots: gpu_scene.light_slots,
        origin: bvh.origin,
        exposure: view.exposure,
        unlit_exposure: view.unlit_exposure,
        layers: view.layers,
    }
}

/// Of the frame before's light and notes, if there are any. A cut forgets them.
fn history<'a>(
    camera: &RenderView,
    earlier: Option<(&'a ImageHandle, &'a ImageHandle)>,
    motion: &'a ImageHandle,
    exposure_ratio: f32,
) -> LiveHistory<'a> {
    let earlier = earlier.filter(|_| camera.seconds.is_some());
    let ((light, notes), eye_shift) = (earlier.unwrap_or((motion, motion)), camera.view.eye - camera.earlier.eye);
    LiveHistory { light, notes, motion, eye_shift, scale: earlier.map_or(0.0, |_| exposure_ratio) }
}

/// The indirect light of the opaque surfaces, if the camera has live GI.
pub(crate) fn gather(cx: &mut ViewContext<'_>, visible: &Visible<'_>, gbuffer: &GBuffer) -> Result<Gathered> {
    let ViewContext { gpu_scene, camera, sampler_index, features, settings, .. } = *cx;
    let (view, GBuffer { depth, normals, motion, .. }) = (camera.view, gbuffer);
    let mut gathered = Gathered {
        light: ImageHandle::NONE,
        volume: ImageHandle::NONE,
        volume_size: (view.size * VOLUME_SIDE / view.size.max_element()).max(UVec2::ONE),
        pixel_share: view.size.as_vec2().recip(),
        inverse_exposure: view.exposure.max(1e-30).recip(),
        sampler_index,
        for_reflections: None,
    };
    if !gpu_scene.uses(HAS_LIVE_GI) {
        cx.history.forget::<LiveState>();
        return Ok(gathered);
    }
    let (live, bvh) = (live_scene(cx), features.get::<LiveBvh>().handles());
    let (graph, state): (&mut Graph, &mut LiveState) = (cx.graph, cx.history.get());
    let has_same_sky =
        state.ibl.replace(live.ibl).is_some_and(|it| bytemuck::bytes_of(&it) == bytemuck::bytes_of(&live.ibl));
    state.calm_frames = if has_same_sky && !gpu_scene.is_changed { state.calm_frames.saturating_add(1) } else { 0 };
    state.frame = state.frame.wrapping_add(1);
    let exposure_ratio = view.exposure / std::mem::replace(&mut state.exposure, view.exposure);
    let exposure_ratio = if exposure_ratio.is_finite() { exposure_ratio } else { 0.0 };

    let update =
        CacheUpdate { live, view, frame: state.frame, exposure_ratio, most_frames: state.most_frames(CELL_FRAMES) };
    let mut cache = update.run(graph, gpu_scene, &mut state.cache)?;

    let mut light = graph.history("live light", &mut state.light, halves(view.size))?;
    let mut notes = graph.history("live light notes", &mut state.notes, halves(view.size))?;
    let history = history(camera, light.previous.as_ref().zip(notes.previous.as_ref()), motion, exposure_ratio);
    let gather = Gather { live, bvh, visible, gbuffer, view, history, rays: settings.gi_rays, specular: None };
    let sites = gather.run(graph, gpu_scene, &mut cache);
    let shader = LiveResolve {
        view,
        sites: sites.get(),
        history,
        depth,
        normals,
        light: &mut light.current,
        notes: &mut notes.current,
        site_count: sites.size,
        spacing: sites.spacing,
        frame: state.frame,
        most_frames: state.most_frames(PIXEL_FRAMES) as f32,
    };
    graph.compute("live GI: resolve", Dispatch::Grid(view.size.into()), shader);

    gathered.light = light.current;

    if gpu_scene.most_blended + gpu_scene.most_glass > 0 || gpu_scene.uses(HAS_QUADS | HAS_VOLUMETRIC_FOG) {
        let size = gathered.volume_size * UVec2::new(1, 2 * VOLUME_SLICES);
        let HistoryHandles { previous, mut current } =
            graph.history("translucency volume", &mut state.volume, halves(size))?;
        let shader = LiveVolume {
            live,
            cache: cache.get(),
            earlier: LiveLight { opaque: depth, volume: previous.as_ref().unwrap_or(depth), ..gathered.get() },
            view,
            earlier_clip: camera.earlier.clip_from_relative,
            eye_shift: history.eye_shift,
            history_scale: previous.as_ref().map_or(0.0, |_| history.scale),
            depth,
            volume: &mut current,
            has_fog: gpu_scene.uses(HAS_VOLUMETRIC_FOG).into(),
        };
        graph.compute("live GI: volume", Dispatch::Grid(size.into()), gpu_scene.specialise(shader));
        gathered.volume = current;
    } else {
        state.volume = HistoryImage::default();
    }
    Ok(Gathered { for_reflections: Some((cache, notes.previous, exposure_ratio)), ..gathered })
}

impl Gathered {
    pub(crate) fn get(&self) -> LiveLight<'_> {
        let Self { ref light, ref volume, volume_size, pixel_share, inverse_exposure, sampler_index, .. } = *self;
        LiveLight { opaque: light, volume, volume_size, pixel_share, inverse_exposure, sampler_index }
    }

    /// The shaded colour, with reflections if the camera has them: of the screen, and with live GI of all else too.
    pub(crate) fn reflect(
        &self,
        cx: &mut ViewContext<'_>,
        visible: &Visible<'_>,
        gbuffer: &GBuffer,
        shaded: Shaded,
    ) -> Result<ImageHandle> {
        let ViewContext { gpu_scene, camera, features, settings, .. } = *cx;
        let Some((cache, notes, scale)) = self.for_reflections.as_ref().filter(|_| gpu_scene.uses(HAS_SSR)) else {
            cx.history.forget::<RoughReflections>();
            return Ok(ssr::trace(cx, gbuffer, shaded));
        };
        let (live, bvh, view, mut cache) =
            (live_scene(cx), features.get::<LiveBvh>().handles(), camera.view, cache.alias());
        let (GBuffer { depth, normals, motion, .. }, mirrored, diffuse) = (gbuffer, &shaded.mirrored, &self.light);
        let kept = &mut cx.history.get::<RoughReflections>().0;
        let HistoryHandles { previous, current: mut rough } =
            cx.graph.history("rough reflections", kept, halves(view.size))?;
        let earlier = previous.as_ref().zip(notes.as_ref());
        let history = history(camera, earlier, motion, *scale);
        let gather = Gather {
            live,
            bvh,
            visible,
            gbuffer,
            view,
            history,
            rays: settings.gi_rays,
            specular: Some([mirrored, diffuse]),
        };
        let sites = gather.run(cx.graph, gpu_scene, &mut cache);
        let (site_count, spacing, frame) = (sites.size, sites.spacing, cache.get().frame);
        let shader = LiveRough {
            view,
            sites: sites.get(),
            history,
            depth,
            normals,
            mirrored,
            diffuse,
            light: &mut rough,
            site_count,
            spacing,
            frame,
        };
        cx.graph.compute("live GI: rough reflections", Dispatch::Grid(view.size.into()), shader);
        Ok(ssr::trace_with(cx, gbuffer, shaded, |graph, threads, reflections| {
            let shader = LiveReflect {
                live,
                cache: cache.get(),
                strays: &bvh.strays,
                stray_count: bvh.stray_count,
                reflections,
                visibility: &visible.targets.visibility,
                light: diffuse,
                rough: &rough,
            };
            graph.compute("live GI: reflect", threads, gpu_scene.specialise(shader));
        }))
    }
}
