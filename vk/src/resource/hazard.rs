//! The barrier that one use of a buffer, or of one mip level, needs after the uses before it.
//!
//! A write or a change of layout waits for the readers since the last write; or, if there were none, for that
//! write. A read waits for the last write, unless an earlier barrier already served that kind of read. Atomics
//! do not wait for atomics.

use ash::vk::ImageLayout as Layout;
use parking_lot::Mutex;

use super::usage::{Scope, Usage};

/// What is outstanding on a buffer or on one mip level.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SubresourceState {
    /// Always `UNDEFINED` for buffers.
    layout: Layout,
    /// The last write. A change of layout is one too, with no access left to flush.
    write: Scope,
    /// The uses since then, all of which have seen it.
    reads: Usage,
    /// Whether the last use was by atomics alone.
    is_atomic: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Transition {
    pub(crate) from: Scope,
    pub(crate) to: Scope,
    pub(crate) old_layout: Layout,
    pub(crate) new_layout: Layout,
}

impl SubresourceState {
    /// A cell with no contents, in memory on which `earlier` is outstanding.
    pub(crate) fn inheriting(earlier: Scope) -> SubresourceState {
        SubresourceState { write: earlier, ..SubresourceState::default() }
    }

    /// What the next write to this memory must wait for. Readers have waited for the last write and flushed it.
    pub(crate) fn outstanding(&self) -> Scope {
        if self.reads.is_empty() { self.write } else { self.reads.scope().without_access() }
    }

    /// Whether shaders may sample it without declaring that.
    pub(crate) fn is_published(&self) -> bool {
        self.reads.contains(Usage::SAMPLE)
    }

    /// Moves on to `usage` in `layout`, and returns the barrier for that if one is needed.
    pub(crate) fn advance(&mut self, usage: Usage, layout: Layout) -> Option<Transition> {
        if std::mem::replace(&mut self.is_atomic, usage == Usage::COMPUTE_ATOMIC) && self.is_atomic {
            return None;
        }
        let old_layout = std::mem::replace(&mut self.layout, layout);
        let (from, to) = if usage.writes() || layout != old_layout {
            let from = self.outstanding();
            self.write = usage.scope().writes_only();
            self.reads = if usage.writes() { Usage::empty() } else { usage };
            (from, usage.scope())
        } else {
            let unserved = usage - self.reads;
            self.reads |= usage;
            (self.write, unserved.scope())
        };
        let needed = layout != old_layout || !(from.stages.is_empty() || to.stages.is_empty());
        needed.then_some(Transition { from, to, old_layout, new_layout: layout })
    }
}

/// What a persistent resource carries from one frame to the next.
pub(crate) struct History(Mutex<Past>);

struct Past {
    cells: Vec<SubresourceState>,
    last_frame: Option<u64>,
    /// The frame's serial and its index there, so that importing it twice gives the same resource.
    imported_as: Option<(u64, usize)>,
}

impl History {
    pub(crate) fn new(cells: u32) -> Self {
        Self(Mutex::new(Past {
            cells: vec![SubresourceState::default(); cells as usize],
            last_frame: None,
            imported_as: None,
        }))
    }

    pub(crate) fn last_frame(&self) -> Option<u64> {
        self.0.lock().last_frame
    }

    pub(crate) fn reset(&self, cell: SubresourceState) {
        self.0.lock().cells.fill(cell);
    }

    /// For an image that another queue writes: notes that use of all its levels, and says whether it is the first.
    pub(crate) fn begin_copies(&self) -> bool {
        let cells = &mut self.0.lock().cells;
        let is_first = cells[0].layout == Layout::UNDEFINED;
        cells.iter_mut().for_each(|it| _ = it.advance(Usage::COPY_WRITE, Layout::TRANSFER_DST_OPTIMAL));
        is_first
    }

    pub(crate) fn remember(&self, frame: u64, cells: &[SubresourceState]) {
        let mut past = self.0.lock();
        past.cells.copy_from_slice(cells);
        past.last_frame = Some(frame);
    }

    /// Its index in a frame, which `add` gives the first time.
    pub(crate) fn import(&self, serial: u64, add: impl FnOnce(&[SubresourceState]) -> usize) -> usize {
        let mut past = self.0.lock();
        let index = past.imported_as.filter(|it| it.0 == serial).map_or_else(|| add(&past.cells), |it| it.1);
        past.imported_as = Some((serial, index));
        index
    }
}
