//! The GPU scene: tables that mirror the world, updated with only what changed. See `shaders/gpu_scene/records.glsl`.

mod custom;
mod feature;
mod instance_group;
mod light;
mod material;
mod mesh;
mod regions;
pub(crate) mod skinning;
mod texture;

use std::sync::Arc;

use bytemuck::Zeroable;
use custom::Programs;
pub(crate) use custom::compile_pass;
pub(crate) use feature::{RenderFeature, RenderFeatures, Shared};
use glam::{Affine3A, Vec3A};
use instance_group::InstanceGroupHandles;
pub(crate) use instance_group::InstanceGroups;
use light::Lights;
use material::MaterialHandles;
pub(crate) use material::Materials;
use mesh::MeshHandles;
pub(crate) use mesh::{Meshes, pack_direction};
use regions::ProceduralInstances;
use scoria_engine::legion::Entity;
use scoria_engine::{Impostor, Light, MeshInstance, Scene, SceneReader, Upload};
use scoria_vk::{BufferHandle, Device, Graph, Shader, Variant};
use skinning::{DeformHandles, Deformations};
pub(crate) use texture::Textures;

use super::common::{Clock, Table, table};
use super::frame::features;
use super::gi::Lightmaps;
use super::shaders::{
    self, DEFORMED, GpuSceneBuffers, Instance, InstanceTransform, LIGHTMAPPED, MeshLod, NONE, SHADOWLESS, TERRAIN,
    UNSHADOWED,
};
use crate::error::Result;

pub(super) struct GpuScene {
    reader: SceneReader,
    /// The handles share it during a frame.
    features: Arc<RenderFeatures>,
    instances: Table<Instance>,
    transforms: Table<InstanceTransform>,
    instance_groups: InstanceGroups,
    pub(super) lights: Lights,
    meshes: Meshes,
    deformations: Deformations,
    materials: Materials,
    clock: Clock,
    procedural: ProceduralInstances,
    lightmaps: Lightmaps,
    /// By the slots of instances.
    owners: Vec<Option<Entity>>,
    /// The slots that the last update gave another owner, with the one before.
    pub(super) handed_over: Vec<(usize, Option<Entity>)>,
    pub(super) textures: Textures,
    pub(super) instance_count: usize,
}

/// The tables, in the frame being built.
pub(super) struct GpuSceneHandles {
    /// Whether any has changed since the frame before.
    pub(super) is_changed: bool,
    pub(super) instances: BufferHandle<Instance>,
    pub(super) transforms: BufferHandle<InstanceTransform>,
    /// Those of the frame before, if motion was asked for. An instance that is new or changed has its present one.
    pub(super) previous_transforms: BufferHandle<InstanceTransform>,
    pub(super) motion: bool,
    pub(super) instance_groups: InstanceGroupHandles,
    pub(super) deformations: DeformHandles,
    pub(crate) meshes: MeshHandles,
    materials: MaterialHandles,
    pub(super) lights: BufferHandle<shaders::Light>,
    /// See [`procedural`] for their order.
    pub(super) instance_slots: u32,
    first_reserved: u32,
    pub(crate) first_impostor: u32,
    /// From here on, there are no earlier transforms.
    pub(super) first_still: u32,
    terrains: BufferHandle<shaders::Terrain>,
    impostors: BufferHandle<shaders::Impostor>,
    pub(super) light_slots: u32,
    /// All that the scene uses.
    pub(crate) flags: u32,
    features: Arc<RenderFeatures>,
    programs: Programs,
    /// The brightest.
    pub(super) sun: Option<shaders::Light>,
    pub(super) clock: Clock,
}

impl GpuSceneHandles {
    pub(super) fn buffers(&self) -> GpuSceneBuffers<'_> {
        let Self { instances, transforms, meshes: MeshHandles { records: meshes, lods, geometry, .. }, .. } = self;
        let MaterialHandles { records: materials, maps, parameters, .. } = &self.materials;
        let (terrains, impostors, first_impostor) = (&self.terrains, &self.impostors, self.first_impostor);
        GpuSceneBuffers {
            instances,
            transforms,
            meshes,
            lods,
            materials,
            maps,
            parameters,
            geometry,
            terrains,
            impostors,
            first_impostor,
        }
    }

    pub(super) fn geometry(&self) -> &BufferHandle<u32> {
        &self.meshes.geometry
    }

    pub(crate) fn feature<F: RenderFeature>(&self) -> &F {
        self.features.get()
    }

    pub(crate) fn features(&self) -> impl Iterator<Item = &dyn RenderFeature> {
        self.features.iter()
    }

    /// See [`RenderFeature::after_cull`].
    pub(crate) fn after_cull(&self, graph: &mut Graph, view: shaders::View, visibility: Option<&BufferHandle<u32>>) {
        self.features().for_each(|it| it.after_cull(graph, self, view, visibility));
    }

    /// The first instance and the first mesh record of those that features have reserved.
    pub(crate) fn first_reserved(&self) -> [u32; 2] {
        [self.first_reserved, self.meshes.first_reserved]
    }

    pub(super) fn lods(&self) -> &BufferHandle<MeshLod> {
        &self.meshes.lods
    }

    pub(super) fn lod_slots(&self) -> u32 {
        self.meshes.lod_slots as u32
    }

    pub(super) fn uses(&self, any: u32) -> bool {
        self.flags & any != 0
    }

    /// A shader, with only the features that the scene uses and with its users' materials.
    pub(super) fn specialise<S: Shader>(&self, shader: S) -> (S, Variant) {
        (shader, Variant { constant: self.flags, code: self.programs.get(S::program().name).cloned() })
    }
}

impl GpuScene {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        let mut reader = SceneReader::default();
        reader.watch::<MeshInstance>();
        reader.watch::<Light>();
        Ok(Self {
            features: Arc::new(features::all(device, &mut reader)?),
            instances: Table::new(device, "instances")?,
            transforms: Table::new(device, "transforms")?,
            instance_groups: InstanceGroups::new(device)?,
            lights: Lights::new(device)?,
            meshes: Meshes::new(device)?,
            deformations: Deformations::new(device)?,
            materials: Materials::new(device)?,
            clock: Clock::default(),
            procedural: ProceduralInstances::new(&mut reader),
            lightmaps: Lightmaps::default(),
            owners: Vec::new(),
            handed_over: Vec::new(),
            textures: Textures::new(),
            instance_count: 0,
            reader,
        })
    }

    pub(crate) fn features(&self) -> impl Iterator<Item = &dyn RenderFeature> {
        self.features.iter()
    }

    /// Whose an instance is, as of the last update.
    pub(super) fn owner(&self, slot: usize) -> Option<Entity> {
        *self.owners.get(slot)?
    }

    /// For the slots past those: the first of each run that one entity has, in order.
    pub(super) fn later_owners(&self) -> Vec<(usize, Option<Entity>)> {
        let mut reserved = Vec::new();
        self.features().for_each(|it| it.owners(&mut reserved));
        (self.owners.len()..).zip(reserved).chain(self.procedural.owners()).collect()
    }

    /// Has the next update upload assets that nothing uses yet.
    pub(super) fn preload(&mut self, uploads: &[Upload]) {
        for upload in uploads {
            match upload {
                Upload::Mesh(mesh) => _ = self.meshes.slot(mesh),
                Upload::Texture(texture) => self.textures.require(texture),
                Upload::Part(texture, bytes) => self.textures.begin(texture, *bytes),
                Upload::Room(bytes) => self.meshes.expect(*bytes),
            }
        }
    }

    /// Adds the passes that bring the tables up to date, and the textures that were required.
    pub(super) fn update(&mut self, graph: &mut Graph, scene: &mut Scene, motion: bool) -> Result<GpuSceneHandles> {
        let _span = tracing::info_span!("upload changes").entered();
        self.clock.advance(scene.time().elapsed);
        let changes = self.reader.read(scene);
        let shared = &mut Shared {
            meshes: &mut self.meshes,
            materials: &mut self.materials,
            clock: self.clock,
            flags: 0,
            reserved: 0,
        };
        let features = Arc::get_mut(&mut self.features).expect("the last frame's handles are gone");
        features.iter_mut().try_for_each(|it| it.upload(graph, changes, shared))?;
        let Shared { flags, reserved, .. } = *shared;

        let (instances, impostors) = (&changes.of::<MeshInstance>(), &changes.of::<Impostor>());
        let skin_poses = changes.scene.skin_poses();
        let layout = self.procedural.gather(changes, shared, &mut self.textures, instances.slots() + reserved)?;
        self.instance_count = instances.count() + self.procedural.count(changes);
        let (slots, chunks) = (layout.end, self.procedural.terrains.chunks());
        self.handed_over.clear();
        self.handed_over
            .extend((instances.slots()..).zip(self.owners.drain(instances.slots().min(self.owners.len())..)));
        self.owners.resize(instances.slots(), None);

        self.lightmaps.update(graph, changes, &mut self.meshes)?;

        // What names assets comes before those.
        let (count, changed) = instances.changed();
        let records = changed.map(|slot| {
            self.deformations.remove(slot, &mut self.meshes);
            let earlier = std::mem::replace(&mut self.owners[slot], instances.entity(slot));
            self.handed_over.extend(earlier.map(|_| (slot, earlier)));
            let Some((it, _, layers)) = instances.get(slot) else {
                return (slot, Instance { mesh: NONE, ..Instance::zeroed() });
            };
            let (mesh, lightmap) = self.lightmaps.get(slot).unwrap_or((&it.mesh, 0));
            let (asset, material) = (self.meshes.slot(mesh), self.materials.slot(&it.material));
            let mesh = skin_poses.get(slot).map_or(asset, |_| self.deformations.add(slot, asset));
            let (flags, stand_in) = (
                shadow_flags(it.casts_shadows, it.receives_shadows),
                instances.stand_in(slot, impostors).unwrap_or(NONE),
            );
            (
                slot,
                Instance {
                    mesh,
                    material,
                    layers: layers.0,
                    draw_distance: it.draw_distance,
                    flags,
                    stand_in,
                    lightmap,
                },
            )
        });
        let instance_table = self.instances.update(graph, slots, count, records)?;
        let loaded = self.meshes.load(graph)?;
        let deformations = self.deformations.update(graph, (instances, skin_poses), &mut self.meshes, &loaded)?;
        let meshes = self.meshes.update(graph, [deformations.slots as usize, reserved, chunks])?;
        let materials = self.materials.update(graph, &mut self.textures)?;

        let placed = |slot: usize| (slot, instance_transform(instances.transform(slot)));
        let ((count, moved), mut previous_transforms) = (instances.moved(), self.transforms.fit(graph, slots)?);
        if motion && (count > 0 || reserved > 0 || impostors.moved().0 > 0) {
            let (count, changed) = instances.changed();
            let old = std::mem::replace(&mut previous_transforms, graph.buffer("previous transforms", layout.terrains));
            graph.transfer("keep transforms").copy(&old, 0..layout.terrains, &mut previous_transforms, 0);
            table::scatter(graph, &previous_transforms, count, changed.map(placed))?;
        }
        let transforms = self.transforms.update(graph, slots, count, moved.map(placed))?;

        let instance_groups = self.instance_groups.fit(graph, instances.slots(), layout.scatters..layout.end)?;
        let reshaped = !loaded.is_empty() || materials.displace_anew;

        let mut handles = GpuSceneHandles {
            is_changed: false,
            instance_groups,
            instances: instance_table,
            transforms,
            previous_transforms,
            motion,
            meshes,
            materials,
            lights: self.lights.update(graph, changes)?,
            instance_slots: slots as u32,
            first_reserved: instances.slots() as u32,
            first_impostor: layout.impostors as u32,
            first_still: layout.terrains as u32,
            terrains: self.procedural.terrains.records(graph)?,
            impostors: self.procedural.impostors.records(graph, &mut self.textures)?,
            light_slots: changes.of::<Light>().slots() as u32,
            features: self.features.clone(),
            flags: self.meshes.features.in_use()
                | self.materials.features.in_use()
                | if deformations.slots > 0 { DEFORMED } else { 0 }
                | if chunks > 0 { TERRAIN } else { 0 }
                | if self.lightmaps.is_empty() { 0 } else { LIGHTMAPPED }
                | flags,
            clock: self.clock,
            deformations,
            programs: self.materials.customs.programs.clone(),
            sun: self.lights.brightest_sun(),
        };
        self.procedural.write(graph, changes, &handles, &mut self.instance_groups)?;
        handles.is_changed = graph.has_lasting_writes();
        self.instance_groups.update(graph, instances, reshaped, &handles).map(|()| handles)
    }
}

pub(crate) fn shadow_flags(casts: bool, receives: bool) -> u32 {
    (if casts { 0 } else { SHADOWLESS }) | if receives { 0 } else { UNSHADOWED }
}

/// A transform that is not finite collapses its instance to a point, which draws nothing.
#[inline]
pub(super) fn instance_transform(world: &Affine3A) -> InstanceTransform {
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
