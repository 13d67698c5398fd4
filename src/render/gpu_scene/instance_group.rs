//! Boxes around runs of instances that stand still. See `shaders/geometry/cull/group.glsl`.

use std::ops::Range;
use std::sync::Arc;

use glam::UVec2;
use scoria_engine::{MeshInstance, SlotChanges};
use scoria_vk::{BufferHandle, Device, Dispatch, Graph};

use super::handles::GpuSceneHandles;
use crate::error::Result;
use crate::render::common::Table;
use crate::render::shaders::{self, CullBound, INSTANCE_GROUP_SLOTS, InstanceGroup};

pub(crate) struct InstanceGroups {
    table: Table<InstanceGroup>,
    /// Those without a box because they have just changed, in order: in this frame, and in the one before.
    stirred: [Vec<u32>; 2],
}

/// Only those that entities or scattered copies fill may have a box.
pub(crate) struct InstanceGroupHandles {
    boxes: BufferHandle<InstanceGroup>,
    entities: u32,
    copies: Range<u32>,
}

impl InstanceGroupHandles {
    /// Without `boxes`, none has one.
    pub(crate) fn bind(&self, boxes: bool) -> shaders::InstanceGroups<'_> {
        let end = if boxes { self.copies.end.max(self.entities) } else { 0 };
        shaders::InstanceGroups { boxes: &self.boxes, gap: UVec2::new(self.entities, self.copies.start), end }
    }

    fn has_box(&self, instance_group: &u32) -> bool {
        *instance_group < self.entities || self.copies.contains(instance_group)
    }
}

impl InstanceGroups {
    pub(crate) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { table: Table::new(device, "instance groups")?, stirred: Default::default() })
    }

    /// Starts a frame, in which entities and scattered copies have these slots.
    pub(crate) fn fit(
        &mut self,
        graph: &mut Graph,
        entities: usize,
        copies: Range<usize>,
    ) -> Result<InstanceGroupHandles> {
        self.stirred.swap(0, 1);
        self.stirred[0].clear();
        let copies = (copies.start as u32).div_ceil(INSTANCE_GROUP_SLOTS)..copies.end as u32 / INSTANCE_GROUP_SLOTS;
        let entities = entities as u32 / INSTANCE_GROUP_SLOTS;
        let end = if copies.is_empty() { entities } else { copies.end };
        Ok(InstanceGroupHandles { boxes: self.table.fit(graph, end as usize)?, entities, copies })
    }

    /// Takes the slots of copies that have changed, in order.
    pub(crate) fn stir(&mut self, slots: impl Iterator<Item = usize>) {
        for instance_group in slots.map(|it| it as u32 / INSTANCE_GROUP_SLOTS) {
            if self.stirred[0].last() != Some(&instance_group) {
                self.stirred[0].push(instance_group);
            }
        }
    }

    /// An instance group gets its box in the first frame that leaves it alone, so those that always move cost nothing.
    /// `reshaped` says that some asset may have changed the shape of its instances.
    pub(crate) fn update(
        &mut self,
        graph: &mut Graph,
        instances: &SlotChanges<'_, MeshInstance>,
        reshaped: bool,
        gpu_scene: &GpuSceneHandles,
    ) -> Result<()> {
        let ([now, before], instance_groups) = (&mut self.stirred, &gpu_scene.instance_groups);
        match reshaped {
            true => drop(now.splice(.., (0..instance_groups.entities).chain(instance_groups.copies.clone()))),
            false => {
                now.retain(|it| instance_groups.copies.contains(it));
                now.splice(..0, instances.stirred_runs(INSTANCE_GROUP_SLOTS as usize).map(|it| it as u32));
            }
        }
        before.retain(|it| instance_groups.has_box(it));
        if now == before {
            return Ok(());
        }
        let changes = || {
            let [stirred, resting] = [(&*now, &*before), (before, now)]
                .map(|(these, others)| these.iter().filter(|it| others.binary_search(it).is_err()));
            stirred.map(|&it| UVec2::new(it, 0)).chain(resting.map(|&it| UVec2::new(it, 1)))
        };
        let changes = graph.upload("instance group changes", changes().count(), changes())?;
        let count = changes.capacity() as u32;
        let shader = CullBound {
            scene: gpu_scene.buffers(),
            changes: &changes,
            instance_groups: &mut instance_groups.boxes.alias(),
            count,
            copies: instance_groups.copies.start,
        };
        graph.compute("bound instance groups", Dispatch::Row(count), shader);
        Ok(())
    }
}
