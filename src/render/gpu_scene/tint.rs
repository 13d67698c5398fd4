//! Tints on the GPU, by the slots of their components. Each record is the product of a tint and all above it.

use std::collections::BTreeSet;
use std::sync::Arc;

use glam::Vec3;
use scoria_engine::{SlotChanges, Tint};
use scoria_vk::{BufferHandle, Device, Graph};

use crate::error::Result;
use crate::render::common::Table;
use crate::render::shaders::{self, BLENDED, HAS_FADES, HAS_TINTS, NONE};

const PLAIN: shaders::Tint = shaders::Tint { color: Vec3::ONE, opacity: 1.0, group: NONE };

pub(super) struct Tints {
    table: Table<shaders::Tint>,
    records: Vec<shaders::Tint>,
    /// The slots that have another above them.
    nested: BTreeSet<usize>,
    fading: usize,
}

pub(super) struct TintHandles {
    pub(super) records: BufferHandle<shaders::Tint>,
    pub(super) is_written: bool,
    pub(super) flags: u64,
}

impl Tints {
    pub(super) fn new(device: &Arc<Device>) -> Result<Self> {
        Ok(Self { table: Table::new(device, "tints")?, records: Vec::new(), nested: BTreeSet::new(), fading: 0 })
    }

    pub(super) fn update(&mut self, graph: &mut Graph, tints: &SlotChanges<'_, Tint>) -> Result<TintHandles> {
        let (slots, known) = (tints.slots(), self.records.len());
        self.fading -= self.records.drain(slots.min(known)..).filter(|it| it.opacity < 1.0).count();
        self.records.resize(slots, PLAIN);
        self.nested.split_off(&slots);
        // A new parent shows as a move.
        let mut stale: Vec<usize> = tints.changed().1.collect();
        for slot in tints.changed_or_moved().1 {
            match tints.outer_tint(slot) {
                Some(_) => stale.extend(self.nested.replace(slot).or(Some(slot))),
                None => stale.extend(self.nested.take(&slot)),
            }
        }
        if !stale.is_empty() || slots < known {
            stale.extend(&self.nested);
            stale.sort_unstable();
            stale.dedup();
        }
        stale.retain(|&slot| {
            let (new, record) = (product(tints, slot), &mut self.records[slot]);
            self.fading = self.fading + usize::from(new.opacity < 1.0) - usize::from(record.opacity < 1.0);
            bytemuck::bytes_of(&std::mem::replace(record, new)) != bytemuck::bytes_of(&new) || slot >= known
        });
        let records = self.table.update(graph, slots, stale.len(), stale.iter().map(|&it| (it, self.records[it])))?;
        let fades = if self.fading > 0 { HAS_FADES | u64::from(BLENDED) } else { 0 };
        Ok(TintHandles { records, is_written: !stale.is_empty(), flags: fades | if slots > 0 { HAS_TINTS } else { 0 } })
    }
}

fn product(tints: &SlotChanges<'_, Tint>, slot: usize) -> shaders::Tint {
    let outwards = std::iter::successors(Some(slot), |&it| Some(tints.outer_tint(it)? as usize));
    outwards.filter_map(|slot| Some((slot, tints.value(slot)?))).fold(PLAIN, |so_far, (slot, it)| shaders::Tint {
        color: so_far.color * it.color.max(Vec3::ZERO),
        opacity: so_far.opacity * if it.opacity < 1.0 { it.opacity.max(0.0) } else { 1.0 },
        group: if it.opacity < 1.0 { slot as u32 } else { so_far.group },
    })
}
