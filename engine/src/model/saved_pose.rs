//! A pose in a scene file.

use std::collections::BTreeMap;

use glam::Vec4;
use serde::{Deserialize, Serialize};

use super::pose::Pose;
use super::skeleton::Rig;
use crate::asset::Handle;
use crate::graphics::Material;
use crate::reflect::{Links, to_value};
use crate::spawn::Patch;

/// Stands in for a [`Pose`] until its model has loaded: the slots that differ from the file's, in what shows where no
/// clip plays, and then in what shows without an animator. A row that is no joint is saved with its entity instead.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SavedPose {
    base: Vec<(Slot, Vec4)>,
    values: Vec<(Slot, Vec4)>,
    /// What was done to each [`MaterialCopy`], by its key.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    materials: BTreeMap<String, Patch>,
}

/// One model's own copy of a material that clips move.
#[derive(Clone)]
pub(crate) struct MaterialCopy {
    pub(crate) key: String,
    /// Its place among the file's.
    pub(crate) index: usize,
    pub(crate) source: Handle<Material>,
    pub(crate) copy: Handle<Material>,
}

impl MaterialCopy {
    /// What was done to it, besides what the pose does.
    fn changes(&self, pose: &Pose) -> Patch {
        let own = pose.rig.properties.iter().filter(|it| it.is_of_material() && it.owner == self.index);
        let [old, new] = [&self.source, &self.copy].map(|it| {
            let mut material = it.read().clone();
            own.clone().for_each(|it| it.paint(&mut material, &pose.rig.rest));
            material
        });
        let compare = || Patch::between(&to_value(&old)?, &to_value(&new)?);
        (old != new).then(|| Links::default().lend(compare).ok()).flatten().unwrap_or_default()
    }
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
enum Slot {
    /// As format 1 has it.
    Index(usize),
    /// A joint's key or a morph target's name, and which of its slots.
    Named(String, Channel),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
enum Channel {
    Translation,
    Rotation,
    Scale,
    Weight,
}

impl Slot {
    fn name(rig: &Rig, slot: usize) -> Option<Self> {
        let channel = [Channel::Translation, Channel::Rotation, Channel::Scale][slot % 3];
        match slot.checked_sub(rig.morph_slots().start) {
            Some(morph) => Some(Self::Named(rig.morphs.get(morph)?.as_str().to_owned(), Channel::Weight)),
            None => (slot / 3 < rig.skeletal).then(|| Self::Named(rig.keys().key(slot / 3), channel)),
        }
    }

    fn find(&self, rig: &Rig) -> Vec<usize> {
        match self {
            Self::Index(slot) => Vec::from_iter((*slot < rig.rest.len()).then_some(*slot)),
            Self::Named(target, Channel::Weight) => {
                rig.morph_slots().zip(&rig.morphs).filter(|it| it.1.as_str() == target).map(|it| it.0).collect()
            }
            Self::Named(key, channel) => Vec::from_iter(rig.keys().find(key).map(|row| 3 * row + *channel as usize)),
        }
    }
}

impl Serialize for Pose {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        SavedPose::of(self).serialize(to)
    }
}

impl SavedPose {
    pub(crate) fn of(pose: &Pose) -> Self {
        let changes = |old: &[Vec4], new: &[Vec4], lost: &[(Slot, Vec4)]| {
            let changed = new.iter().copied().enumerate().filter(|it| old[it.0] != it.1);
            changed
                .filter_map(|(slot, value)| Some((Slot::name(&pose.rig, slot)?, value)))
                .chain(lost.to_vec())
                .collect()
        };
        let shown: &[Vec4] = if pose.animated { &[] } else { &pose.values };
        let (base, values) = (&pose.lost.base, &pose.lost.values);
        let mut materials = pose.lost.materials.clone();
        for material in &pose.materials {
            let mut patch = material.changes(pose);
            patch.underlay(materials.remove(&material.key).unwrap_or_default());
            materials.extend((!patch.is_empty()).then(|| (material.key.clone(), patch)));
        }
        Self { base: changes(&pose.rig.rest, &pose.base, base), values: changes(&pose.base, shown, values), materials }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.base.is_empty() && self.values.is_empty() && self.materials.is_empty()
    }

    /// What finds no slot stays with the pose, and is saved with it.
    pub(crate) fn apply(mut self, pose: &mut Pose) {
        let rig = pose.rig.clone();
        self.base.retain(|(slot, value)| slot.find(&rig).into_iter().map(|it| pose.keep(it, *value)).count() == 0);
        self.values.retain(|(slot, value)| slot.find(&rig).into_iter().map(|it| pose.values[it] = *value).count() == 0);
        for MaterialCopy { key, copy, .. } in &pose.materials {
            let Some(patch) = self.materials.remove(key) else { continue };
            let leftover = patch.change(copy).unwrap_or(patch);
            self.materials.extend((!leftover.is_empty()).then(|| (key.clone(), leftover)));
        }
        pose.lost = self;
    }

    /// Its joints, morph targets and materials.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> {
        let slots = self.base.iter().chain(&self.values).map(|it| match &it.0 {
            Slot::Index(slot) => slot.to_string(),
            Slot::Named(target, Channel::Weight) => target.clone(),
            Slot::Named(key, _) => crate::spawn::plain(key),
        });
        slots.chain(self.materials.keys().cloned())
    }
}
