//! One camera's picture, from top to bottom.

use scoria_engine::Stage;

use crate::error::Result;
use crate::render::geometry::{GBuffer, motion, texture_feedback, visibility};
use crate::render::gi::{live, path_tracer, probe};
#[cfg(feature = "shaders")]
use crate::render::gpu_pass;
use crate::render::gpu_scene::ViewContext;
use crate::render::lighting::{Shadows, SkyLight, fog, light, ssao};
use crate::render::overlay::{debug, gizmo, outline, pick};
use crate::render::post::{PostChain, custom_pass, depth_of_field, motion_blur, taa};
use crate::render::shaders::Lighting;
use crate::render::{outdoors, transparency, vfx};

/// A step that the camera or the scene has no use for adds nothing, and the graph drops the passes whose results
/// nothing reads.
pub(super) fn draw(cx: &mut ViewContext<'_>, is_tone_mapped: bool) -> Result<PostChain> {
    let (camera, features) = (cx.camera, cx.features);

    // Frustum and HiZ culling in two phases, each drawn into the visibility buffer.
    let visible = visibility::draw(cx)?;
    texture_feedback::count(cx, &visible);
    pick::read(cx, &visible)?;
    let mut gbuffer = GBuffer::new(cx, &visible);
    motion::vectors(cx, &visible, &mut gbuffer);

    let lights = light::bin(cx, &gbuffer.depth)?;
    let decals = vfx::decal::cull::bin(cx, &gbuffer.depth)?;
    let probes = probe::bin(cx, &gbuffer.depth)?;
    let fog = fog::bin(cx, &gbuffer.depth)?;
    let live = live::gather(cx, &visible, &gbuffer)?;
    let mut lighting = Lighting {
        bins: lights.bins.get(),
        lights: &lights.visible,
        ibl: features.get::<SkyLight>().ibl(&camera.view),
        shadows: features.get::<Shadows>().maps(camera),
        decals: decals.get(),
        probes: probes.get(),
        live: live.get(),
        fog: fog.get(cx, &lights.bins),
        exposure: camera.view.exposure,
        unlit_exposure: camera.view.unlit_exposure,
        unused: 0,
    };
    let froxels = fog::scatter(cx, lighting, &gbuffer.depth);
    lighting.fog.froxels = &froxels;

    let occlusion = ssao::ambient(cx, &gbuffer);
    let vertex_light = light::vertex::sum(cx, &visible, &lights, lighting)?;
    let backdrop = features.get::<SkyLight>().backdrop(camera);
    let shaded = visibility::shade(cx, &visible, lighting, backdrop, [occlusion, vertex_light]);
    let mut color = live.reflect(cx, &visible, &gbuffer, shaded)?;
    outdoors::water::draw(cx, &visible, lighting, &mut color, &mut gbuffer)?;
    custom_pass::run(cx, &Stage::Opaque, &mut color, &gbuffer)?;

    let opaque = taa::keep_opaque(cx, &color);
    color = transparency::draw(cx, &visible, lighting, color, &mut gbuffer)?;
    #[cfg(feature = "shaders")]
    gpu_pass::draw(cx, &mut color, &mut gbuffer.depth)?;
    probes.show(cx, &mut color, &mut gbuffer.depth);
    // The path tracer and a debug view each replace the picture, if they are on.
    color = path_tracer::accumulate::trace(cx)?.unwrap_or(color);
    color = depth_of_field::apply(cx, color, &gbuffer);
    color = debug::show(cx, &visible, &gbuffer, &lights).unwrap_or(color);

    color = taa::resolve(cx, color, opaque.as_ref(), &visible.targets.visibility, &gbuffer)?;
    color = motion_blur::apply(cx, color, &gbuffer);
    custom_pass::run(cx, &Stage::Radiance, &mut color, &gbuffer)?;
    let mut chain = PostChain::exposed(cx, color)?;
    if is_tone_mapped {
        chain = chain.with_tone_map(cx)?;
        custom_pass::run_on_display(cx, &mut chain, &gbuffer)?;
        outline::draw(cx, &visible, &mut chain)?;
        #[cfg(feature = "text")]
        crate::render::overlay::text::draw(cx, &gbuffer, &mut chain)?;
        gizmo::draw(cx, &gbuffer, &mut chain)?;
    }
    Ok(chain)
}
