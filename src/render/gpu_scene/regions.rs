//! The slots of instances that no `MeshInstance` stands for, which features reserve anew in each frame.
//!
//! They come after those of entities. A gap spares the large regions from moving whenever an entity comes or goes:
//!
//! ```text
//! entities | extrusions | gap | stand-ins | chunks | copies
//! ```

use std::ops::Range;

use scoria_engine::legion::Entity;

use crate::error::{Error, Result};
use crate::render::common::Room;

const MOST_SLOTS: usize = 1 << 25;

/// In the order of their slots.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Region {
    /// Each has a mesh record, and is written in every frame: trails.
    Extrusions,
    /// What takes over from meshes at a distance: impostors.
    StandIns,
    /// Each has a mesh record. From here on, nothing has an earlier transform.
    Chunks,
    /// Scattered copies, which are culled in groups.
    Copies,
}

/// Where each region starts, and where the last ends.
pub(crate) type RegionStarts = [u32; 5];

#[derive(Default)]
pub(crate) struct Regions {
    lengths: [usize; 4],
    /// For all before the gap, and how many slots that had a frame ago.
    before_gap: Room,
    used: usize,
    gap_end: usize,
}

impl Regions {
    pub(super) fn begin_frame(&mut self) {
        self.lengths = [0; 4];
    }

    pub(super) fn reserve(&mut self, region: Region, count: usize) -> u32 {
        self.lengths[region as usize] += count;
        (self.lengths[region as usize] - count) as u32
    }

    pub(super) fn len(&self, region: Region) -> usize {
        self.lengths[region as usize]
    }

    /// Also returns the slots of the gap that may still hold an instance.
    pub(super) fn lay_out(&mut self, entities: usize) -> Result<(RegionStarts, Range<usize>)> {
        let [extrusions, stand_ins, chunks, copies] = self.lengths;
        let (used, after_gap) = (entities + extrusions, stand_ins + chunks + copies);
        if after_gap > MOST_SLOTS {
            return Err(Error::Limit(
                "terrains and scatters are past the limit of 33 million chunks and copies of meshes".into(),
            ));
        }
        let gap_end = if after_gap == 0 { used } else { self.before_gap.fit(used) };
        let stale = used..if gap_end == self.gap_end { self.used.clamp(used, gap_end) } else { gap_end };
        (self.used, self.gap_end) = (used, gap_end);
        let starts = [entities, gap_end, gap_end + stand_ins, gap_end + stand_ins + chunks, gap_end + after_gap];
        Ok((starts.map(|it| it as u32), stale))
    }
}

/// Whose the slots before the regions are, as of the last update.
#[derive(Default)]
pub(crate) struct Owners {
    by_slot: Vec<Option<Entity>>,
    /// The slots that the last update gave another owner, with the one before.
    pub(crate) handed_over: Vec<(usize, Option<Entity>)>,
}

impl Owners {
    pub(crate) fn get(&self, slot: usize) -> Option<Entity> {
        *self.by_slot.get(slot)?
    }

    pub(super) fn begin_frame(&mut self, slots: usize) {
        self.handed_over.clear();
        self.handed_over.extend((slots..).zip(self.by_slot.drain(slots.min(self.by_slot.len())..)));
        self.by_slot.resize(slots, None);
    }

    pub(super) fn set(&mut self, slot: usize, owner: Option<Entity>) {
        let earlier = std::mem::replace(&mut self.by_slot[slot], owner);
        self.handed_over.extend(earlier.map(|_| (slot, earlier)));
    }
}
