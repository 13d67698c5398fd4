//! The barrier that one use of a buffer, or of one mip level, needs after the uses before it.
//!
//! A write or a change of layout waits for the readers since the last write; or, if there were none, for that
//! write. A read waits for the last write, unless an earlier barrier already served that kind of read.

use ash::vk::ImageLayout as Layout;

use super::usage::{Scope, Usage};

/// What is outstanding on a buffer or on one mip level.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cell {
    /// Always `UNDEFINED` for buffers.
    layout: Layout,
    /// The last write. A change of layout is one too, with no access left to flush.
    write: Scope,
    /// The uses since then, all of which have seen it.
    reads: Usage,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Transition {
    pub(super) from: Scope,
    pub(super) to: Scope,
    pub(super) old_layout: Layout,
    pub(super) new_layout: Layout,
}

impl Cell {
    /// A cell with no contents, in memory on which `earlier` is outstanding.
    pub(super) fn inheriting(earlier: Scope) -> Cell {
        Cell { write: earlier, ..Cell::default() }
    }

    /// What the next write to this memory must wait for. Readers have waited for the last write and flushed it.
    pub(super) fn outstanding(&self) -> Scope {
        if self.reads.is_empty() { self.write } else { self.reads.scope().without_access() }
    }

    /// Moves on to `usage` in `layout`, and returns the barrier for that if one is needed.
    pub(super) fn advance(&mut self, usage: Usage, layout: Layout) -> Option<Transition> {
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
