//! Scattered copies on the GPU. The CPU finds their places, and a pass makes their instances: see `shaders/outdoors/scatter`.

use std::sync::Arc;

use glam::Affine3A;
use scoria_engine::legion::Entity;
use scoria_engine::{Handle, Mesh, MeshInstance, Scatter, ScatterPoints, SceneChanges, SceneReader, Terrain, Tint};
use scoria_vk::{Device, Dispatch, Graph};

use super::impostor;
use crate::error::Result;
use crate::render::common::{Room, Stats};
use crate::render::gpu_scene::{
    GpuSceneHandles, InstanceGroups, Region, RenderFeature, UploadContext, WriteContext, instance_transform,
    register_feature, rigid_motion, shadow_flags,
};
use crate::render::shaders::{Copy, Instance, NONE, Part, ScatterPlace};

/// By the slots of the components.
pub(crate) struct Scatters(Vec<Option<Bed>>);

struct Bed {
    entity: Entity,
    scatter: Scatter,
    terrain: Terrain,
    /// What the places were found for: the height map's id, the bits of its scales and the density map's revision; and the
    /// state of that height map.
    ground: [u64; 4],
    state: u64,
    points: ScatterPoints,
    /// The slots for each part.
    room: usize,
    /// The subject's, as of its revision.
    meshes: (Option<u64>, Vec<(MeshInstance, Affine3A)>),
    layers: u32,
    /// The terrain's transform, now and a frame ago.
    world: Affine3A,
    earlier: Affine3A,
    parts: Vec<Part>,
    /// The copies that an edit has changed; and what the GPU has of the rest, if anything.
    changed: Vec<usize>,
    written: Option<(usize, u32, Affine3A, Vec<Part>)>,
}

/// All that says where a scatter's copies stand.
#[derive(Clone, PartialEq)]
pub(crate) struct Sowing {
    pub(crate) scatter: Scatter,
    pub(crate) terrain: Terrain,
    /// The terrain's transform, and the meshes of one copy.
    pub(crate) world: Affine3A,
    pub(crate) parts: Vec<(Handle<Mesh>, Affine3A)>,
    revisions: ([u64; 4], u64),
}

impl Scatters {
    /// Those that show; and for each of their parts in turn, the slot of one of its copies. `first` is that of all copies.
    pub(crate) fn sowings(&self, mut first: u32) -> (Vec<Sowing>, Vec<u32>) {
        let (mut sowings, mut slots) = (Vec::new(), Vec::new());
        for it in self.0.iter().flatten() {
            if let Some(copy) = it.points.places.iter().position(|it| it.scale.x != 0.0).filter(|_| it.layers != 0) {
                let of_meshes = &it.parts[it.parts.len() - it.meshes.1.len()..];
                slots.extend(of_meshes.iter().map(|part| first + part.first_slot + copy as u32));
                let parts = it.meshes.1.iter().map(|(instance, placed)| (instance.mesh.clone(), *placed)).collect();
                let (scatter, terrain) = (it.scatter.clone(), it.terrain.clone());
                sowings.push(Sowing { scatter, terrain, world: it.world, parts, revisions: (it.ground, it.state) });
            }
            first += it.slots() as u32;
        }
        (sowings, slots)
    }
}

register_feature!(Scatters, after super::impostor::Impostors, after super::terrain::Terrains);

impl RenderFeature for Scatters {
    fn new(_: &Arc<Device>, reader: &mut SceneReader) -> Result<Self> {
        reader.watch::<Scatter>();
        Ok(Self(Vec::new()))
    }

    fn upload(&mut self, _: &mut Graph, changes: SceneChanges<'_>, cx: &mut UploadContext<'_>) -> Result {
        let (scatters, terrains) = (changes.of::<Scatter>(), changes.of::<Terrain>());
        self.0.resize_with(scatters.slots(), || None);
        scatters.changed().1.for_each(|slot| _ = self.0[slot].take_if(|it| Some(&it.scatter) != scatters.value(slot)));
        for (slot, bed) in self.0.iter_mut().enumerate() {
            let terrain_of =
                |it: &Scatter| (0..terrains.slots()).find(|&slot| terrains.entity(slot) == Some(it.terrain));
            let Some(((scatter, entity), under)) =
                scatters.value(slot).zip(scatters.entity(slot)).zip(scatters.value(slot).and_then(terrain_of))
            else {
                *bed = None;
                continue;
            };
            let terrain = terrains.value(under).expect("it has an entity");
            let bed = bed
                .get_or_insert_with(|| Bed::new(entity, scatter.clone(), terrain.clone(), *terrains.transform(under)));
            bed.follow(terrain)?;
            (bed.entity, bed.earlier, bed.world) = (entity, bed.world, *terrains.transform(under));
            bed.layers = scatters.get(slot).filter(|_| terrains.get(under).is_some()).map_or(0, |it| it.2.0);
            bed.make_parts(scatters.tint(slot, &changes.of::<Tint>()).unwrap_or(NONE), cx)?;
            bed.parts.iter().for_each(|it| cx.materials.tally.add_reserved(&it.instance, bed.room));
            cx.reserve(Region::Copies, bed.slots());
        }
        Ok(())
    }

    fn write(&mut self, graph: &mut Graph, _: SceneChanges<'_>, cx: &mut WriteContext<'_>) -> Result {
        let mut first = cx.gpu_scene.first(Region::Copies) as usize;
        for bed in self.0.iter_mut().flatten() {
            bed.write(graph, cx.gpu_scene, first, cx.instance_groups)?;
            cx.rigid_motions.extend(rigid_motion(first..first + bed.slots(), &bed.earlier, &bed.world));
            first += bed.slots();
        }
        Ok(())
    }

    fn owners(&self, runs: &mut Vec<(Region, usize, Option<Entity>)>) {
        runs.extend(self.0.iter().flatten().map(|it| (Region::Copies, it.slots(), Some(it.entity))));
    }

    fn report(&self, _: &[u32], stats: &mut Stats) {
        stats.instances_total +=
            self.0.iter().flatten().map(|it| it.points.places.len() * it.parts.len()).sum::<usize>();
    }
}

impl Bed {
    fn new(entity: Entity, scatter: Scatter, terrain: Terrain, world: Affine3A) -> Self {
        let (ground, state, points, room, meshes, layers, parts, changed, written) = Default::default();
        Self {
            entity,
            scatter,
            terrain,
            ground,
            state,
            points,
            room,
            meshes,
            layers,
            world,
            earlier: world,
            parts,
            changed,
            written,
        }
    }

    fn slots(&self) -> usize {
        self.room * self.parts.len()
    }

    /// The impostor is the first, and each part's slots are counted from the bed's own.
    fn make_parts(&mut self, tint: u32, cx: &mut UploadContext<'_>) -> Result {
        let Self { scatter, meshes, parts, room, layers, .. } = self;
        let (draw_distance, stand_in) = (scatter.draw_distance, if scatter.impostor.is_some() { 0 } else { NONE });
        let own = |mesh: u32, material: u32, flags: u32| Instance {
            mesh,
            material,
            layers: *layers,
            draw_distance,
            flags,
            stand_in,
            lightmap: 0,
            tint,
        };
        let card = scatter.impostor.as_ref().map(|it| impostor::instance(it, cx)).transpose()?;
        let card =
            card.map(|it| (own(it.mesh, it.material, shadow_flags(scatter.casts_shadows, true)), Affine3A::IDENTITY));
        let meshes = meshes.1.iter().map(|(it, placed)| {
            let flags = shadow_flags(scatter.casts_shadows && it.casts_shadows, it.receives_shadows);
            (own(cx.meshes.slot(&it.mesh), cx.materials.mesh_slot(&it.material, tint), flags), *placed)
        });
        parts.clear();
        parts.extend((0..).zip(card.into_iter().chain(meshes)).map(|(index, (instance, placed))| Part {
            instance,
            transform: instance_transform(&placed),
            first_slot: (index * *room) as u32,
        }));
        Ok(())
    }

    fn follow(&mut self, terrain: &Terrain) -> Result<()> {
        let (map, revision) = (terrain.heights.read(), Some(self.scatter.subject.revision()));
        if self.meshes.0 != revision {
            self.meshes = (revision, self.scatter.subject.parts());
        }
        let [spacing, height] = [terrain.spacing, terrain.height_scale].map(|it| it.to_bits().into());
        let ground =
            [terrain.heights.id(), spacing, height, self.scatter.density_map.as_ref().map_or(0, Handle::revision)];
        match map.edits().since(self.state).filter(|_| ground == self.ground) {
            Some(edits) => edits.for_each(|it| self.points.follow(&self.scatter, terrain, it, &mut self.changed)),
            None => {
                (self.points, self.written) = (ScatterPoints::new(&self.scatter, terrain)?, None);
                self.room = self.points.places.len();
                let is_loaded = map.size() != [0; 2] && self.scatter.density_map.is_none();
                if self.room == 0 && self.scatter.density > 0.0 && is_loaded {
                    log::warn!("a `Scatter` places nothing. Check its `density`, `slopes` and `altitudes`");
                }
            }
        }
        if self.points.places.len() > self.room {
            (self.room, self.written) = (Room::default().fit(self.points.places.len()), None);
        }
        if self.terrain != *terrain {
            self.terrain.clone_from(terrain);
        }
        (self.ground, self.state) = (ground, map.edits().state());
        Ok(())
    }

    fn write(
        &mut self,
        graph: &mut Graph,
        gpu_scene: &GpuSceneHandles,
        first: usize,
        instance_groups: &mut InstanceGroups,
    ) -> Result<()> {
        let is_known = self.written.as_ref().is_some_and(|(at, first_impostor, world, parts)| {
            (*at, *first_impostor) == (first, gpu_scene.first(Region::StandIns))
                && *world == self.world
                && bytemuck::cast_slice::<Part, u8>(parts) == bytemuck::cast_slice::<Part, u8>(&self.parts)
        });
        let mut numbers = std::mem::take(&mut self.changed);
        if !is_known {
            numbers = (0..self.room).collect();
            self.written = Some((first, gpu_scene.first(Region::StandIns), self.world, self.parts.clone()));
        }
        numbers.sort_unstable();
        numbers.dedup();
        let (copy_count, part_count) = (numbers.len() as u32, self.parts.len() as u32);
        if copy_count * part_count == 0 {
            return Ok(());
        }
        instance_groups.stir(
            self.parts.iter().flat_map(|part| numbers.iter().map(move |it| first + part.first_slot as usize + it)),
        );
        let copies = numbers.iter().map(|&number| {
            let place = self.points.places.get(number).filter(|it| it.scale.is_finite());
            let (translation, rotation, scale) =
                place.map(|it| (it.translation, it.rotation.to_array(), it.scale.x)).unwrap_or_default();
            Copy { number: number as u32, translation, rotation, scale }
        });
        let parts = self.parts.iter().map(|it| {
            let stand_in =
                if it.instance.stand_in == NONE { NONE } else { first as u32 - gpu_scene.first(Region::StandIns) };
            Part { instance: Instance { stand_in, ..it.instance }, first_slot: it.first_slot + first as u32, ..*it }
        });
        let shader = ScatterPlace {
            copies: &graph.upload("copies", numbers.len(), copies)?,
            parts: &graph.upload("parts", self.parts.len(), parts)?,
            instances: &mut gpu_scene.instances.alias(),
            transforms: &mut gpu_scene.transforms.alias(),
            terrain: instance_transform(&self.world),
            copy_count,
            part_count,
        };
        graph.compute("place copies", Dispatch::Row(copy_count * part_count), shader);
        Ok(())
    }
}
