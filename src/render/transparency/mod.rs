//! Transparency: transmission (glass) and alpha blending.
//!
//! Glass has a visibility buffer of its own, and refracts the picture so far. What is blended behind glass is drawn
//! before it, so that it shows through, and the rest after.

mod blend;
pub(crate) mod order;

use blend::Blending;
use scoria_vk::{ImageHandle, Load};

use super::common::blur;
use super::geometry::{GBuffer, MaterialTiles, Surfaces, Targets, Visible, color_image, rasterise};
use super::gpu_scene::ViewContext;
use super::shaders::{
    BLEND_ALL, BLEND_OVER_GLASS, BLEND_UNDER_GLASS, BLENDED, BlendPart, Lighting, TRANSMISSION, TransmissionShade,
};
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
    let [glass_keys, blend_keys] = order::cull(graph, culling, false);
    let list = gpu_scene.uses(BLENDED).then(|| order::by_depth(graph, culling, blend_keys, counters)).transpose()?;
    let blending = list.map(|list| Blending::new(graph, culling, list, lighting, depth));
    if !gpu_scene.uses(TRANSMISSION) {
        let all = BlendPart { glass_depth: &ImageHandle::NONE, part: BLEND_ALL };
        blending.iter().for_each(|it| it.draw(graph, all, &mut color, depth));
        return Ok(color);
    }

    let (list, mut glass) =
        (culling.by_state(graph, glass_keys, Surfaces::Glass, counters)?, Targets::new(graph, &culling.view, false));
    rasterise(graph, "draw transmission", culling, (&list, Surfaces::Glass, None), &mut glass, Load::Clear);
    let tiles = MaterialTiles::classify::<TransmissionShade>(graph, gpu_scene, &glass.visibility);
    let [under, over] = [BLEND_UNDER_GLASS, BLEND_OVER_GLASS].map(|part| BlendPart { glass_depth: &glass.depth, part });
    blending.iter().for_each(|it| it.draw(graph, under, &mut color, depth));
    let (blurred, mut result) = (blur(graph, &color, sampler_index), color_image(graph, &culling.view));
    let mut pass = graph.compute_pass("shade transmission");
    for class in tiles.dispatches::<TransmissionShade>() {
        let shader = TransmissionShade {
            tiles: class.tiles,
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
        class.run(&mut pass, shader);
    }
    blending.iter().for_each(|it| it.draw(graph, over, &mut result, depth));
    Ok(result)
}
