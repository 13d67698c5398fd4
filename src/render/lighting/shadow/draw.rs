//! The passes that bring the atlas up to date: reset the pages that are wrong, draw still casters into those that the
//! store cannot supply, store them, and draw the moving casters over all.

use std::ops::Range;

use glam::UVec2;
use scoria_vk::{BlendDepthState, BufferHandle, Dispatch, Faces, Graph, ImageHandle, Indirect, Load};

use super::ShadowCache;
use crate::error::Result;
use crate::render::common::{Sorted, new_counters, sort_counted};
use crate::render::geometry::DrawList;
use crate::render::gpu_scene::skinning::pose;
use crate::render::gpu_scene::{GpuSceneHandles, RenderFeatures};
use crate::render::shaders::{
    BLENDED, Caster, DISPLACED, Damage, IMPOSTOR, LEAST_PAGE_SIZE, MASKED, Pairs, SHADOW_IMPOSTOR, SHADOW_PAGES,
    SHADOW_PLAIN, SHADOW_SPECIAL, SHAPING_ROLES, STATE_USERS, ShadowCacheStatic, ShadowCull, ShadowImpostor,
    ShadowInvalidate, ShadowMap, ShadowPlain, ShadowPlan, ShadowReset, ShadowSpecial, TERRAIN, View,
};

/// Maps are drawn in batches so small that every caster could lie in all of a batch's, so no list can overflow.
const PAIRS: u32 = 1 << 21;
const FIRST_PARTS: u32 = 16;
const LEAST_PART: u32 = 256;
const KEEPING_THREADS: u32 = 1 << 16;

pub(super) fn pages(size: u32) -> u32 {
    (size / LEAST_PAGE_SIZE).min(SHADOW_PAGES).pow(2)
}

pub(super) struct ShadowUpdate<'a> {
    pub(super) gpu_scene: &'a GpuSceneHandles,
    pub(super) features: &'a RenderFeatures,
    pub(super) maps: &'a BufferHandle<ShadowMap>,
    /// For each, whether the atlas lacks any of its pages.
    pub(super) lacking: &'a [bool],
    /// Of all maps.
    pub(super) pages: u32,
    /// The main camera's.
    pub(super) view: View,
    pub(super) lod_error: f32,
}

/// What the passes hand on.
struct Work<'a> {
    atlas: ImageHandle,
    casters: BufferHandle<Caster>,
    damage: BufferHandle<Damage>,
    damaged_pages: BufferHandle<u32>,
    counters: &'a mut BufferHandle<u32>,
    /// Stands in for those where casters are not to be counted.
    uncounted: BufferHandle<u32>,
    /// Whether any caster may have changed or be moving. If not, only pages that are lacking are drawn.
    is_restless: bool,
}

impl ShadowUpdate<'_> {
    /// Returns the atlas.
    pub(super) fn run(
        &self,
        graph: &mut Graph,
        cache: &mut ShadowCache,
        counters: &mut BufferHandle<u32>,
    ) -> Result<ImageHandle> {
        let is_restless = cache.restless_frames > 0;
        cache.restless_frames -= u32::from(is_restless);
        if !is_restless && !self.lacking.contains(&true) {
            return Ok(graph.import_image(&cache.image));
        }
        let (Self { gpu_scene, maps, view, .. }, map_count) = (self, self.maps.capacity() as u32);
        let (slots, earlier_slots) =
            (gpu_scene.instance_slots, std::mem::replace(&mut cache.slots, gpu_scene.instance_slots));
        let mut work = Work {
            atlas: graph.import_image(&cache.image),
            casters: cache.casters.fit(graph, slots.max(earlier_slots) as usize)?,
            damage: graph.buffer("shadow damage", map_count.next_power_of_two() as usize),
            damaged_pages: graph.buffer("damaged pages", 1),
            counters,
            uncounted: new_counters(graph),
            is_restless,
        };
        let (mut store, mut command) = (graph.import(&cache.store), graph.buffer("page command", 1));
        let mut pages = graph.buffer("pages", self.pages.next_power_of_two() as usize);
        let Work { atlas, casters, damage, damaged_pages, counters, .. } = &mut work;
        graph
            .transfer("reset shadow damage")
            .clear(damage, 0..map_count as usize)
            .clear(damaged_pages, 0..1)
            .clear(&mut command, 0..1);

        let shader = ShadowInvalidate {
            scene: gpu_scene.buffers(),
            casters,
            maps,
            damage,
            map_count,
            slots,
            earlier_slots,
            eye: view.eye,
            time: view.time,
            frame: gpu_scene.deformations.frame,
            lod_error: self.lod_error,
        };
        if is_restless {
            graph.compute("shadows: invalidate", Dispatch::Row(slots.max(earlier_slots)), gpu_scene.specialise(shader));
        }
        let shader =
            ShadowPlan { maps, damage, pages: &mut pages, command: &mut command, damaged_pages, counters, map_count };
        graph.compute("shadows: plan", Dispatch::Row(map_count * SHADOW_PAGES), shader);

        // The second index doubles as the count of commands.
        let quad = graph.upload("quad", 6, [0, 1, 2, 2, 1, 3])?;
        let shader =
            ShadowReset { maps, pages: &pages, store: &store, atlas_size: UVec2::from(atlas.size()).as_vec2() };
        let quads = Indirect {
            indices: &quad,
            commands: &command,
            range: 0..1,
            counts: &quad,
            count_index: 1,
            faces: Faces::Both,
        };
        graph
            .raster("shadows: reset pages", None, Some((atlas, Load::Keep)))
            .mode(BlendDepthState::Replace)
            .shader(shader)
            .indirect(quads);

        self.features.after_cull(graph, gpu_scene, *view, None);
        // A software device keeps all of a pass's triangles in memory. The most are drawn into a new atlas, and again
        // in the next frame, when it shows which casters move.
        cache.frames = cache.frames.saturating_add(1);
        let parts = if cache.frames <= 2 && graph.device().is_software() { FIRST_PARTS } else { 1 };
        let part = slots.div_ceil(parts).max(LEAST_PART);
        for first in (0..slots).step_by(part as usize) {
            self.draw(graph, &mut work, true, first..slots.min(first + part));
        }
        let shader =
            ShadowCacheStatic { maps, pages: &pages, command: &command, atlas: &work.atlas, store: &mut store };
        graph.compute("shadows: cache static", Dispatch::Row(KEEPING_THREADS), shader);
        if is_restless {
            self.draw(graph, &mut work, false, 0..slots);
        }
        Ok(work.atlas)
    }

    fn draw(&self, graph: &mut Graph, work: &mut Work<'_>, still: bool, casters: Range<u32>) {
        let (Self { gpu_scene, maps, .. }, map_count) = (self, self.maps.capacity() as u32);
        let (slots, lod_slots) = (gpu_scene.instance_slots, gpu_scene.lod_slots());
        let batch = (PAIRS / casters.len() as u32).min(u32::MAX / slots).clamp(1, map_count.next_power_of_two());
        let is_special = gpu_scene.uses(MASKED | BLENDED | DISPLACED | TERRAIN);
        let states = match gpu_scene.last_draw_class::<ShadowSpecial>(SHAPING_ROLES) {
            0 if gpu_scene.uses(IMPOSTOR) => SHADOW_IMPOSTOR + 1,
            0 if is_special => SHADOW_SPECIAL + 1,
            0 => SHADOW_PLAIN + 1,
            classes => STATE_USERS + classes,
        };
        for first_map in (0..map_count).step_by(batch as usize) {
            let end_map = map_count.min(first_map + batch);
            if !work.is_restless && !self.lacking[first_map as usize..end_map as usize].contains(&true) {
                continue;
            }
            let mut found = Sorted {
                items: graph.buffer("casters found", batch as usize * casters.len()),
                count: graph.buffer("caster count", 1),
            };
            graph.transfer("reset caster count").clear(&mut found.count, 0..1);
            let shader = ShadowCull {
                scene: gpu_scene.buffers(),
                deformations: &mut gpu_scene.deformations.records.alias(),
                casters: &work.casters,
                maps,
                damage: &mut work.damage,
                damaged_pages: &work.damaged_pages,
                pairs: &mut found.items,
                pair_count: &mut found.count,
                counters: work.counters,
                first_map,
                end_map,
                first_slot: casters.start,
                end_slot: casters.end,
                slots,
                lod_slots,
                still: still.into(),
                lod_error: self.lod_error,
            };
            graph.compute("shadows: cull", Dispatch::Row(casters.end - casters.start), gpu_scene.specialise(shader));
            let sorted = sort_counted(graph, found, DrawList::first_key(gpu_scene, states));
            let list = DrawList::of(graph, gpu_scene, sorted, states, &mut work.uncounted);
            pose::pose(graph, gpu_scene, work.counters);

            let atlas_size = UVec2::from(work.atlas.size()).as_vec2();
            let pairs = Pairs {
                sorted: &list.sorted,
                maps,
                damage: &work.damage,
                atlas_size,
                first_map,
                slots,
                still: still.into(),
                lod_error: self.lod_error,
            };
            let name = if still { "shadows: draw still" } else { "shadows: draw moving" };
            let mut pass = graph.raster(name, None, Some((&mut work.atlas, Load::Keep)));
            let plain = gpu_scene.specialise(ShadowPlain { pairs, scene: gpu_scene.buffers() });
            pass.mode(BlendDepthState::Clamped).shader(plain).indirect(list.state(
                gpu_scene,
                SHADOW_PLAIN,
                Faces::Both,
            ));
            for class in gpu_scene.variants::<ShadowSpecial>(SHAPING_ROLES).filter(|_| is_special) {
                let state = if class.draw_class == 0 { SHADOW_SPECIAL } else { STATE_USERS + class.draw_class - 1 };
                let first_key = DrawList::first_key(gpu_scene, state);
                let shader = ShadowSpecial { pairs, scene: gpu_scene.buffers(), view: self.view, first_key };
                pass.shader((shader, class.variant)).indirect(list.state(gpu_scene, state, Faces::Both));
            }
            if gpu_scene.uses(IMPOSTOR) {
                pass.shader(gpu_scene.specialise(ShadowImpostor {
                    pairs,
                    scene: gpu_scene.buffers(),
                    view: self.view,
                }));
                pass.indirect(list.state(gpu_scene, SHADOW_IMPOSTOR, Faces::Both));
            }
        }
    }
}
