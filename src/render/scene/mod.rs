//! The GPU scene: tables that mirror the world, updated with only what changed. See `shaders/scene/records.glsl`.

mod light;
mod material;
mod mesh;
mod resident;
mod table;
mod texture;

use std::sync::Arc;

use bytemuck::Zeroable;
use glam::Affine3A;
use scoria_engine::{Changes, Cursor, Scene};
use scoria_vk::{BufferHandle, Device, Graph};

use super::shaders::{self, Instance, NONE, Placement, Tables};
use crate::Result;
use material::Materials;
use mesh::Meshes;
use table::Table;

pub(super) struct GpuScene {
    cursor: Cursor,
    instances: Table<Instance>,
    placements: Table<Placement>,
    /// What culling found for each instance. It is only a guess for the next frame, so a stale value does no harm.
    history: Table<u32>,
    lights: Table<shaders::Light>,
    meshes: Meshes,
    materials: Materials,
    pub(super) instance_count: usize,
    pub(super) light_count: usize,
}

/// The tables, in the frame being built.
pub(super) struct SceneHandles {
    instances: BufferHandle<Instance>,
    pub(super) placements: BufferHandle<Placement>,
    pub(super) meshes: BufferHandle<shaders::Mesh>,
    materials: BufferHandle<shaders::Material>,
    pub(super) geometry: BufferHandle<u32>,
    pub(super) lights: BufferHandle<shaders::Light>,
    pub(super) instance_slots: u32,
    pub(super) mesh_slots: u32,
    pub(super) light_slots: u32,
}

impl SceneHandles {
    pub(super) fn tables(&self) -> Tables<'_> {
        let Self { instances, placements, meshes, materials, geometry, .. } = self;
        Tables { instances, placements, meshes, materials, geometry }
    }
}

impl GpuScene {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self {
            cursor: Cursor::default(),
            instances: Table::new(device, "instances")?,
            placements: Table::new(device, "placements")?,
            history: Table::new(device, "cull history")?,
            lights: Table::new(device, "lights")?,
            meshes: Meshes::new(device)?,
            materials: Materials::new(device)?,
            instance_count: 0,
            light_count: 0,
        })
    }

    /// Adds the passes that bring the tables up to date. Also returns culling's history.
    pub(super) fn update(&mut self, graph: &mut Graph, scene: &mut Scene) -> Result<(SceneHandles, BufferHandle<u32>)> {
        scene.read_changes(&mut self.cursor, |Changes { instances, lights }| {
            (self.instance_count, self.light_count) = (instances.count(), lights.count());
            let slots = instances.slots();

            // Instances come first, since they name the assets that are needed.
            let (count, changed) = instances.changed();
            let records = changed.map(|slot| match instances.get(slot) {
                Some((it, _)) => {
                    (slot, Instance { mesh: self.meshes.slot(&it.mesh), material: self.materials.slot(&it.material) })
                }
                None => (slot, Instance { mesh: NONE, material: NONE }),
            });
            let instance_table = self.instances.update(graph, slots, count, records)?;
            let (meshes, geometry) = self.meshes.update(graph)?;
            let materials = self.materials.update(graph)?;

            let (count, moved) = instances.moved();
            let records = moved.map(|slot| (slot, placement(instances.transform(slot))));
            let placements = self.placements.update(graph, slots, count, records)?;

            let (count, touched) = lights.changed_or_moved();
            let records = touched.map(|slot| (slot, light::record(lights.get(slot))));
            let handles = SceneHandles {
                instances: instance_table,
                placements,
                meshes,
                materials,
                geometry,
                lights: self.lights.update(graph, lights.slots(), count, records)?,
                instance_slots: slots as u32,
                mesh_slots: self.meshes.slots() as u32,
                light_slots: lights.slots() as u32,
            };
            Ok((handles, self.history.fit(graph, slots)?))
        })
    }
}

/// A transform that is not finite collapses its instance to a point, which draws nothing.
fn placement(world: &Affine3A) -> Placement {
    match world.is_finite() {
        true => Placement {
            x: world.x_axis.into(),
            y: world.y_axis.into(),
            z: world.z_axis.into(),
            origin: world.translation.into(),
        },
        false => Placement::zeroed(),
    }
}
