//! Transparency: transmission (glass) and alpha blending, from the back to the front. Each layer of glass refracts the
//! picture so far, so what is blended is drawn in parts: behind the layers, between them, and before them.

mod blend;
pub(crate) mod order;
mod transmission;

use blend::Blending;
use scoria_vk::ImageHandle;
use transmission::Glass;

use super::geometry::{GBuffer, Visible};
use super::gpu_scene::ViewContext;
use super::shaders::{
    BLEND_ALL, BLEND_BETWEEN_GLASS, BLEND_OVER_GLASS, BLEND_UNDER_GLASS, BLENDED, HAS_WATER, Lighting, Medium,
    TRANSMISSION,
};
use crate::error::Result;

/// What all transparent surfaces are drawn with.
#[derive(Clone, Copy)]
struct Surroundings<'a> {
    lighting: Lighting<'a>,
    medium: Medium<'a>,
    /// Without water, since they show under that.
    opaque_depth: &'a ImageHandle,
    sampler_index: u32,
    /// Masks those of the scene.
    flags: u64,
}

/// Returns `color` with them laid over it.
pub(crate) fn draw(
    cx: &mut ViewContext<'_>,
    Visible { culling, .. }: &Visible<'_>,
    lighting: Lighting<'_>,
    mut color: ImageHandle,
    gbuffer: &mut GBuffer,
) -> Result<ImageHandle> {
    let ViewContext { ref mut graph, gpu_scene, ref mut counters, sampler_index, .. } = *cx;
    if !gpu_scene.uses(TRANSMISSION | BLENDED) {
        return Ok(color);
    }
    let (none, no_waters) = (&ImageHandle::NONE, gpu_scene.tints.cast());
    let medium = match &gbuffer.medium {
        Some(it) => Medium {
            waters: &it.waters,
            surface: &it.surface,
            body: &it.body,
            surface_depth: &gbuffer.depth,
            unused: 0,
        },
        None => Medium { waters: &no_waters, surface: none, body: none, surface_depth: none, unused: 0 },
    };
    let flags = if gbuffer.medium.is_some() { !0 } else { !HAS_WATER };
    let around = &Surroundings { lighting, medium, opaque_depth: &gbuffer.mesh_depth, sampler_index, flags };

    let [glass_keys, blend_keys] = order::cull(graph, culling, false);
    let list = gpu_scene.uses(BLENDED).then(|| order::by_depth(graph, culling, blend_keys, counters)).transpose()?;
    let blending = list.map(|list| Blending::new(graph, culling, list, around));
    if gpu_scene.most_glass == 0 {
        blending.iter().for_each(|it| it.draw(graph, (BLEND_ALL, [none; 2]), &mut color));
        return Ok(color);
    }

    let glass = Glass::new(graph, culling, glass_keys, counters)?;
    let depths = glass.layers.each_ref().map(|it| &it.targets.depth);
    glass.draw_tail(graph, around, &mut color);
    for (part, layer) in [(BLEND_UNDER_GLASS, 1), (BLEND_BETWEEN_GLASS, 0)] {
        blending.iter().for_each(|it| it.draw(graph, (part, depths), &mut color));
        color = glass.shade(graph, around, layer, &color);
    }
    blending.iter().for_each(|it| it.draw(graph, (BLEND_OVER_GLASS, depths), &mut color));
    gbuffer.glass = Some(glass.motion(cx));
    Ok(color)
}
