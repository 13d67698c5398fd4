//! TAA: temporal anti-aliasing and upsampling, after Karis, "High Quality Temporal Supersampling", 2014.
//! See `shaders/post/taa.comp.glsl`.

use scoria_engine::{AntiAliasing, ToneMap};
use scoria_vk::{Dispatch, Format, HistoryHandles, HistoryImage, ImageDesc, ImageHandle, Variant};

use crate::error::Result;
use crate::render::common::copy;
use crate::render::geometry::{GBuffer, color_image};
use crate::render::gpu_scene::{GpuSceneHandles, ViewContext};
use crate::render::shaders::{BLENDED, HAS_WATER, PostTaa, TRANSMISSION};

/// The picture and its notes.
#[derive(Default)]
struct TaaHistory([HistoryImage; 3]);

/// A copy of the picture before anything transparent is drawn over it, if that is to happen. [`resolve`] tells from it what was.
pub(crate) fn keep_opaque(cx: &mut ViewContext<'_>, color: &ImageHandle) -> Option<ImageHandle> {
    ((is_blended_over(cx.gpu_scene) || cx.gpu_scene.most_glass > 0)
        && cx.camera.effects.anti_aliasing == AntiAliasing::Temporal)
        .then(|| {
            let mut kept = color_image(cx.graph, &cx.camera.view);
            copy(cx.graph, color, &mut kept);
            kept
        })
}

fn is_blended_over(gpu_scene: &GpuSceneHandles) -> bool {
    gpu_scene.uses(BLENDED) || gpu_scene.is_drawn_over
}

/// Returns the picture at its full size; or as it is, if the camera has no TAA.
pub(crate) fn resolve(
    cx: &mut ViewContext<'_>,
    color: ImageHandle,
    opaque: Option<&ImageHandle>,
    visibility: &ImageHandle,
    GBuffer { depth, mesh_depth, motion, glass, medium, .. }: &GBuffer,
) -> Result<ImageHandle> {
    let ViewContext { ref mut graph, gpu_scene, camera, sampler_index, .. } = *cx;
    if camera.effects.anti_aliasing != AntiAliasing::Temporal {
        cx.history.forget::<TaaHistory>();
        return Ok(color);
    }
    let (TaaHistory([picture, notes, wires]), color) = (cx.history.get(), &color);
    let (desc, view) = (ImageDesc::new(Format::R16G16B16A16_SFLOAT, camera.size), &camera.view);
    let HistoryHandles { previous: history, current: mut result } = graph.history("TAA history", picture, desc)?;
    let HistoryHandles { previous: earlier_notes, current: mut notes } = graph.history("TAA notes", notes, desc)?;
    let HistoryHandles { previous: earlier_wires, current: mut wires } =
        graph.history("TAA wires", wires, ImageDesc::new(Format::R32_SFLOAT, camera.size))?;
    // A cut forgets them.
    let earlier = history.as_ref().zip(earlier_notes.as_ref()).filter(|_| camera.seconds.is_some());
    let (remembers, (history, earlier_notes)) = (earlier.is_some(), earlier.unwrap_or((color, color)));
    let shader = PostTaa {
        instances: &gpu_scene.instances,
        slots: gpu_scene.instance_slots,
        visibility,
        color,
        opaque: opaque.unwrap_or(color),
        depth,
        mesh_depth,
        motion,
        glass_depth: glass.as_ref().map_or(depth, |it| &it[0]),
        glass_motion: glass.as_ref().map_or(motion, |it| &it[1]),
        history,
        earlier_notes,
        earlier_wires: earlier_wires.as_ref().unwrap_or(color),
        result: &mut result,
        notes: &mut notes,
        wires: &mut wires,
        drawn_size: view.size,
        size: camera.size.into(),
        jitter: view.jitter,
        sampler_index,
        remembers: remembers.into(),
        shoulder: if matches!(camera.camera.tone_map, ToneMap::Aces | ToneMap::Agx) { 0.4 } else { 1.0 },
    };
    let uses = [
        (BLENDED.into(), is_blended_over(gpu_scene)),
        (TRANSMISSION.into(), glass.is_some()),
        (HAS_WATER, medium.is_some()),
    ];
    let variant = Variant { constant: uses.into_iter().filter(|it| it.1).map(|it| it.0).sum(), code: None };
    graph.compute("TAA", Dispatch::Grid(camera.size), (shader, variant));
    Ok(result)
}
