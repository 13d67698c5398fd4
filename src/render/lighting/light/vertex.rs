//! Lighting at vertices. The instances that ask for it are drawn once more, and shading reads the result.

use scoria_vk::{Dispatch, Faces, ImageHandle, Load};

use super::BinnedLights;
use crate::error::Result;
use crate::render::common::{new_counters, sort};
use crate::render::geometry::{Culling, DrawList, Targets, Visible, color_image};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{Lighting, VERTEX_LIT, VertexLightCull, VertexLightSum};

/// None if no material asks for it.
pub(crate) fn sum(
    cx: &mut ViewContext<'_>,
    Visible { culling, targets: Targets { visibility, .. }, .. }: &Visible<'_>,
    lights: &BinnedLights,
    lighting: Lighting<'_>,
) -> Result<Option<ImageHandle>> {
    if !cx.gpu_scene.uses(VERTEX_LIT) {
        return Ok(None);
    }
    let graph = &mut *cx.graph;
    let Culling { gpu_scene, slots, ref visits, ref history, ref selected_lods, .. } = *culling;
    let (mut keys, mut uncounted) = (graph.buffer("vertex light keys", slots as usize), new_counters(graph));
    let shader = VertexLightCull { scene: gpu_scene.buffers(), visits, history, selected_lods, keys: &mut keys, slots };
    graph.compute("cull vertex-lit", Dispatch::Row(slots), shader);
    let sorted = sort(graph, keys, gpu_scene.lod_slots())?;
    let (list, mut sums) =
        (DrawList::of(graph, gpu_scene, sorted, 1, &mut uncounted), color_image(graph, &culling.view));
    let shader = VertexLightSum {
        drawn: culling.drawn(),
        sorted: &list.sorted,
        lighting,
        lights: &gpu_scene.lights,
        light_keys: &lights.keys,
        light_slots: gpu_scene.light_slots,
        visibility,
    };
    graph
        .raster("light vertices", Some((&mut sums, Load::Clear)), None)
        .shader(gpu_scene.specialise(shader))
        .indirect(list.state(gpu_scene, 0, Faces::Both));
    Ok(Some(sums))
}
