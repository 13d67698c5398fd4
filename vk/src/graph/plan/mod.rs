//! A frame as plain data, and the decisions made on it. Nothing here touches a device.

pub(crate) mod alias;
mod repeat;
mod schedule;

use std::ops::{Range, RangeInclusive};

pub(crate) use alias::Tenant;
use ash::vk::ImageLayout as Layout;

pub(super) use repeat::RecentPlans;

use crate::error::{Error, Result};
use crate::resource::{Scope, SubresourceState, Transition, Usage};

pub(super) struct Resource {
    pub(super) name: &'static str,
    pub(super) is_image: bool,
    /// Whether its contents outlast the frame.
    pub(super) persistent: bool,
    /// Into [`Plan::cells`]: one for a buffer, or one for each mip level.
    pub(super) cells: Range<usize>,
    /// The first and last live passes that use it; and once they are scheduled, the first and last steps.
    pub(super) life: Option<RangeInclusive<usize>>,
    /// All that live passes do with it.
    pub(super) usage: Usage,
    /// The memory that a transient shares.
    pub(super) slot: Option<usize>,
    /// The buffer or image that stands behind a transient, by its place among all.
    pub(super) entry: Option<usize>,
}

#[derive(PartialEq)]
pub(super) struct Access {
    pub(super) resource: usize,
    pub(super) cells: Range<usize>,
    pub(super) usage: Usage,
}

pub(super) struct Pass {
    pub(super) name: &'static str,
    pub(super) accesses: Range<usize>,
    pub(super) first_command: usize,
    pub(super) barriers: Range<usize>,
    pub(super) live: bool,
    /// See [`Plan::schedule`].
    pub(super) step: usize,
}

pub(super) struct Barrier {
    pub(super) resource: usize,
    pub(super) levels: Range<u32>,
    pub(super) transition: Transition,
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) resources: Vec<Resource>,
    pub(super) cells: Vec<SubresourceState>,
    pub(super) passes: Vec<Pass>,
    pub(super) accesses: Vec<Access>,
    pub(super) barriers: Vec<Barrier>,
    /// The live passes, in the order in which they run.
    pub(super) order: Vec<usize>,
    /// Scratch, one for each cell.
    marks: Vec<Usage>,
    scratch: schedule::Scratch,
}

impl Plan {
    pub(super) fn clear(&mut self) {
        self.resources.clear();
        self.cells.clear();
        self.passes.clear();
        self.accesses.clear();
        self.barriers.clear();
        self.order.clear();
    }

    pub(super) fn add_resource(
        &mut self,
        name: &'static str,
        is_image: bool,
        persistent: bool,
        cells: impl IntoIterator<Item = SubresourceState>,
    ) -> usize {
        let first = self.cells.len();
        self.cells.extend(cells);
        let (cells, usage) = (first..self.cells.len(), Usage::empty());
        self.resources.push(Resource { name, is_image, persistent, cells, life: None, usage, slot: None, entry: None });
        self.resources.len() - 1
    }

    pub(super) fn add_pass(&mut self, name: &'static str, first_command: usize) {
        let accesses = self.accesses.len()..self.accesses.len();
        self.passes.push(Pass { name, accesses, first_command, barriers: 0..0, live: false, step: 0 });
    }

    /// Declares that the newest pass uses one level of a resource, or all of it.
    pub(super) fn add_access(&mut self, resource: usize, level: Option<u32>, usage: Usage) {
        let all = self.resources[resource].cells.clone();
        let cells = level.map(|level| all.start + level as usize).map_or(all, |cell| cell..cell + 1);
        self.accesses.push(Access { resource, cells, usage });
        self.passes.last_mut().expect("accesses belong to a pass").accesses.end += 1;
    }

    /// Finds the live passes and the lifetime of each resource, and checks that no transient is read unwritten.
    ///
    /// A pass is live if it touches what outlasts the frame other than as an input, or writes what a later live pass
    /// reads. A write may be partial, so it never makes an earlier one useless.
    pub(super) fn prune(&mut self) -> Result<()> {
        self.clear_marks();
        let wanted = &mut self.marks;
        for pass in self.passes.iter_mut().rev() {
            let accesses = &self.accesses[pass.accesses.clone()];
            let matters = |access: &Access| {
                self.resources[access.resource].persistent || wanted[access.cells.clone()].iter().any(|it| it.reads())
            };
            // A pass that writes nothing exists to hand its resources on: to the host, a window or later frames.
            let mut writes = accesses.iter().filter(|access| access.usage.writes()).peekable();
            pass.live = writes.peek().is_none() || writes.any(matters);
            for access in accesses.iter().filter(|_| pass.live) {
                wanted[access.cells.clone()].iter_mut().for_each(|mark| *mark |= access.usage);
            }
        }

        self.clear_marks();
        let so_far = &mut self.marks;
        for (index, pass) in self.passes.iter().enumerate().filter(|(_, pass)| pass.live) {
            let accesses = &self.accesses[pass.accesses.clone()];
            for access in accesses {
                let resource = &mut self.resources[access.resource];
                let unwritten = || so_far[access.cells.clone()].iter().any(|it| !it.writes());
                if !resource.persistent && access.usage.reads() && unwritten() {
                    return Err(Error::Graph {
                        pass: pass.name,
                        fault: "reads the unwritten",
                        resource: resource.name,
                    });
                }
                resource.life = Some(resource.life.as_ref().map_or(index, |life| *life.start())..=index);
                resource.usage |= access.usage;
            }
            for access in accesses {
                so_far[access.cells.clone()].iter_mut().for_each(|mark| *mark |= access.usage);
            }
        }
        Ok(())
    }

    /// The passes of each step, in order.
    pub(super) fn steps(&self) -> impl Iterator<Item = &[usize]> {
        self.order.chunk_by(|&a, &b| self.passes[a].step == self.passes[b].step)
    }

    /// All that come before a step.
    pub(super) fn barriers_before(&self, step: &[usize]) -> &[Barrier] {
        &self.barriers[self.passes[step[0]].barriers.start..self.passes[step[step.len() - 1]].barriers.end]
    }

    /// Derives the barriers before each step. Each is listed with the first pass that needs it. `slots` holds what is
    /// outstanding on each piece of shared memory, from one frame to the next.
    pub(super) fn place_barriers(&mut self, slots: &mut [Scope]) -> Result<()> {
        self.clear_marks();
        let (order, mut next) = (std::mem::take(&mut self.order), 0);
        while let Some(step) = order.get(next).map(|&it| self.passes[it].step) {
            let passes = &order[next..next + order[next..].partition_point(|&it| self.passes[it].step == step)];
            next += passes.len();
            for access in passes.iter().flat_map(|&it| &self.accesses[self.passes[it].accesses.clone()]) {
                let resource = &self.resources[access.resource];
                if let (Some(slot), Some(life)) = (resource.slot, &resource.life)
                    && *life.start() == step
                {
                    self.cells[resource.cells.clone()].fill(SubresourceState::inheriting(slots[slot]));
                }
                self.marks[access.cells.clone()].iter_mut().for_each(|mark| *mark |= access.usage);
            }
            passes.iter().try_for_each(|&it| self.take_marks(it))?;
            for access in passes.iter().flat_map(|&it| &self.accesses[self.passes[it].accesses.clone()]) {
                let resource = &self.resources[access.resource];
                if let (Some(slot), Some(life)) = (resource.slot, &resource.life)
                    && *life.end() == step
                {
                    slots[slot] = self.cells[resource.cells.clone()]
                        .iter()
                        .map(SubresourceState::outstanding)
                        .fold(Scope::default(), Scope::union);
                }
            }
        }
        self.order = order;
        Ok(())
    }

    /// Adds the barriers for what its step does with a pass's cells, unless another pass of the step has.
    fn take_marks(&mut self, pass: usize) -> Result<()> {
        let (pass, first) = (&mut self.passes[pass], self.barriers.len());
        let accesses = self.accesses[pass.accesses.clone()].iter();
        for (access, cell) in accesses.flat_map(|access| access.cells.clone().map(move |cell| (access, cell))) {
            let (resource, usage) = (&self.resources[access.resource], std::mem::take(&mut self.marks[cell]));
            if usage.is_empty() {
                continue;
            }
            let Some(layout) = (if resource.is_image { usage.layout() } else { Some(Layout::UNDEFINED) }) else {
                return Err(Error::Graph { pass: pass.name, fault: "needs two layouts of", resource: resource.name });
            };
            let Some(transition) = self.cells[cell].advance(usage, layout) else { continue };
            let level = (cell - resource.cells.start) as u32;
            match self.barriers[first..].last_mut() {
                Some(last)
                    if (last.resource, last.levels.end, last.transition) == (access.resource, level, transition) =>
                {
                    last.levels.end += 1;
                }
                _ => self.barriers.push(Barrier { resource: access.resource, levels: level..level + 1, transition }),
            }
        }
        pass.barriers = first..self.barriers.len();
        Ok(())
    }

    fn clear_marks(&mut self) {
        self.marks.clear();
        self.marks.resize(self.cells.len(), Usage::empty());
    }
}
