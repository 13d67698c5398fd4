//! An entity that is given a material whose shader is still being compiled keeps its old look meanwhile.

use std::collections::BTreeMap;

use scoria_engine::{Handle, Material};

use super::material::Materials;
use crate::render::shaders::Instance;

/// By the slot of the instance.
#[derive(Default)]
pub(super) struct PendingSwaps(BTreeMap<usize, Swap>);

struct Swap {
    /// With the new material.
    record: Instance,
    new: Handle<Material>,
    /// A copy, as the game may have dropped the asset.
    _old: Handle<Material>,
}

impl PendingSwaps {
    pub(super) fn cancel(&mut self, slot: usize) {
        self.0.remove(&slot);
    }

    /// The record to write for now, for an instance that had the material in the slot `old` and is given `new`.
    pub(super) fn hold_back(
        &mut self,
        (slot, record): (usize, Instance),
        (old, new): (u32, &Handle<Material>),
        materials: &mut Materials,
    ) -> Instance {
        if old == record.material || !materials.is_pending(&new.read()) {
            return record;
        }
        let Some(old) = materials.shown(old).cloned().map(Handle::new) else { return record };
        let material = materials.mesh_slot(&old, record.tint);
        self.0.insert(slot, Swap { record, new: new.clone(), _old: old });
        Instance { material, ..record }
    }

    /// The records whose materials have become ready. There are `slots` instances.
    pub(super) fn take_ready(&mut self, slots: usize, materials: &mut Materials) -> Vec<(usize, Instance)> {
        let over = self.0.extract_if(.., |&slot, it| slot >= slots || !materials.is_pending(&it.new.read()));
        over.filter(|it| it.0 < slots).map(|(slot, it)| (slot, it.record)).collect()
    }
}
