//! Dirty bits for the slots of one table, kept apart for each reader.

use std::ops::Range;
use std::sync::{Arc, Weak};

use fixedbitset::FixedBitSet;

pub(super) const NO_SLOT: u32 = u32::MAX;

/// A set of slots that costs nothing while it is empty.
#[derive(Default)]
pub(super) struct Marks {
    bits: FixedBitSet,
    any: bool,
}

impl Marks {
    pub(super) fn insert(&mut self, slot: u32) {
        self.bits.grow_and_insert(slot as usize);
        self.any = true;
    }

    /// Passes over `NO_SLOT`. Neighbours are gathered in a register, as each write to a word would wait for the one before.
    pub(super) fn extend(&mut self, slots: impl Iterator<Item = u32>) {
        let (mut index, mut word) = (0, 0);
        for slot in slots {
            if slot == NO_SLOT {
                continue;
            }
            if slot / usize::BITS != index {
                self.merge(index, std::mem::take(&mut word));
                index = slot / usize::BITS;
            }
            word |= 1 << (slot % usize::BITS);
        }
        self.merge(index, word);
    }

    fn merge(&mut self, index: u32, word: usize) {
        if let Some(highest) = word.checked_ilog2() {
            self.insert(index * usize::BITS + highest);
            self.bits.as_mut_slice()[index as usize] |= word;
        }
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        self.any.then(|| self.bits.ones()).into_iter().flatten()
    }

    pub(super) fn count_below(&self, end: usize) -> usize {
        if self.any { self.bits.count_ones(..end.min(self.bits.len())) } else { 0 }
    }

    pub(super) fn has_any(&self, slots: Range<usize>) -> bool {
        self.any
            && slots.start < self.bits.len()
            && self.bits.contains_any_in_range(slots.start..slots.end.min(self.bits.len()))
    }

    pub(super) fn contains(&self, slot: usize) -> bool {
        self.bits.contains(slot)
    }

    pub(super) fn is_empty(&self) -> bool {
        !self.any
    }

    fn add(&mut self, others: &Self) {
        if others.any {
            self.bits.union_with(&others.bits);
            self.any = true;
        }
    }

    fn clear(&mut self) {
        if std::mem::take(&mut self.any) {
            self.bits.clear();
        }
    }
}

/// What has happened to the slots of a table.
#[derive(Default)]
pub(super) struct SlotMarks {
    /// Filled, emptied, overwritten, hidden or revealed.
    pub(super) changed: Marks,
    /// Filled or moved.
    pub(super) moved: Marks,
    /// Deformed by a new pose.
    pub(super) posed: Marks,
    /// Whether nothing that the reader knew holds any longer.
    pub(super) is_reset: bool,
}

impl SlotMarks {
    pub(super) fn fill(&mut self, slot: u32) {
        self.changed.insert(slot);
        self.moved.insert(slot);
    }

    fn add(&mut self, others: &Self) {
        self.changed.add(&others.changed);
        self.moved.add(&others.moved);
        self.posed.add(&others.posed);
        self.is_reset |= others.is_reset;
    }

    fn clear(&mut self) {
        [&mut self.changed, &mut self.moved, &mut self.posed].into_iter().for_each(Marks::clear);
        self.is_reset = false;
    }
}

/// The marks that each reader of a table has yet to take. A table writes only `pending`, however many there are.
#[derive(Default)]
pub(super) struct Backlog {
    pub(super) pending: SlotMarks,
    readers: Vec<(Weak<()>, SlotMarks)>,
    /// Whether any reader has asked what moves. Until then, the table does not follow the hierarchy.
    pub(super) wants_moves: bool,
}

/// One reader's place in the changes of one table.
#[derive(Default)]
pub(crate) struct SlotReader {
    /// By which that table knows it.
    token: Option<Arc<()>>,
    /// Those of its last read.
    pub(super) marks: SlotMarks,
}

impl SlotReader {
    pub(super) fn has_read(&self) -> bool {
        self.token.is_some()
    }

    /// Takes what has happened since it last did. If that was at another table, or never, it gets all `slots`.
    pub(super) fn catch_up(&mut self, Backlog { pending, readers, .. }: &mut Backlog, slots: usize) {
        readers.retain(|it| it.0.strong_count() > 0);
        readers.iter_mut().for_each(|it| it.1.add(pending));
        pending.clear();
        self.marks.clear();
        let own = self.token.as_ref().map(Arc::as_ptr);
        match readers.iter_mut().find(|it| Some(it.0.as_ptr()) == own) {
            Some((_, marks)) => std::mem::swap(marks, &mut self.marks),
            None => {
                readers.push((Arc::downgrade(self.token.insert(Arc::new(()))), SlotMarks::default()));
                (0..slots as u32).for_each(|slot| self.marks.fill(slot));
                self.marks.is_reset = true;
            }
        }
    }
}
