//! Impostors on the GPU: their bakes, and an instance for each entity that has one. See `shaders/outdoors/impostor`.

pub(crate) mod bake;

use std::sync::Arc;

use bytemuck::Zeroable;
use scoria_engine::legion::Entity;
use scoria_engine::{
    Handle, Impostor, ImpostorData, ImpostorForm, Map, Material, Mesh, SceneChanges, SceneReader, Tint, Wrap,
};
use scoria_vk::{BufferHandle, Device, Graph};

use crate::error::Result;
use crate::render::common::{Resident, Room, Stats, scatter};
use crate::render::gpu_scene::{
    Materials, Meshes, Region, RenderFeature, Textures, UploadContext, WriteContext, instance_transform, no_instance,
    register_feature, shadow_flags,
};
use crate::render::shaders::{self, FORM_HEMISPHERE, FORM_SPHERE, FORM_VOXELS, IMPOSTOR, Instance, NONE};

pub(crate) struct Impostors {
    resident: Resident<ImpostorData, GpuImpostor>,
    room: Room,
    /// For each slot of that room.
    owners: Vec<Option<Entity>>,
    /// Where those were written, unless all have to be again.
    written_at: Option<u32>,
    count: usize,
}

struct GpuImpostor {
    data: ImpostorData,
    /// A card with the model's bounds, and a material that nothing reads; and their slots.
    _assets: (Handle<Mesh>, Handle<Material>),
    instance: Instance,
}

register_feature!(Impostors);

impl RenderFeature for Impostors {
    fn new(_: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Impostor>();
        Ok(Self { resident: Resident::new(), room: Room::default(), owners: Vec::new(), written_at: None, count: 0 })
    }

    fn upload(&mut self, _: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        let feed = changes.of::<Impostor>();
        feed.changed().1.filter_map(|it| feed.value(it)).for_each(|it| _ = self.resident.slot(&it.data));
        self.load(cx.meshes, cx.materials, cx.textures)?;
        let room = if feed.slots() == 0 { 0 } else { self.room.fit(feed.slots()) };
        self.written_at.take_if(|_| room != self.owners.len());
        self.owners.resize(room, None);
        cx.reserve(Region::StandIns, room);
        cx.has_moved |= feed.moved().0 > 0;
        self.count = feed.count();
        Ok(())
    }

    fn write(&mut self, graph: &mut Graph, changes: SceneChanges<'_>, cx: &mut WriteContext<'_>) -> Result {
        cx.gpu_scene.impostors = self.records(graph, cx.textures)?;
        let (feed, gpu_scene, first) = (changes.of::<Impostor>(), &*cx.gpu_scene, cx.gpu_scene.first(Region::StandIns));
        let is_new = self.written_at.replace(first) != Some(first);
        let (first, slots) = (first as usize, feed.slots());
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
                tint: feed.tint(slot, &changes.of::<Tint>()).unwrap_or(NONE),
                ..self.loaded(&it.data)
            });
            (first + slot, instance.unwrap_or(no_instance()))
        });
        scatter(graph, &gpu_scene.instances, changed.len(), records)?;

        let placed = |slot: usize| (first + slot, instance_transform(feed.transform(slot)));
        let changed = &changed[..changed.partition_point(|&it| it < slots)];
        scatter(graph, &gpu_scene.previous_transforms, changed.len(), changed.iter().copied().map(placed))?;
        let (count, moved) = feed.moved();
        match is_new {
            true => scatter(graph, &gpu_scene.transforms, slots, (0..slots).map(placed)),
            false => scatter(graph, &gpu_scene.transforms, count, moved.map(placed)),
        }
    }

    fn owners(&self, runs: &mut Vec<(Region, usize, Option<Entity>)>) {
        runs.extend(self.owners.iter().map(|&it| (Region::StandIns, 1, it)));
    }

    fn report(&self, _: &[u32], stats: &mut Stats) {
        stats.instances_total += self.count;
    }
}

/// An instance with the mesh and the material of a bake, for a feature that comes after this one.
pub(super) fn instance(data: &Handle<ImpostorData>, cx: &mut UploadContext<'_>) -> Result<Instance> {
    let UploadContext { features, meshes, materials, textures, .. } = cx;
    let impostors = features.get_mut::<Impostors>();
    impostors.resident.slot(data);
    impostors.load(meshes, materials, textures).map(|()| impostors.loaded(data))
}

impl Impostors {
    fn loaded(&mut self, data: &Handle<ImpostorData>) -> Instance {
        let slot = self.resident.slot(data);
        self.resident.copy(slot).as_ref().expect("it has been loaded").instance
    }

    /// Takes on the bakes that are new or edited.
    fn load(&mut self, meshes: &mut Meshes, materials: &mut Materials, textures: &mut Textures) -> Result {
        for (slot, data) in self.resident.take_stale(drop) {
            let data = data.read().clone();
            let bounds = data.layout().bounds();
            let card =
                Handle::new(Mesh::new(vec![bounds.min, bounds.max, bounds.min, bounds.max], vec![0, 1, 2, 2, 1, 3])?);
            let material = Handle::new(Material::default());
            let instance =
                Instance { mesh: meshes.slot(&card), material: materials.slot(&material), ..Instance::zeroed() };
            meshes.mark(instance.mesh, IMPOSTOR, slot as u32);
            data.maps().iter().for_each(|it| textures.require(it));
            *self.resident.copy(slot) = Some(GpuImpostor { data, _assets: (card, material), instance });
            self.written_at = None;
        }
        Ok(())
    }

    /// Their textures have been uploaded.
    fn records(&mut self, graph: &mut Graph, textures: &mut Textures) -> Result<BufferHandle<shaders::Impostor>> {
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
}
