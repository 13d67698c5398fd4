//! The passes that bring the atlas up to date: reset the pages that are wrong, draw still casters into those that the
//! store cannot supply, store them, draw the moving casters over all, and then the translucent ones.

use std::ops::Range;

use glam::UVec2;
use scoria_vk::{BlendDepthState, BufferHandle, Dispatch, Faces, Graph, ImageHandle, Indirect, Load, Variant};

use super::ShadowCache;
use super::movers::Suspects;
use super::translucent::TranslucentShadows;
use crate::error::Result;
use crate::render::common::{Sorted, new_counters, sort_counted};
use crate::render::geometry::DrawList;
use crate::render::geometry::meshlet::{Admission, MeshletDraws, Phase, for_meshlets};
use crate::render::gpu_scene::skinning::pose;
use crate::render::gpu_scene::{GpuSceneHandles, RenderFeatures};
use crate::render::shaders::{
    BLENDED, CASTERS_MOVING, CASTERS_STILL, CASTERS_TRANSLUCENT, CUTTING_ROLES, Caster, DISPLACED, Damage, GLOWING,
    HAS_TRANSLUCENT_SHADOWS, IMPOSTOR, LEAST_PAGE_SIZE, MASKED, PHASE_SHADOWS, Pairs, SCAN_THREADS, SHADOW_IMPOSTOR,
    SHADOW_PAGES, SHADOW_PEAKS, SHADOW_PLAIN, SHADOW_SPECIAL, STATE_USERS, ShadowCacheStatic, ShadowCull,
    ShadowImpostor, ShadowInvalidate, ShadowMap, ShadowMeshlets, ShadowPlain, ShadowPlan, ShadowReset, ShadowSpecial,
    ShadowTranslucent, TERRAIN, TRANSLUCENT_ROLES, View,
};

/// Maps are drawn in batches so small that every caster could lie in all of a batch's, so no list can overflow.
const PAIRS: u32 = 1 << 21;
const FIRST_PARTS: u32 = 16;
const LEAST_PART: u32 = 256;
const KEEPING_THREADS: u32 = 1 << 16;
/// The flags of what needs the special shader.
const SPECIAL: u32 = MASKED | BLENDED | DISPLACED | TERRAIN;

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
    /// Whether any map is a spot's or a point light's.
    pub(super) has_lamps: bool,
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
    /// The slots of the only casters that may be moving, if they are few.
    movers: Option<BufferHandle<UVec2>>,
    translucent: Option<&'a TranslucentShadows>,
}

/// The casters of one draw.
struct Casters {
    /// One of the `CASTERS_` constants.
    which: u32,
    /// Their slots, or their places among the movers.
    slots: Range<u32>,
    /// At most so many of those are of that kind.
    most: u32,
    /// Whether they are drawn only into maps that lack pages.
    only_lacking: bool,
}

impl ShadowUpdate<'_> {
    /// Its slot among the casters, and its number among the particles.
    pub(super) fn first_particle(&self) -> UVec2 {
        UVec2::new(self.gpu_scene.instance_slots, self.gpu_scene.quads.casting.start)
    }

    fn caster_slots(&self) -> u32 {
        self.gpu_scene.instance_slots + self.gpu_scene.quads.casting.len() as u32
    }

    fn has_special_casters(&self) -> bool {
        self.gpu_scene.uses(SPECIAL) || self.has_lamps && self.gpu_scene.uses(GLOWING)
    }

    /// Returns the atlas.
    pub(super) fn run(
        &self,
        graph: &mut Graph,
        cache: &mut ShadowCache,
        counters: &mut BufferHandle<u32>,
    ) -> Result<ImageHandle> {
        let (Self { gpu_scene, maps, .. }, map_count) = (self, self.maps.capacity() as u32);
        cache.translucent.take_if(|_| !gpu_scene.uses(HAS_TRANSLUCENT_SHADOWS));
        let resets_all = gpu_scene.uses(HAS_TRANSLUCENT_SHADOWS) && cache.translucent.is_none();
        if resets_all {
            cache.translucent = Some(TranslucentShadows::new(graph.device(), cache.image.desc().size)?);
        }
        let (slots, earlier_slots) = (self.caster_slots(), std::mem::replace(&mut cache.slots, self.caster_slots()));
        if slots > gpu_scene.instance_slots || slots < earlier_slots {
            cache.movers.suspect_all();
        }
        let suspects = cache.movers.take(graph)?;
        let is_quiet = matches!(suspects, Suspects::None) && !resets_all;
        if is_quiet && !self.lacking.contains(&true) {
            return Ok(graph.import_image(&cache.image));
        }
        let (movers, damages_store) = match &suspects {
            Suspects::Few { movers, damages_store } => (Some(movers.alias()), *damages_store),
            all_or_none => (None, matches!(all_or_none, Suspects::All)),
        };
        let mut work = Work {
            atlas: graph.import_image(&cache.image),
            casters: cache.casters.fit(graph, slots.max(earlier_slots) as usize)?,
            damage: graph.buffer("shadow damage", map_count.next_power_of_two() as usize),
            damaged_pages: graph.buffer("damaged pages", 1),
            counters,
            uncounted: new_counters(graph),
            movers,
            translucent: cache.translucent.as_ref(),
        };
        let (mut store, mut command) = (graph.import(&cache.store), graph.buffer("page command", 1));
        let mut pages = graph.buffer("pages", self.pages.next_power_of_two() as usize);
        graph
            .transfer("reset shadow damage")
            .clear(&mut work.damage, 0..map_count as usize)
            .clear(&mut work.damaged_pages, 0..1)
            .clear(&mut command, 0..1);
        let moving = match suspects {
            Suspects::None => 0,
            _ => self.invalidate(graph, &mut work, earlier_slots),
        };
        let Work { atlas, damage, damaged_pages, counters, .. } = &mut work;
        let (command_out, resets_all) = (&mut command, resets_all.into());
        let shader = ShadowPlan {
            maps,
            damage,
            pages: &mut pages,
            command: command_out,
            damaged_pages,
            counters,
            map_count,
            resets_all,
        };
        graph.compute("shadows: plan", Dispatch::Row(map_count * SHADOW_PAGES), shader);

        // The second index doubles as the count of commands.
        let quad = graph.upload("quad", 6, [0, 1, 2, 2, 1, 3])?;
        let shader =
            ShadowReset { maps, pages: &pages, store: &store, atlas_size: UVec2::from(atlas.size()).as_vec2() };
        let quads = || Indirect {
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
            .indirect(quads());

        self.features.after_cull(graph, gpu_scene, self.view, None);
        // A software device keeps all of a pass's triangles in memory. The most are drawn into a new atlas, and again
        // in the next frame, when it shows which casters move.
        cache.frames = cache.frames.saturating_add(1);
        let parts = if cache.frames <= 2 && graph.device().is_software() { FIRST_PARTS } else { 1 };
        let (instances, only_lacking) = (gpu_scene.instance_slots, !damages_store);
        let part = instances.div_ceil(parts).max(LEAST_PART);
        for slots in (0..instances).step_by(part as usize).map(|first| first..instances.min(first + part)) {
            self.draw(
                graph,
                &mut work,
                Casters { which: CASTERS_STILL, most: slots.len() as u32, slots, only_lacking },
            );
        }
        if damages_store || self.lacking.contains(&true) {
            let shader =
                ShadowCacheStatic { maps, pages: &pages, command: &command, atlas: &work.atlas, store: &mut store };
            graph.compute("shadows: cache static", Dispatch::Row(KEEPING_THREADS), shader);
        }
        if moving > 0 {
            let casters = Casters { which: CASTERS_MOVING, slots: 0..moving, most: moving, only_lacking: false };
            self.draw(graph, &mut work, casters);
        }
        if let Some(translucent) = work.translucent {
            translucent.reset(graph, self, &pages, quads());
            let most = (gpu_scene.most_blended + gpu_scene.most_glass + slots - instances).min(slots);
            self.draw(
                graph,
                &mut work,
                Casters { which: CASTERS_TRANSLUCENT, slots: 0..slots, most, only_lacking: is_quiet },
            );
        }
        Ok(work.atlas)
    }

    /// Marks the pages that casters have changed. Returns how many may be moving.
    fn invalidate(&self, graph: &mut Graph, work: &mut Work<'_>, earlier_slots: u32) -> u32 {
        let (Self { gpu_scene, maps, view, .. }, slots) = (self, self.caster_slots());
        let listed = work.movers.as_ref().map(|it| it.capacity() as u32);
        let shader = ShadowInvalidate {
            scene: gpu_scene.buffers(),
            casters: &mut work.casters,
            maps,
            damage: &mut work.damage,
            movers: &work.movers.as_ref().map_or(maps.cast(), BufferHandle::alias),
            quads: self.gpu_scene.quads.get(),
            mover_count: listed.unwrap_or(0),
            map_count: maps.capacity() as u32,
            first_particle: self.first_particle(),
            slots,
            earlier_slots,
            eye: view.eye,
            time: view.time,
            frame: gpu_scene.deformations.frame,
            lod_error: self.lod_error,
        };
        let threads = Dispatch::Row(listed.unwrap_or(slots.max(earlier_slots)));
        graph.compute("shadows: invalidate", threads, gpu_scene.specialise(shader));
        listed.unwrap_or(gpu_scene.instance_slots)
    }

    fn draw(
        &self,
        graph: &mut Graph,
        work: &mut Work<'_>,
        Casters { which, slots: casters, most, only_lacking }: Casters,
    ) {
        let (Self { gpu_scene, maps, .. }, map_count) = (self, self.maps.capacity() as u32);
        let (slots, lod_slots) = (self.caster_slots(), gpu_scene.lod_slots());
        let batch = (PAIRS / most).min(u32::MAX / slots).clamp(1, map_count.next_power_of_two());
        let classes = match which {
            CASTERS_TRANSLUCENT => gpu_scene.last_draw_class::<ShadowTranslucent>(TRANSLUCENT_ROLES),
            _ => gpu_scene.last_draw_class::<ShadowSpecial>(CUTTING_ROLES),
        };
        let states = match classes {
            0 if gpu_scene.uses(IMPOSTOR) => SHADOW_IMPOSTOR + 1,
            0 if self.has_special_casters() => SHADOW_SPECIAL + 1,
            0 => SHADOW_PLAIN + 1,
            classes => STATE_USERS + classes,
        };
        for first_map in (0..map_count).step_by(batch as usize) {
            let end_map = map_count.min(first_map + batch);
            if only_lacking && !self.lacking[first_map as usize..end_map as usize].contains(&true) {
                continue;
            }
            let mut found = Sorted {
                items: graph.buffer("casters found", batch as usize * most as usize),
                count: graph.buffer("caster count", 1),
            };
            graph.transfer("reset caster count").clear(&mut found.count, 0..1);
            let room = if which == CASTERS_TRANSLUCENT { Default::default() } else { gpu_scene.feedback.shadow_room };
            let (mut admission, first_key) =
                (Admission::new(graph, gpu_scene, room, SHADOW_PEAKS), DrawList::first_key(gpu_scene, states));
            let movers = work.movers.as_ref().filter(|_| which == CASTERS_MOVING);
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
                paging: admission.paging(first_key),
                movers: &movers.map_or(maps.cast(), BufferHandle::alias),
                is_listed: movers.is_some().into(),
                first_map,
                end_map,
                first_slot: casters.start,
                end_slot: casters.end,
                slots,
                lod_slots,
                first_particle: gpu_scene.instance_slots,
                quad_mesh: self.gpu_scene.quads.mesh,
                which,
                lod_error: self.lod_error,
            };
            graph.compute("shadows: cull", Dispatch::Row(casters.end - casters.start), gpu_scene.specialise(shader));
            let sorted = sort_counted(graph, found, first_key + if admission.is_open() { states } else { 0 });
            let list = DrawList::of(graph, gpu_scene, sorted, states, &mut work.uncounted);
            pose::pose(graph, gpu_scene, work.counters);

            let pairs = Pairs {
                sorted: &list.sorted,
                maps,
                damage: &work.damage,
                atlas_size: UVec2::from(work.atlas.size()).as_vec2(),
                first_map,
                slots,
                still: (which == CASTERS_STILL).into(),
                lod_error: self.lod_error,
            };
            match work.translucent.filter(|_| which == CASTERS_TRANSLUCENT) {
                Some(translucent) => translucent.draw(graph, self, &work.atlas, (&list, pairs)),
                None => {
                    let meshlets = admission
                        .is_open()
                        .then(|| self.meshlets(graph, admission, &work.casters, (&list, pairs), &mut work.uncounted));
                    self.draw_opaque(graph, &mut work.atlas, (&list, pairs), meshlets.as_ref());
                }
            }
        }
    }

    fn meshlets(
        &self,
        graph: &mut Graph,
        mut admission: Admission,
        casters: &BufferHandle<Caster>,
        (list, Pairs { maps, damage, first_map, slots, still, lod_error, .. }): (&DrawList, Pairs<'_>),
        counters: &mut BufferHandle<u32>,
    ) -> MeshletDraws {
        let (gpu_scene, mut described) = (self.gpu_scene, admission.new_described(graph));
        let shader = ShadowMeshlets {
            scene: gpu_scene.buffers(),
            list: admission.describe(gpu_scene, list, &mut described, DrawList::first_key(gpu_scene, list.states())),
            casters,
            maps,
            damage,
            first_map,
            slots,
            still,
            lod_error,
        };
        graph.compute("meshlets: instances", Dispatch::Row(SCAN_THREADS), gpu_scene.specialise(shader));
        let phase =
            Phase { phase: PHASE_SHADOWS, is_culled: true, hiz: &ImageHandle::NONE, seen: None, view: self.view };
        let mut items = admission.list(graph, gpu_scene, described, phase, counters);
        items.cull_triangles(graph, gpu_scene);
        admission.draws(graph, gpu_scene, items, list.states())
    }

    fn draw_opaque(
        &self,
        graph: &mut Graph,
        atlas: &mut ImageHandle,
        (list, pairs): (&DrawList, Pairs<'_>),
        meshlets: Option<&MeshletDraws>,
    ) {
        let (gpu_scene, scene, view) = (self.gpu_scene, self.gpu_scene.buffers(), self.view);
        let name = if pairs.still != 0 { "shadows: draw still" } else { "shadows: draw moving" };
        let mut pass = graph.raster(name, None, Some((atlas, Load::Keep)));
        pass.mode(BlendDepthState::Clamped);
        for meshlets in [None].into_iter().chain(meshlets.map(Some)) {
            let pairs = Pairs { sorted: meshlets.map_or(pairs.sorted, |it| &it.listed), ..pairs };
            let variant = |it: Variant| if meshlets.is_some() { for_meshlets(it) } else { it };
            let draws = |state: u32| {
                meshlets.map_or_else(|| list.state(gpu_scene, state, Faces::Both), |it| it.state(state, Faces::Both))
            };
            pass.shader((ShadowPlain { pairs, scene }, variant(Variant { constant: gpu_scene.flags, code: None })));
            pass.indirect(draws(SHADOW_PLAIN));
            for class in gpu_scene.variants::<ShadowSpecial>(CUTTING_ROLES).filter(|_| self.has_special_casters()) {
                let state = if class.draw_class == 0 { SHADOW_SPECIAL } else { STATE_USERS + class.draw_class - 1 };
                let shader = ShadowSpecial { pairs, scene, view, first_key: DrawList::first_key(gpu_scene, state) };
                pass.shader((shader, variant(class.variant))).indirect(draws(state));
            }
        }
        if gpu_scene.uses(IMPOSTOR) {
            pass.shader(gpu_scene.specialise(ShadowImpostor { pairs, scene, view }));
            pass.indirect(list.state(gpu_scene, SHADOW_IMPOSTOR, Faces::Both));
        }
    }
}
