//! The GPU scene: tables that mirror the world, updated with only what changed. See `shaders/gpu_scene/records.glsl`.

mod context;
mod custom;
mod feature;
mod handles;
mod instance_group;
mod light;
mod material;
mod mesh;
mod quads;
mod regions;
pub(crate) mod skinning;
mod streaming;
mod swaps;
mod tally;
mod texture;
mod tint;

use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
pub(crate) use context::{FrameContext, UploadContext, ViewContext, WriteContext};
pub(crate) use custom::{ClassVariant, compile_pass, roles_of};
#[cfg(feature = "shaders")]
pub(crate) use custom::{compile_alone, compile_joined, declares};
pub(crate) use feature::{Registration, RenderFeature, RenderFeatures, register_feature};
use glam::{Affine3A, Vec3A};
pub(crate) use handles::GpuSceneHandles;
pub(crate) use instance_group::InstanceGroups;
use light::Lights;
pub(crate) use light::{longer_axis, radius_of};
pub(crate) use material::Materials;
pub(crate) use mesh::Meshes;
pub(crate) use quads::QuadHandles;
use regions::Regions;
pub(crate) use regions::{Owners, Region};
use scoria_engine::{Cookie, Impostor, Light, MeshInstance, Scene, SceneReader, Tint, Upload};
use scoria_vk::{Device, Graph, SamplerAddressMode, SamplerDesc};
use skinning::Deformations;
use streaming::{Allowance, Feedback, Pacing};
pub(crate) use streaming::{MeshletRoom, Residency};
use swaps::PendingSwaps;
pub(crate) use texture::Textures;
use tint::Tints;

use super::common::{Clock, DebugView, RenderSettings, RenderView, Stats, Table, new_counters, scatter};
use super::shaders::{
    HAS_DEFORMED, HAS_FADES, Instance, InstanceTransform, NONE, RigidMotion, SHADOWLESS, TRANSMISSION, UNSHADOWED,
    VERTICES_DEFORMED,
};
use crate::error::Result;

pub(crate) struct GpuScene {
    reader: SceneReader,
    pub(crate) features: RenderFeatures,
    instances: Table<Instance>,
    transforms: Table<InstanceTransform>,
    instance_groups: InstanceGroups,
    regions: Regions,
    pub(crate) owners: Owners,
    lights: Lights,
    meshes: Meshes,
    deformations: Deformations,
    materials: Materials,
    swaps: PendingSwaps,
    textures: Textures,
    tints: Tints,
    feedback: Feedback,
    pacing: Pacing,
    /// Whether the frame has been given assets to preload.
    is_preloading: bool,
    clock: Clock,
    instance_count: usize,
}

impl GpuScene {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        let mut reader = SceneReader::default();
        reader.watch::<MeshInstance>();
        reader.watch::<Light>();
        reader.watch::<Cookie>();
        reader.watch::<Tint>();
        Ok(Self {
            features: RenderFeatures::new(device, &mut reader)?,
            instances: Table::new(device, "instances")?,
            transforms: Table::new(device, "transforms")?,
            instance_groups: InstanceGroups::new(device)?,
            regions: Regions::default(),
            owners: Owners::default(),
            lights: Lights::new(device)?,
            meshes: Meshes::new(device)?,
            deformations: Deformations::new(device)?,
            materials: Materials::new(device)?,
            swaps: PendingSwaps::default(),
            textures: Textures::new(),
            tints: Tints::new(device)?,
            feedback: Feedback::new(device),
            pacing: Pacing::default(),
            is_preloading: false,
            clock: Clock::default(),
            instance_count: 0,
            reader,
        })
    }

    /// Has the next frame upload assets that nothing uses yet.
    pub(crate) fn preload(&mut self, uploads: &[Upload]) {
        self.is_preloading = !uploads.is_empty();
        for upload in uploads {
            match upload {
                Upload::Mesh(mesh) => self.meshes.preload(mesh),
                Upload::Texture(texture) => self.textures.require_streamed(texture),
                Upload::Part(texture, bytes) => self.textures.begin(texture, *bytes),
                Upload::Room([whole, paged]) => self.meshes.expect(whole + self.meshes.pages.unasked_of(*paged)),
            }
        }
    }

    /// The start of every frame, whether it draws, traces or bakes: brings the GPU up to date with the world.
    pub(crate) fn begin_frame<'a>(
        &'a mut self,
        graph: &'a mut Graph,
        scene: &'a mut Scene,
        cameras: &'a [RenderView],
        settings: &'a RenderSettings,
        residency: Residency,
    ) -> Result<FrameContext<'a>> {
        if settings.time_passes {
            graph.time_passes();
        }
        cameras.iter().filter_map(|it| it.effects.grading.as_ref()).for_each(|it| self.textures.require(it));
        cameras.iter().filter_map(|it| it.viewport.target.as_ref()).for_each(|it| self.textures.require_canvas(it));
        let wants_motion = settings.debug_view == DebugView::Motion || cameras.iter().any(|it| it.needs_motion());
        // The frame before last is done by now.
        self.feedback.read(1, (&mut self.meshes, &self.materials, &mut self.textures))?;
        let gpu_scene = self.update(graph, scene, (settings, residency), wants_motion)?;
        let mut frame = FrameContext {
            counters: new_counters(graph),
            sampler_index: graph.device().sampler(SamplerDesc::smooth([SamplerAddressMode::CLAMP_TO_EDGE; 2]))?,
            graph,
            scene,
            settings,
            cameras,
            gpu_scene,
            textures: &mut self.textures,
            features: &mut self.features,
            feedback: &mut self.feedback,
            owners: &self.owners,
            casting_lights: &self.lights.casting,
        };
        RenderFeatures::lend_each(&mut frame, |it| it.features, |it, frame| it.prepare(frame)).map(|()| frame)
    }

    /// Waits for what all frames so far needed, and sends for it. Returns whether any lacked room for its meshlets.
    pub(crate) fn read_feedback(&mut self) -> Result<bool> {
        self.feedback.read(0, (&mut self.meshes, &self.materials, &mut self.textures))
    }

    /// Those that streaming has yet to bring.
    pub(crate) fn coming_bytes(&self) -> u64 {
        self.textures.bytes()[1] + self.meshes.pages.coming_bytes()
    }

    pub(crate) fn report(&self, counters: &[u32], stats: &mut Stats) {
        (stats.instances_total, stats.lights_total) = (self.instance_count, self.lights.count);
        (stats.texture_bytes, stats.geometry_bytes) = (self.textures.bytes()[0], 4 * self.meshes.ranges.taken as u64);
        stats.streaming_bytes = self.coming_bytes();
        stats.vertices_deformed = counters[VERTICES_DEFORMED] as usize;
        self.features.iter().for_each(|it| it.report(counters, stats));
    }

    /// Adds the passes that bring the tables up to date, and the textures that were required.
    fn update(
        &mut self,
        graph: &mut Graph,
        scene: &mut Scene,
        (settings, residency): (&RenderSettings, Residency),
        wants_motion: bool,
    ) -> Result<GpuSceneHandles> {
        let _span = tracing::info_span!("upload changes").entered();
        let preview_time = scene.editor_view().preview_time;
        self.clock.advance(scene.time().elapsed, preview_time);
        self.regions.begin_frame();
        self.materials.tally.begin_frame();
        let environment = scene.environment().clone();
        let changes = self.reader.read(scene);
        let tints = self.tints.update(graph, &changes.of())?;
        let mut cx = UploadContext {
            tints: &tints.records,
            meshes: &mut self.meshes,
            materials: &mut self.materials,
            textures: &mut self.textures,
            features: &mut self.features,
            environment: &environment,
            clock: self.clock,
            flags: tints.flags,
            wants_motion,
            has_moved: false,
            bounds: None,
            quads: None,
            substitutes: Vec::new(),
            regions: &mut self.regions,
        };
        RenderFeatures::lend_each(&mut cx, |it| it.features, |it, cx| it.upload(graph, changes, cx))?;
        let UploadContext { flags, wants_motion: motion, has_moved, bounds, quads, substitutes, .. } = cx;

        let (instances, impostors, tinted) =
            (&changes.of::<MeshInstance>(), &changes.of::<Impostor>(), &changes.of::<Tint>());
        let (regions @ [.., first_still, first_copy, slots], stale) = self.regions.lay_out(instances.slots())?;
        let [first_still, first_copy, slots] = [first_still, first_copy, slots].map(|it| it as usize);
        let (skin_poses, mut substitutes) = (changes.scene.skin_poses(), substitutes.iter().peekable());
        self.instance_count = instances.count();
        self.owners.begin_frame(instances.slots());
        self.materials.tally.resize(instances.slots());
        // What names assets comes before those.
        let (count, changed) = instances.changed();
        let records = changed.map(|slot| {
            self.deformations.remove(slot, &mut self.meshes);
            self.swaps.cancel(slot);
            let is_same_entity = self.owners.get(slot) == instances.entity(slot);
            self.owners.set(slot, instances.entity(slot));
            let substitute = substitutes.next_if(|it| it.0 == slot);
            let tint = instances.tint(slot, tinted).unwrap_or(NONE);
            let Some((it, _, layers)) = instances.get(slot) else {
                self.materials.tally.set(slot, None);
                instances.value(slot).iter().for_each(|hidden| self.materials.preload(&hidden.material, tint));
                return (slot, no_instance());
            };
            let (mesh, lightmap) = substitute.map_or((&it.mesh, 0), |it| (&it.1, it.2));
            let (asset, material) = (self.meshes.slot(mesh), self.materials.mesh_slot(&it.material, tint));
            let mut record = Instance {
                mesh: skin_poses.get(slot).map_or(asset, |_| self.deformations.add(slot, asset)),
                material,
                layers: layers.0,
                draw_distance: it.draw_distance,
                flags: shadow_flags(it.casts_shadows, it.receives_shadows),
                stand_in: instances.stand_in(slot, impostors).unwrap_or(NONE),
                lightmap,
                tint,
            };
            if let Some(old) = self.materials.tally.material_of(slot).filter(|_| is_same_entity) {
                record = self.swaps.hold_back((slot, record), (old, &it.material), &mut self.materials);
            }
            self.materials.tally.set(slot, Some(&record));
            (slot, record)
        });
        let instance_table = self.instances.update(graph, slots, count, records)?;
        scatter(graph, &instance_table, stale.len(), stale.clone().map(|it| (it, no_instance())))?;
        let mut allowances = Allowance::both(graph.device(), settings, residency);
        if self.meshes.pages.is_streaming() {
            let coming = [self.textures.bytes()[1], self.meshes.pages.coming_bytes()];
            self.pacing.slow(&mut allowances, coming, self.is_preloading || count > 0);
        }
        let [for_textures, for_meshes] = allowances;
        self.lights.require(changes, &mut self.textures);
        let loaded = self.meshes.load(graph, changes.scene, instances, for_meshes)?;
        let has_new_shapes = !self.meshes.written.is_empty() || !stale.is_empty() || has_moved;
        let deformations = self.deformations.update(graph, (instances, skin_poses), &mut self.meshes, &loaded)?;
        let [extrusions, chunks] = [Region::Extrusions, Region::Chunks].map(|it| self.regions.len(it));
        let meshes = self.meshes.update(graph, [deformations.slots as usize, extrusions, chunks])?;
        let materials = self.materials.update(graph, &mut self.textures, for_textures, settings.texture_compression)?;
        let swapped = self.swaps.take_ready(instances.slots(), &mut self.materials);
        swapped.iter().for_each(|(slot, record)| self.materials.tally.set(*slot, Some(record)));
        scatter(graph, &instance_table, swapped.len(), swapped.into_iter())?;

        let placed = |slot: usize| (slot, instance_transform(instances.transform(slot)));
        let ((count, moved), mut previous_transforms) = (instances.moved(), self.transforms.fit(graph, slots)?);
        if motion && (count > 0 || has_moved) {
            let (count, changed) = instances.changed();
            let old = std::mem::replace(&mut previous_transforms, graph.buffer("previous transforms", first_still));
            graph.transfer("keep transforms").copy(&old, 0..first_still, &mut previous_transforms, 0);
            scatter(graph, &previous_transforms, count, changed.map(placed))?;
        }
        let reshaped = !loaded.is_empty() || materials.displace_anew;
        let mut handles = GpuSceneHandles {
            is_changed: false,
            is_changed_widely: has_new_shapes || materials.is_written || tints.is_written,
            transforms: self.transforms.update(graph, slots, count, moved.map(placed))?,
            instance_groups: self.instance_groups.fit(graph, instances.slots(), first_copy..slots)?,
            feedback: self.feedback.handles(
                graph,
                (&self.meshes, &self.materials, &self.textures),
                deformations.records.cast(),
                for_textures,
            ),
            instances: instance_table,
            previous_transforms,
            rigid_motions: None,
            motion,
            terrains: meshes.geometry.cast(),
            impostors: meshes.geometry.cast(),
            meshes,
            materials,
            lights: self.lights.update(graph, changes, &mut self.textures, &environment)?,
            instance_slots: slots as u32,
            most_blended: self.materials.tally.blended(flags & HAS_FADES != 0) + extrusions as u32,
            most_glass: self.materials.tally.glass()
                + if self.materials.flags.in_use() & TRANSMISSION != 0 { extrusions as u32 } else { 0 },
            tints: tints.records,
            has_draw_distances: self.materials.tally.has_draw_distances(),
            regions,
            reserved_bounds: bounds,
            quads: quads.expect("their feature has uploaded them"),
            light_slots: changes.of::<Light>().slots() as u32,
            flags: u64::from(self.meshes.flags.in_use() | self.materials.flags.in_use())
                | if deformations.slots > 0 { HAS_DEFORMED } else { 0 }
                | self.lights.switches()
                | flags,
            is_drawn_over: false,
            clock: self.clock,
            deformations,
            programs: self.materials.customs.programs.clone(),
            sun: self.lights.brightest_sun(|it| it.under),
            sun_above_air: self.lights.brightest_sun(|it| it.above),
        };
        let mut rigid_motions = Vec::new();
        let mut cx = WriteContext {
            rigid_motions: &mut rigid_motions,
            gpu_scene: &mut handles,
            deformations: &self.deformations,
            textures: &mut self.textures,
            instance_groups: &mut self.instance_groups,
            features: &mut self.features,
        };
        let writes = graph.lasting_writes();
        RenderFeatures::lend_each(&mut cx, |it| it.features, |it, cx| it.write(graph, changes, cx))?;
        if motion && !rigid_motions.is_empty() {
            handles.rigid_motions = Some(graph.upload("rigid motions", rigid_motions.len(), rigid_motions)?);
        }
        handles.is_changed = graph.lasting_writes() > 0;
        handles.is_changed_widely |= graph.lasting_writes() > writes;
        self.instance_groups.update(graph, instances, reshaped, &handles).map(|()| handles)
    }
}

/// The record of a slot that shows nothing.
pub(crate) fn no_instance() -> Instance {
    Instance { mesh: NONE, tint: NONE, ..Instance::zeroed() }
}

pub(crate) fn shadow_flags(casts: bool, receives: bool) -> u32 {
    (if casts { 0 } else { SHADOWLESS }) | if receives { 0 } else { UNSHADOWED }
}

/// That of `slots`, if what carries them has moved since the frame before.
pub(crate) fn rigid_motion(slots: Range<usize>, earlier: &Affine3A, now: &Affine3A) -> Option<RigidMotion> {
    let back = (earlier != now).then(|| (earlier.as_daffine3() * now.as_daffine3().inverse()).as_affine3a())?;
    let [first_slot, end_slot] = [slots.start, slots.end].map(|it| it as u32);
    back.is_finite().then(|| RigidMotion { first_slot, end_slot, back: instance_transform(&back) })
}

/// A transform that is not finite collapses its instance to a point, which draws nothing.
#[inline]
pub(crate) fn instance_transform(world: &Affine3A) -> InstanceTransform {
    let zero = world.x_axis * 0.0 + world.y_axis * 0.0 + world.z_axis * 0.0 + world.translation * 0.0;
    match zero == Vec3A::ZERO {
        true => InstanceTransform {
            x: world.x_axis.into(),
            y: world.y_axis.into(),
            z: world.z_axis.into(),
            origin: world.translation.into(),
        },
        false => InstanceTransform::zeroed(),
    }
}
