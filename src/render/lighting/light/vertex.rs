//! Lighting at vertices. The instances that ask for it are drawn once more, and shading reads the result.

use scoria_vk::{Dispatch, Faces, ImageHandle, Load};

use super::BinnedLights;
use crate::error::Result;
use crate::render::common::{new_counters, sort};
use crate::render::geometry::{Culling, DrawList, Targets, Visible, color_image};
use crate::render::gpu_scene::ViewContext;
use crate::render::shaders::{Lighting, ROLE_VERTEX_LIT, STATE_USERS, VERTEX_LIT, VertexLightCull, VertexLightSum};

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
    let shader = VertexLightCull {
        scene: gpu_scene.buffers(),
        visits,
        history,
        selected_lods,
        keys: &mut keys,
        slots,
        lod_slots: gpu_scene.lod_slots(),
    };
    graph.compute("cull vertex-lit", Dispatch::Row(slots), gpu_scene.specialise(shader));
    let state_of = |draw_class: u32| if draw_class == 0 { 0 } else { STATE_USERS + draw_class - 1 };
    let states = state_of(gpu_scene.last_draw_class::<VertexLightSum>(ROLE_VERTEX_LIT)) + 1;
    let sorted = sort(graph, keys, DrawList::first_key(gpu_scene, states))?;
    let (list, mut sums) =
        (DrawList::of(graph, gpu_scene, sorted, states, &mut uncounted), color_image(graph, &culling.view));
    let shader = VertexLightSum {
        drawn: culling.drawn(),
        sorted: &list.sorted,
        lighting,
        lights: &gpu_scene.lights,
        light_keys: &lights.keys,
        light_slots: gpu_scene.light_slots,
        visibility,
    };
    let mut pass = graph.raster("light vertices", Some((&mut sums, Load::Clear)), None);
    for class in gpu_scene.variants::<VertexLightSum>(ROLE_VERTEX_LIT) {
        pass.shader((shader, class.variant)).indirect(list.state(gpu_scene, state_of(class.draw_class), Faces::Both));
    }
    Ok(Some(sums))
}
