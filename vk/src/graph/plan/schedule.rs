//! Puts passes that do not depend on each other into one step, so that they share a barrier and the GPU overlaps them.
//!
//! Each pass takes the earliest step that leaves every read with the same writes before it as in the written order.

use ash::vk::ImageLayout as Layout;

use super::Plan;
use crate::resource::Usage;

/// Uses of a cell that need no order among them.
#[derive(Clone, Copy, PartialEq)]
enum Sharing {
    Reads(Option<Layout>),
    Atomics,
}

/// The latest run of uses of a cell that may share a step.
#[derive(Clone, Copy)]
struct Run {
    sharing: Option<Sharing>,
    /// The earliest step for another of its kind, and for any other use.
    start: usize,
    end: usize,
    is_published: bool,
}

#[derive(Default)]
pub(super) struct Scratch {
    /// For each cell.
    runs: Vec<Run>,
    /// For each piece of shared memory, the step after its last use so far.
    slot_ends: Vec<usize>,
}

impl Plan {
    /// Transients must have their slots: one starts only after the one before it in that memory is done.
    pub(in crate::graph) fn schedule(&mut self, slots: usize) {
        self.clear_marks();
        let Scratch { runs, slot_ends } = &mut self.scratch;
        runs.clear();
        runs.extend(self.cells.iter().map(|it| Run {
            sharing: None,
            start: 0,
            end: 0,
            is_published: it.is_published(),
        }));
        slot_ends.clear();
        slot_ends.resize(slots, 0);
        // Any shader may sample a published image. So no pass moves above its publishing, nor its next write above a pass.
        let (mut floor, mut end) = (0, 0);
        for (index, pass) in self.passes.iter_mut().enumerate().filter(|(_, pass)| pass.live) {
            let accesses = &self.accesses[pass.accesses.clone()];
            for access in accesses {
                let resource = &self.resources[access.resource];
                if let Some(slot) =
                    resource.slot.filter(|_| resource.life.as_ref().is_some_and(|it| *it.start() == index))
                {
                    runs[resource.cells.clone()].iter_mut().for_each(|it| it.end = slot_ends[slot]);
                }
                self.marks[access.cells.clone()].iter_mut().for_each(|mark| *mark |= access.usage);
            }
            let uses = || {
                accesses.iter().flat_map(|access| {
                    let (is_image, marks) = (self.resources[access.resource].is_image, &self.marks);
                    access.cells.clone().map(move |cell| (cell, marks[cell], sharing(marks[cell], is_image)))
                })
            };
            let earliest = |(cell, _, sharing): (usize, Usage, Option<Sharing>)| match runs[cell] {
                run if run.is_published && sharing != Some(Sharing::Reads(Usage::SAMPLE.layout())) => end,
                run if sharing.is_some() && sharing == run.sharing => run.start,
                run => run.end,
            };
            pass.step = uses().map(earliest).fold(floor, usize::max);
            end = end.max(pass.step + 1);
            for (cell, usage, sharing) in uses() {
                let run = &mut runs[cell];
                if sharing.is_none() || sharing != run.sharing {
                    run.is_published &= sharing == Some(Sharing::Reads(Usage::SAMPLE.layout()));
                    (run.sharing, run.start) = (sharing, run.end.max(run.start));
                }
                run.end = run.end.max(pass.step + 1);
                if usage.contains(Usage::SAMPLE) {
                    (run.is_published, floor) = (true, pass.step);
                }
            }
            for access in accesses {
                self.marks[access.cells.clone()].fill(Usage::empty());
                if let Some(slot) = self.resources[access.resource].slot {
                    slot_ends[slot] = slot_ends[slot].max(pass.step + 1);
                }
            }
            self.order.push(index);
        }
        self.order.sort_unstable_by_key(|&it| (self.passes[it].step, it));
        self.resources.iter_mut().for_each(|it| it.life = None);
        for pass in self.order.iter().map(|&it| &self.passes[it]) {
            for access in &self.accesses[pass.accesses.clone()] {
                let life = &mut self.resources[access.resource].life;
                *life = Some(life.as_ref().map_or(pass.step, |it| *it.start())..=pass.step);
            }
        }
    }
}

fn sharing(usage: Usage, is_image: bool) -> Option<Sharing> {
    match usage {
        Usage::COMPUTE_ATOMIC => Some(Sharing::Atomics),
        _ if usage.writes() => None,
        _ => Some(Sharing::Reads(usage.layout().filter(|_| is_image))),
    }
}
