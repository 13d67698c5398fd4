//! Lays the pictures of a render target's cameras over one another.

use scoria_engine::AntiAliasing;
use scoria_vk::{ImageHandle, Load};

use super::view;
use crate::error::{Error, Result};
use crate::render::common::{RenderView, Views, paint};
use crate::render::geometry::Targets;
use crate::render::gpu_scene::FrameContext;
use crate::render::post::{Output, PostChain, composite_target};
use crate::render::shaders::{HAS_LIVE_GI, HAS_MSAA, HAS_SSAO, HAS_SSR};

pub(super) fn compose(
    frame: &mut FrameContext<'_>,
    views: &mut Views,
    cameras: &[RenderView],
    size: [u32; 2],
    is_tone_mapped: bool,
) -> Result<PostChain> {
    let mut draw = |frame: &mut FrameContext<'_>, camera: &RenderView| {
        specialise(frame, camera)?;
        view::draw(&mut frame.view(camera, views.history(camera)), is_tone_mapped)
    };
    if let [only] = cameras
        && only.size == size
    {
        return draw(frame, only);
    }
    let (mut composite, mut dithers) = (composite_target(frame.graph, size), false);
    for (camera, load) in cameras.iter().zip([Load::Clear].into_iter().chain(std::iter::repeat(Load::Keep))) {
        let (chain, target) = (draw(frame, camera)?, (&mut composite, load));
        chain.resolve(
            frame.graph,
            target,
            camera.corner,
            camera.viewport.blend,
            Output::Composite,
            frame.sampler_index,
        )?;
        dithers |= chain.dithers;
    }
    Ok(PostChain::finished(composite, dithers))
}

/// Likewise for cameras that render to one texture.
pub(super) fn fill_canvas(frame: &mut FrameContext<'_>, views: &mut Views, cameras: &[RenderView]) -> Result {
    let canvas = cameras[0].viewport.target.as_ref().and_then(|it| frame.textures.canvas(frame.graph, it));
    // It may have been resized since the cameras were gathered.
    let fits =
        |canvas: &ImageHandle| cameras.iter().all(|it| it.viewport.pixels(canvas.size()) == [it.corner, it.size]);
    let Some(canvas) = canvas.filter(fits) else { return Ok(()) };
    let chain = compose(frame, views, cameras, canvas.size(), true)?;
    let composite = chain.composite(frame.graph, canvas.size(), frame.sampler_index)?;
    paint(frame.graph, &composite, &canvas, frame.sampler_index);
    Ok(())
}

/// Sets the switches that are a camera's own.
fn specialise(frame: &mut FrameContext<'_>, RenderView { effects, .. }: &RenderView) -> Result {
    let multisampled = effects.anti_aliasing == AntiAliasing::Msaa4;
    if multisampled && !Targets::can_multisample(frame.graph.device()) {
        return Err(Error::Limit("the device cannot multisample integers. Use temporal anti-aliasing".into()));
    }
    frame.gpu_scene.set_switch(HAS_MSAA, multisampled);
    frame.gpu_scene.set_switch(HAS_SSAO, effects.occlusion_radius > 0.0);
    frame.gpu_scene.set_switch(HAS_SSR, effects.reflections);
    frame.gpu_scene.set_switch(HAS_LIVE_GI, effects.live_gi);
    Ok(())
}
