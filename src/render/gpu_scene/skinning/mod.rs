//! What each skinned or morphed instance holds on the GPU. See `shaders/gpu_scene/skinning/records.glsl`.

pub(crate) mod pose;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Zeroable;
use glam::{Affine3A, Vec3};
use scoria_engine::{Aabb, Mesh, MeshInstance, SkinPose, SkinPoses, SlotChanges};
use scoria_vk::{BufferHandle, Device, Graph};

use super::instance_transform;
use super::mesh::Meshes;
use crate::error::Result;
use crate::render::common::{Heap, Table};
use crate::render::shaders::{self, DEFORM_THREADS, Deformation, InstanceTransform, NONE, PAGED, Stance, Weight};

pub(crate) struct Deformations {
    /// The last is always occupied.
    all: Vec<Option<GpuSkin>>,
    free: BTreeSet<usize>,
    /// For each instance's slot, its place in `all`.
    places: Vec<Option<u32>>,
    /// The places whose records are to be written.
    outdated: Vec<usize>,
    records: Table<Deformation>,
    joints: Heap<InstanceTransform>,
    weights: Heap<Weight>,
    /// How many batches it takes to pose all.
    batches: usize,
    frame: u32,
    /// Scratch.
    written: Vec<(usize, Deformation)>,
    palette: Vec<Affine3A>,
}

struct GpuSkin {
    slot: usize,
    source: u32,
    /// None until it is first posed.
    room: Option<Room>,
    /// As it was last posed.
    bounds: Option<Aabb>,
}

/// Joints and weights have two halves, which take turns to hold the pose now and the one before.
struct Room {
    geometry: Range<usize>,
    joints: Range<usize>,
    weights: Range<usize>,
    batches: usize,
    half: usize,
    last: Option<Stance>,
}

pub(crate) struct DeformHandles {
    pub(crate) records: BufferHandle<Deformation>,
    pub(crate) joints: BufferHandle<InstanceTransform>,
    pub(crate) weights: BufferHandle<Weight>,
    pub(crate) slots: u32,
    pub(crate) batches: u32,
    /// Never `NONE`.
    pub(crate) frame: u32,
}

impl Deformations {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        let (all, free, places, outdated, batches, frame, written, palette) = Default::default();
        let (records, joints) = (Table::new(device, "deformations")?, Heap::new(device, "joints")?);
        let weights = Heap::new(device, "morph weights")?;
        Ok(Self { all, free, places, outdated, records, joints, weights, batches, frame, written, palette })
    }

    /// Starts an instance afresh, with the mesh record of its asset. Returns the record that it is to use.
    pub(crate) fn add(&mut self, slot: usize, source: u32) -> u32 {
        let place = self.free.pop_first().unwrap_or(self.all.len());
        self.all.resize_with(self.all.len().max(place + 1), || None);
        self.places.resize(self.places.len().max(slot + 1), None);
        (self.all[place], self.places[slot]) =
            (Some(GpuSkin { slot, source, room: None, bounds: None }), Some(place as u32));
        self.outdated.push(place);
        2 * place as u32 + 1
    }

    /// Those of an instance that has been posed, in its own space.
    pub(crate) fn bounds(&self, slot: usize) -> Option<Aabb> {
        self.all.get((*self.places.get(slot)?)? as usize)?.as_ref()?.bounds
    }

    pub(crate) fn remove(&mut self, slot: usize, meshes: &mut Meshes) {
        if let Some(place) = self.places.get_mut(slot).and_then(Option::take).map(|it| it as usize) {
            self.vacate(place, meshes);
            self.all[place] = None;
            self.free.insert(place);
        }
    }

    /// `loaded` are the mesh records of the assets that have just been laid out.
    pub(crate) fn update(
        &mut self,
        graph: &mut Graph,
        (instances, skin_poses): (&SlotChanges<'_, MeshInstance>, SkinPoses<'_>),
        meshes: &mut Meshes,
        loaded: &[u32],
    ) -> Result<DeformHandles> {
        (instances.slots()..self.places.len()).for_each(|slot| self.remove(slot, meshes));
        self.places.truncate(instances.slots());
        while self.all.pop_if(|last| last.is_none()).is_some() {
            self.free.pop_last();
        }
        for place in (0..self.all.len()).take_while(|_| !loaded.is_empty()) {
            if self.all[place].as_ref().is_some_and(|it| loaded.binary_search(&it.source).is_ok()) {
                self.vacate(place, meshes);
            }
        }

        self.frame = (self.frame + 1) % NONE;
        let mut outdated = std::mem::take(&mut self.outdated);
        outdated.extend(instances.posed().filter_map(|slot| Some((*self.places.get(slot)?)? as usize)));
        outdated.sort_unstable();
        outdated.dedup();
        let slots = self.all.len();
        for place in outdated.drain(..).take_while(|&place| place < slots) {
            let slot = self.all[place].as_ref().map(|it| it.slot);
            let record = match slot.and_then(|slot| instances.get(slot).zip(skin_poses.get(slot))) {
                Some(((instance, ..), skin_pose)) => self.pose(place, &instance.mesh.read(), &skin_pose, meshes)?,
                None => None,
            };
            self.written.push((place, record.unwrap_or(Deformation::zeroed())));
        }
        self.outdated = outdated;
        Ok(DeformHandles {
            records: self.records.update(graph, slots, self.written.len(), self.written.drain(..))?,
            joints: self.joints.update(graph)?,
            weights: self.weights.update(graph)?,
            slots: slots as u32,
            batches: self.batches as u32,
            frame: self.frame,
        })
    }

    /// Writes an instance's joints, weights and mesh record, and returns its own record.
    fn pose(
        &mut self,
        place: usize,
        mesh: &Mesh,
        skin_pose: &SkinPose<'_>,
        meshes: &mut Meshes,
    ) -> Result<Option<Deformation>> {
        let Some(skin) = &mut self.all[place] else { return Ok(None) };
        let Some(&layout) = meshes.layout(skin.source) else { return Ok(None) };
        let (source, vertices) = (layout.record, layout.record.vertex_count);
        if source.flags & PAGED != 0 {
            // It is rigid, so no pose changes it.
            meshes.written.push((2 * place + 1, source));
            return Ok(None);
        }
        let [normals, tangents] = [source.normals, source.tangents].map(|it| if it == NONE { 0 } else { vertices });
        let painted = |words: u32| if layout.is_painted { words * vertices } else { 0 };
        let [uvs, colors] = [2 * source.uv_sets, if source.colors == NONE { 0 } else { 2 }].map(painted);
        let room = match &mut skin.room {
            Some(room) => room,
            none => {
                let batches = vertices.div_ceil(DEFORM_THREADS) as usize;
                self.batches += batches;
                none.insert(Room {
                    geometry: meshes.ranges.take(
                        (6 * vertices as usize + (normals + tangents + uvs + colors) as usize).next_multiple_of(3),
                    )?,
                    joints: self.joints.ranges.take(2 * layout.joints)?,
                    weights: self.weights.ranges.take(2 * layout.targets)?,
                    batches,
                    half: 0,
                    last: None,
                })
            }
        };

        room.half ^= 1;
        let [joints, weights] = [&room.joints, &room.weights].map(|it| it.start + room.half * it.len() / 2);
        let bounds = skin_pose.apply(mesh, &mut self.palette);
        skin.bounds = bounds;
        self.joints.write(joints, self.palette.iter().map(instance_transform).take(layout.joints));
        let mut greatest_weight = 0f32;
        let counting = skin_pose.weights(mesh).take_while(|it| it.0 < layout.targets);
        let counting = counting.inspect(|it| greatest_weight = greatest_weight.max(it.1.abs()));
        let now = Stance {
            joints: if self.palette.is_empty() || layout.joints == 0 { NONE } else { joints as u32 },
            weights: weights as u32,
            weight_count: self
                .weights
                .write(weights, counting.map(|(target, weight)| Weight { target: target as u32, weight }))
                as u32,
        };

        let axes = self.palette.iter().flat_map(|it| [it.x_axis, it.y_axis, it.z_axis]);
        let positions = room.geometry.start as u32;
        let first_painted = positions + 6 * vertices + normals + tangents;
        let record = shaders::Mesh {
            uvs: if uvs == 0 { source.uvs } else { first_painted },
            colors: if colors == 0 { source.colors } else { first_painted + uvs },
            centre: bounds.map_or(Vec3::ZERO, |it| it.centre()),
            half_size: bounds.map_or(Vec3::ZERO, |it| it.half_size()),
            scale: axes.map(|it| it.length_squared()).reduce(f32::max).map_or(1.0, f32::sqrt),
            positions,
            normals: if normals == 0 { NONE } else { positions + 6 * vertices },
            tangents: if tangents == 0 { NONE } else { positions + 6 * vertices + normals },
            stamp: meshes.stamp(),
            ..source
        };
        meshes.written.push((2 * place + 1, record));
        Ok(Some(Deformation {
            source: skin.source,
            influences: layout.influences,
            width: layout.width,
            morphs: layout.morphs,
            first_paint: if layout.is_painted { layout.targets as u32 } else { NONE },
            earlier_positions: positions + 3 * vertices,
            now,
            greatest_weight,
            earlier: room.last.replace(now).unwrap_or(now),
            frame: self.frame,
            wanted: 0,
            done: 0,
        }))
    }

    fn vacate(&mut self, place: usize, meshes: &mut Meshes) {
        self.outdated.push(place);
        if let Some(room) = self.all[place].as_mut().and_then(|it| it.room.take()) {
            meshes.ranges.free(room.geometry);
            self.joints.ranges.free(room.joints);
            self.weights.ranges.free(room.weights);
            self.batches -= room.batches;
        }
    }
}
