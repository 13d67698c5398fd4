//! The component that holds a model's joints and morph weights.

use std::sync::Arc;

use glam::{Affine3A, Vec4};

use super::saved_pose::{MaterialCopy, SavedPose};
use super::skeleton::{Bone, Rig, local, to_slots};
use crate::base::{Result, unknown};
use crate::ecs::Transform;

/// How a [`Model`](crate::Model) stands. The scene adds it to the entity of each model that has joints, morph targets
/// or clips, once the file has loaded.
///
/// A system that runs after animation reads the joints here, and what it writes is drawn in that frame. Under an
/// [`Animator`](crate::Animator) that lasts for the frame; without one it stays. A joint that the file leaves
/// unnamed is called `node_` and its number.
pub struct Pose {
    pub(crate) rig: Arc<Rig>,
    /// What shows where no clip plays: the rig's rest pose, until something sets it apart.
    pub(crate) base: Arc<[Vec4]>,
    pub(crate) values: Vec<Vec4>,
    /// The slot of its model.
    pub(crate) placement: usize,
    /// From the model's space to the world's.
    pub(crate) origin: Affine3A,
    /// Whether `values` is newer than what the scene shows.
    pub(crate) changed: bool,
    /// Whether an animator made `values`; whether `base` has changed since; and whether a system has written them.
    pub(crate) animated: bool,
    pub(crate) stale: bool,
    pub(crate) overwritten: bool,
    /// What was saved of joints and morph targets that the model no longer has.
    pub(crate) lost: SavedPose,
    pub(crate) materials: Vec<MaterialCopy>,
}

impl Pose {
    pub(crate) fn new(rig: Arc<Rig>, placement: usize) -> Self {
        let (base, values, (origin, animated, stale, overwritten, lost, materials)) =
            (rig.rest.clone(), rig.rest.to_vec(), Default::default());
        Self { rig, base, values, placement, origin, changed: true, animated, stale, overwritten, lost, materials }
    }

    /// The names of its joints, and of the nodes above them, parents first.
    pub fn joints(&self) -> impl Iterator<Item = &str> {
        self.rig.rows[..self.rig.skeletal].iter().map(|it| it.name.as_str())
    }

    /// A joint relative to its parent.
    pub fn local(&self, joint: &str) -> Result<Transform> {
        Ok(local(&self.values, self.rig.joint(joint)?))
    }

    /// Overwrites that.
    pub fn set_local(&mut self, joint: &str, transform: Transform) -> Result<()> {
        self.rig.joint(joint).map(|row| self.write(row, &transform))
    }

    /// From a joint's space to the world's.
    pub fn world(&self, joint: &str) -> Result<Affine3A> {
        Ok(self.origin * self.rig.global(&self.values, Some(self.rig.joint(joint)?)))
    }

    /// The weight of a morph target. Those that the file leaves unnamed go by their number, such as `"0"`.
    pub fn morph(&self, target: &str) -> Result<f32> {
        Ok(self.values[self.morph_slot(target)?].x)
    }

    /// Sets that in every mesh that has the target. It stays, except while a clip moves it.
    pub fn set_morph(&mut self, target: &str, weight: f32) -> Result<()> {
        let slots = self.rig.morph_slots();
        for slot in self.morph_slot(target)?..slots.end {
            if self.rig.morphs[slot - slots.start].as_str() == target {
                self.keep(slot, Vec4::new(weight, 0.0, 0.0, 0.0));
            }
        }
        Ok(())
    }

    /// The row of each joint's parent, and where the joint is in that: as it stands, and in the file.
    #[doc(hidden)]
    pub fn rows(&self) -> impl Iterator<Item = (Option<usize>, Transform, Transform)> {
        (0..self.rig.skeletal).map(|row| (self.rig.parent(row), local(&self.values, row), local(&self.rig.rest, row)))
    }

    #[doc(hidden)]
    pub fn row_of(&self, bone: Bone) -> Option<usize> {
        self.rig.bones().row(bone)
    }

    /// A row as it stands where no clip plays.
    pub(crate) fn at_rest(&self, row: usize) -> Transform {
        local(&self.base, row)
    }

    /// Takes up what a system changed in the transform of a row's entity.
    pub(crate) fn adopt(&mut self, row: usize, old: &Transform, new: &Transform) {
        for (slot, (old, new)) in (3 * row..self.values.len()).zip(to_slots(old).into_iter().zip(to_slots(new))) {
            if old != new {
                self.keep(slot, new);
                self.stale = true;
            }
        }
    }

    /// Undoes what an animator did.
    pub(crate) fn rest(&mut self) {
        self.values.copy_from_slice(&self.base);
        (self.changed, self.animated) = (true, false);
    }

    #[doc(hidden)]
    pub fn write(&mut self, row: usize, transform: &Transform) {
        self.values[3 * row..][..3].copy_from_slice(&to_slots(transform));
        (self.changed, self.overwritten) = (true, true);
    }

    pub(crate) fn keep(&mut self, slot: usize, value: Vec4) {
        if (self.base[slot], self.values[slot]) != (value, value) {
            (Arc::make_mut(&mut self.base)[slot], self.values[slot]) = (value, value);
            (self.changed, self.overwritten) = (true, true);
        }
    }

    fn morph_slot(&self, target: &str) -> Result<usize> {
        let names = || self.rig.morphs.iter().map(|it| it.as_str());
        let place = names().position(|name| name == target).ok_or_else(|| unknown("morph target", target, names()))?;
        Ok(self.rig.morph_slots().start + place)
    }
}

/// On the entities whose transform is a row of their model's pose. They are iterated, never looked up.
#[derive(Clone, Copy)]
pub(crate) struct Linked {
    pub(crate) placement: u32,
    pub(crate) row: u32,
    /// What both last agreed on.
    pub(crate) last: Transform,
}

impl Linked {
    /// What its entity's transform is without what the pose does. `placed` is what it started as.
    pub(crate) fn own_transform(&self, shown: &Transform, pose: Option<&Pose>, placed: Option<Transform>) -> Transform {
        let Some(pose) = pose.filter(|it| (self.row as usize) < it.rig.rows.len()) else { return *shown };
        // The rows of a skeleton are saved with the pose.
        let kept =
            placed.filter(|_| (self.row as usize) < pose.rig.skeletal).unwrap_or(pose.at_rest(self.row as usize));
        Transform {
            translation: if shown.translation == self.last.translation { kept.translation } else { shown.translation },
            rotation: if shown.rotation == self.last.rotation { kept.rotation } else { shown.rotation },
            scale: if shown.scale == self.last.scale { kept.scale } else { shown.scale },
        }
    }
}

crate::impl_debug!(Pose);
