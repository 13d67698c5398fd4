//! Impostors on the GPU: their bakes, and an instance for each entity that has one. See `shaders/outdoors/impostor`.

mod bake;

use bytemuck::Zeroable;
use scoria_engine::legion::Entity;
use scoria_engine::{Handle, Impostor, ImpostorData, ImpostorForm, Map, Material, Mesh, SlotChanges, Wrap};
use scoria_vk::{BufferHandle, Graph};

use crate::error::Result;
use crate::render::common::{Resident, Room, scatter};
use crate::render::gpu_scene::{GpuSceneHandles, Shared, Textures, instance_transform, shadow_flags};
use crate::render::shaders::{self, FORM_HEMISPHERE, FORM_SPHERE, FORM_VOXELS, IMPOSTOR, Instance, NONE};

pub(crate) struct Impostors {
    resident: Resident<ImpostorData, GpuImpostor>,
    room: Room,
    /// For each slot of that room.
    pub(crate) owners: Vec<Option<Entity>>,
    /// Where those were written, unless all have to be again.
    written_at: Option<u32>,
}

struct GpuImpostor {
    data: ImpostorData,
    /// A card with the model's bounds, and a material that nothing reads; and their slots.
    _assets: (Handle<Mesh>, Handle<Material>),
    instance: Instance,
}

impl Impostors {
    pub(crate) fn new() -> Self {
        Self { resident: Resident::new(), room: Room::default(), owners: Vec::new(), written_at: None }
    }

    pub(crate) fn require(&mut self, data: &Handle<ImpostorData>) {
        self.resident.slot(data);
    }

    /// With its mesh and its material. It was required before the last gathering.
    pub(crate) fn instance(&mut self, data: &Handle<ImpostorData>) -> Instance {
        let slot = self.resident.slot(data);
        self.resident.copy(slot).as_ref().expect("it has been gathered").instance
    }

    pub(crate) fn room(&self) -> usize {
        self.owners.len()
    }

    pub(crate) fn gather(
        &mut self,
        feed: &SlotChanges<'_, Impostor>,
        shared: &mut Shared<'_>,
        textures: &mut Textures,
    ) -> Result<()> {
        feed.changed().1.filter_map(|it| feed.value(it)).for_each(|it| self.require(&it.data));
        for (slot, data) in self.resident.take_stale(drop) {
            let data = data.read().clone();
            let bounds = data.layout().bounds();
            let card =
                Handle::new(Mesh::new(vec![bounds.min, bounds.max, bounds.min, bounds.max], vec![0, 1, 2, 2, 1, 3])?);
            let material = Handle::new(Material::default());
            let instance = Instance {
                mesh: shared.meshes.slot(&card),
                material: shared.materials.slot(&material),
                ..Instance::zeroed()
            };
            shared.meshes.mark(instance.mesh, IMPOSTOR, slot as u32);
            data.maps().iter().for_each(|it| textures.require(it));
            *self.resident.copy(slot) = Some(GpuImpostor { data, _assets: (card, material), instance });
            self.written_at = None;
        }
        let room = if feed.slots() == 0 { 0 } else { self.room.fit(feed.slots()) };
        self.written_at.take_if(|_| room != self.owners.len());
        self.owners.resize(room, None);
        Ok(())
    }

    /// Their textures have been uploaded.
    pub(crate) fn records(
        &mut self,
        graph: &mut Graph,
        textures: &mut Textures,
    ) -> Result<BufferHandle<shaders::Impostor>> {
        let mut records = vec![shaders::Impostor::zeroed(); self.resident.slots()];
        for (slot, GpuImpostor { data, .. }) in self.resident.copies() {
            let (layout, mut images, mut sampler_index) = (data.layout(), [0; 4], 0);
            for (image, texture) in images.iter_mut().zip(data.maps()) {
                let mut map = Map::new(texture);
                map.sampler.wrap = [Wrap::Clamp; 2];
                (*image, sampler_index) =
                    textures.record(graph.device(), &map)?.map_or((0, 0), |it| (it.image, it.sampler_index));
            }
            let form = match layout.form {
                ImpostorForm::Hemisphere => FORM_HEMISPHERE,
                ImpostorForm::Voxels => FORM_VOXELS,
                _ => FORM_SPHERE,
            };
            let ([shape, color, normal, glow], views, side) = (images, layout.views as f32, layout.side as f32);
            let brightness = if data.maps().len() > 3 { layout.brightness } else { 0.0 };
            records[slot] = shaders::Impostor {
                form,
                views,
                side,
                radius: layout.radius,
                shape,
                color,
                normal,
                glow,
                brightness,
                sampler_index,
            };
        }
        Ok(graph.upload("impostors", records.len(), records)?)
    }

    pub(crate) fn write(
        &mut self,
        graph: &mut Graph,
        feed: &SlotChanges<'_, Impostor>,
        scene: &GpuSceneHandles,
    ) -> Result<()> {
        let (first, slots) = (scene.first_impostor as usize, feed.slots());
        let is_new = self.written_at.replace(scene.first_impostor) != Some(scene.first_impostor);
        let emptied = (slots..self.owners.len()).filter(|&it| self.owners[it].is_some());
        let changed: Vec<usize> =
            if is_new { (0..self.owners.len()).collect() } else { feed.changed().1.chain(emptied).collect() };
        let records = changed.iter().map(|&slot| {
            self.owners[slot] = (slot < slots).then(|| feed.entity(slot)).flatten();
            let instance = (slot < slots).then(|| feed.get(slot)).flatten().map(|(it, _, layers)| Instance {
                layers: layers.0,
                draw_distance: it.draw_distance,
                flags: shadow_flags(it.casts_shadows, true),
                stand_in: slot as u32,
                ..self.instance(&it.data)
            });
            (first + slot, instance.unwrap_or(Instance { mesh: NONE, ..Instance::zeroed() }))
        });
        scatter(graph, &scene.instances, changed.len(), records)?;

        let placed = |slot: usize| (first + slot, instance_transform(feed.transform(slot)));
        let changed = &changed[..changed.partition_point(|&it| it < slots)];
        scatter(graph, &scene.previous_transforms, changed.len(), changed.iter().copied().map(placed))?;
        let (count, moved) = feed.moved();
        match is_new {
            true => scatter(graph, &scene.transforms, slots, (0..slots).map(placed)),
            false => scatter(graph, &scene.transforms, count, moved.map(placed)),
        }
    }
}
