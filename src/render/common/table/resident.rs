//! Gives assets slots on first use, and takes them back when the last handle drops.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;
use scoria_engine::{Handle, Watcher, WeakHandle};

/// `G` is what the GPU holds for an asset. It is `None` until the asset is first taken as stale.
pub(crate) struct Resident<T, G> {
    watcher: Watcher,
    slot_of: FxHashMap<u64, usize>,
    /// The last is always occupied.
    slots: Vec<Option<(WeakHandle<T>, Option<G>)>>,
    free: BTreeSet<usize>,
    stale: BTreeSet<usize>,
    renewed: Vec<u64>,
}

impl<T, G> Resident<T, G> {
    pub(crate) fn new() -> Self {
        let (watcher, slot_of, slots, free, stale, renewed) = Default::default();
        Self { watcher, slot_of, slots, free, stale, renewed }
    }

    /// One more than the highest slot.
    pub(crate) fn slots(&self) -> usize {
        self.slots.len()
    }

    pub(crate) fn contains(&self, asset: &Handle<T>) -> bool {
        self.slot_of.contains_key(&asset.id())
    }

    pub(crate) fn slot(&mut self, asset: &Handle<T>) -> usize {
        *self.slot_of.entry(asset.id()).or_insert_with(|| {
            let slot = self.free.pop_first().unwrap_or(self.slots.len());
            self.slots.resize_with(self.slots.len().max(slot + 1), || None);
            self.slots[slot] = Some((self.watcher.watch(asset), None));
            self.stale.insert(slot);
            slot
        })
    }

    pub(crate) fn copy(&mut self, slot: usize) -> &mut Option<G> {
        &mut self.slots[slot].as_mut().expect("the slot was given out").1
    }

    /// None also for a slot that is free.
    pub(crate) fn get(&self, slot: usize) -> Option<&G> {
        self.slots.get(slot)?.as_ref()?.1.as_ref()
    }

    pub(crate) fn copies(&self) -> impl Iterator<Item = (usize, &G)> {
        self.slots.iter().enumerate().filter_map(|(slot, it)| Some((slot, it.as_ref()?.1.as_ref()?)))
    }

    pub(crate) fn copies_mut(&mut self) -> impl Iterator<Item = &mut G> {
        self.slots.iter_mut().filter_map(|it| it.as_mut()?.1.as_mut())
    }

    /// That of an asset, which gets no slot by this.
    pub(crate) fn find(&mut self, id: u64) -> Option<&mut G> {
        self.slots[*self.slot_of.get(&id)?].as_mut()?.1.as_mut()
    }

    pub(crate) fn mark_stale(&mut self, slot: usize) {
        self.stale.insert(slot);
    }

    /// Has an asset taken as if it had been edited.
    pub(crate) fn renew(&mut self, id: u64) {
        self.renewed.push(id);
    }

    /// Removes the copies that pass a test, and returns them with their slots.
    pub(crate) fn take_copies(&mut self, test: impl Fn(&G) -> bool) -> Vec<(usize, G)> {
        (0..)
            .zip(&mut self.slots)
            .filter_map(|(slot, it)| Some((slot, it.as_mut()?.1.take_if(|copy| test(copy))?)))
            .collect()
    }

    /// Frees the slots of dropped assets, and returns the assets that are new or were edited.
    /// `release` gets the old copies of both kinds.
    pub(crate) fn take_stale(&mut self, mut release: impl FnMut(G)) -> Vec<(usize, Handle<T>)> {
        for id in self.watcher.take().into_iter().chain(std::mem::take(&mut self.renewed)) {
            let Some(&slot) = self.slot_of.get(&id) else { continue };
            self.copy(slot).take().into_iter().for_each(&mut release);
            if self.asset(slot).is_some() {
                self.stale.insert(slot);
            } else {
                self.slot_of.remove(&id);
                self.slots[slot] = None;
                self.free.insert(slot);
            }
        }
        while self.slots.pop_if(|last| last.is_none()).is_some() {
            self.free.pop_last();
        }
        std::mem::take(&mut self.stale).into_iter().filter_map(|slot| Some((slot, self.asset(slot)?))).collect()
    }

    fn asset(&self, slot: usize) -> Option<Handle<T>> {
        self.slots.get(slot)?.as_ref()?.0.upgrade()
    }
}
