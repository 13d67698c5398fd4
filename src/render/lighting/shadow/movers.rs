//! The casters that have changed of late, while they are few. Shadow upkeep then looks at those alone.

use glam::UVec2;
use rustc_hash::FxHashMap;
use scoria_engine::{MeshInstance, SlotChanges};
use scoria_vk::{BufferHandle, Graph};

use crate::error::Result;
use crate::render::shaders::SETTLING;

/// With more, it is as quick to look at every instance.
const MOST: usize = 4096;

pub(super) struct Movers {
    /// By slot.
    recent: FxHashMap<u32, Mover>,
    /// For how many more frames any other caster may change or settle.
    restless_frames: u32,
    /// Whether a caster has joined or left the still ones, or the last frame looked at all.
    damages_store: bool,
    entity_slots: usize,
}

struct Mover {
    frames_left: u32,
    /// One that has only been spawned or overwritten is taken to be still.
    is_moving: bool,
}

/// The casters that a frame has to look at.
pub(super) enum Suspects {
    None,
    /// The slot of each, and the frames until it is still. No still caster is drawn again unless it `damages_store`.
    Few {
        movers: BufferHandle<UVec2>,
        damages_store: bool,
    },
    All,
}

impl Movers {
    /// To a new atlas every caster is new, and so still: one look at them is enough.
    pub(super) fn new() -> Self {
        Self { recent: FxHashMap::default(), restless_frames: 1, damages_store: true, entity_slots: 0 }
    }

    pub(super) fn note(&mut self, instances: &SlotChanges<'_, MeshInstance>) {
        let (count, stirred) = instances.changed_or_moved();
        let has_shrunk = std::mem::replace(&mut self.entity_slots, instances.slots()) > instances.slots();
        if has_shrunk || count + instances.posed().take(MOST).count() >= MOST || self.recent.len() > 2 * MOST {
            self.recent.clear();
            return self.suspect_all();
        }
        let overwritten: Vec<usize> = instances.changed().1.collect();
        let is_overwritten = |slot: &usize| overwritten.binary_search(slot).is_ok();
        for slot in stirred.chain(instances.posed().filter(|it| !is_overwritten(it))) {
            let was_moving = self.recent.get(&(slot as u32)).map(|it| it.is_moving);
            let is_moving = was_moving.is_some() || !is_overwritten(&slot);
            self.damages_store |= was_moving != Some(true);
            self.recent.insert(slot as u32, Mover { frames_left: SETTLING, is_moving });
        }
    }

    pub(super) fn suspect_all(&mut self) {
        self.restless_frames = SETTLING + 1;
    }

    /// For a frame that brings the maps up to date.
    pub(super) fn take(&mut self, graph: &mut Graph) -> Result<Suspects> {
        let is_restless = self.restless_frames > 0;
        self.restless_frames -= u32::from(is_restless);
        let settles = self.recent.values().any(|it| it.is_moving && it.frames_left == 0);
        let damages_store = std::mem::replace(&mut self.damages_store, is_restless) || settles;
        let entry = |(&slot, it): (&u32, &Mover)| UVec2::new(slot, if it.is_moving { it.frames_left } else { 0 });
        let may_change = damages_store || self.recent.values().any(|it| it.is_moving);
        let suspects = match is_restless {
            true => Suspects::All,
            false if self.recent.is_empty() || !may_change => Suspects::None,
            false => Suspects::Few {
                movers: graph.upload("moving casters", self.recent.len(), self.recent.iter().map(entry))?,
                damages_store,
            },
        };
        self.recent.retain(|_, it| it.frames_left.checked_sub(1).map(|left| it.frames_left = left).is_some());
        Ok(suspects)
    }
}
