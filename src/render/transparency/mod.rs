//! Transparency: transmission (glass) and alpha blending.
//!
//! Glass has a visibility buffer of its own, and refracts the picture so far. All that is blended is drawn furthest
//! first: what lies behind glass before it, so that it shows through, and the rest after.

pub(crate) mod order;

use scoria_vk::{BlendDepthState, Dispatch, Faces, Format, Graph, ImageDesc, ImageHandle, Indirect, Load};

use super::common::{blur, copy};
use super::geometry::{DrawList, GBuffer, Targets, Visible, color_image, rasterise};
use super::gpu_scene::ViewContext;
use super::shaders::{
    BLEND_ALL, BLEND_OVER_GLASS, BLEND_UNDER_GLASS, BLENDED, BlendForward, HAS_QUADS, Lighting, TRANSMISSION,
    TransmissionShade,
};
use super::vfx::Particles;
use crate::error::Result;

/// Returns `color` with them laid over it.
pub(crate) fn draw(
    cx: &mut ViewContext<'_>,
    Visible { culling, .. }: &Visible<'_>,
    lighting: Lighting<'_>,
    mut color: ImageHandle,
    GBuffer { depth, .. }: &mut GBuffer,
) -> Result<ImageHandle> {
    let ViewContext { ref mut graph, gpu_scene, ref mut counters, sampler_index, .. } = *cx;
    if !gpu_scene.uses(TRANSMISSION | BLENDED) {
        return Ok(color);
    }
    let particles = culling.features.get::<Particles>().handles();
    let [glass_keys, blend_keys] = order::cull(graph, culling, false);
    let blended = gpu_scene.uses(BLENDED).then(|| order::by_depth(graph, culling, blend_keys, counters)).transpose()?;
    let mut glass = Targets::new(graph, &culling.view, false);
    // The depth itself is a target meanwhile.
    let opaque_depth = gpu_scene.uses(HAS_QUADS).then(|| {
        let mut kept = graph.image("opaque depth", ImageDesc::new(Format::R32_SFLOAT, depth.size()));
        copy(graph, depth, &mut kept);
        kept
    });
    let blend =
        |graph: &mut Graph, color: &mut ImageHandle, depth: &mut ImageHandle, glass_depth: &ImageHandle, part: u32| {
            let Some(DrawList { sorted, commands, counts }) = &blended else { return };
            let mut pass = graph.raster("blend", Some((color, Load::Keep)), Some((depth, Load::Keep)));
            pass.mode(BlendDepthState::Over).shader(gpu_scene.specialise(BlendForward {
                drawn: culling.drawn(),
                sorted,
                quads: particles.get(),
                quad_mesh: particles.mesh,
                lighting,
                glass_depth,
                opaque_depth: opaque_depth.as_ref().unwrap_or(&ImageHandle::NONE),
                part,
            }));
            let range = 0..commands.capacity() as u32;
            pass.indirect(Indirect {
                indices: gpu_scene.geometry(),
                commands,
                range,
                counts,
                count_index: 0,
                faces: Faces::Both,
            });
        };
    if !gpu_scene.uses(TRANSMISSION) {
        blend(graph, &mut color, depth, &ImageHandle::NONE, BLEND_ALL);
        return Ok(color);
    }

    let list = culling.by_state(graph, glass_keys, counters)?;
    rasterise(graph, "draw transmission", culling, (&list, None), &mut glass, Load::Clear);
    blend(graph, &mut color, depth, &glass.depth, BLEND_UNDER_GLASS);
    let (blurred, mut result) = (blur(graph, &color, sampler_index), color_image(graph, &culling.view));
    let shader = TransmissionShade {
        drawn: culling.drawn(),
        lighting,
        visibility: &glass.visibility,
        depth: &glass.depth,
        opaque_depth: depth,
        under: &color,
        blurred: &blurred,
        color: &mut result,
        sampler_index,
    };
    graph.compute("shade transmission", Dispatch::Grid(culling.view.size.into()), gpu_scene.specialise(shader));
    blend(graph, &mut result, depth, &glass.depth, BLEND_OVER_GLASS);
    Ok(result)
}
