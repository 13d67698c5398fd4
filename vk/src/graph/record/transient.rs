//! The buffers and images behind a frame's transients, kept from frame to frame for as long as they fit.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use crate::device::{Block, Device};
use crate::error::Result;
use crate::graph::handle::{Backing, Shape};
use crate::graph::plan::{Plan, Resource, Tenant, alias};
use crate::resource::{RawBuffer, RawImage, Scope};

/// Frames for which an unused transient is kept, so that a pass that comes and goes does not cause churn.
const PATIENCE: u32 = 8;

struct Entry {
    wanted: Wanted,
    backing: Backing,
    slot: usize,
    /// The resource that it serves in this frame.
    user: Option<usize>,
    idle_frames: u32,
}

type Wanted = (&'static str, Shape, vk::ImageUsageFlags);

#[derive(Default)]
pub(crate) struct Transients {
    entries: Vec<Entry>,
    /// What is outstanding on each slot's memory.
    pub(crate) slots: Vec<Scope>,
    /// Each slot's memory, and the class of its tenants.
    blocks: Vec<(Arc<Block>, (bool, u32))>,
}

impl Transients {
    /// Gives every transient that a live pass uses its backing and its slot.
    pub(crate) fn provide(&mut self, device: &Arc<Device>, plan: &mut Plan, backings: &mut [Backing]) -> Result<()> {
        if !self.reuse(&plan.resources, backings) {
            self.rebuild(device, &plan.resources, backings)?;
        }
        for entry in &self.entries {
            if let Some(user) = entry.user {
                plan.resources[user].slot = Some(entry.slot);
                backings[user] = entry.backing.clone();
            }
        }
        Ok(())
    }

    /// Likewise for a frame with the `resources` of the last. False, with nothing done, unless each entry serves the same one.
    pub(crate) fn provide_again(&self, resources: &[Resource], backings: &mut [Backing]) -> bool {
        let served = self.entries.iter().map(|it| (it.user, it.wanted));
        let is_same = served.eq(wanted(resources, backings).map(|(index, wanted)| (Some(index), wanted)));
        for entry in self.entries.iter().filter(|_| is_same) {
            backings[entry.user.expect("each has one")] = entry.backing.clone();
        }
        is_same
    }

    /// Whether the entries at hand serve this frame, with no two of a slot alive at once.
    fn reuse(&mut self, resources: &[Resource], backings: &[Backing]) -> bool {
        self.entries.iter_mut().for_each(|entry| entry.user = None);
        for (index, wanted) in wanted(resources, backings) {
            let Some(found) = self.entries.iter().position(|it| it.user.is_none() && it.wanted == wanted) else {
                return false;
            };
            let mut neighbours = self.entries.iter().filter(|it| it.slot == self.entries[found].slot);
            let life = |user: Option<usize>| resources[user?].life.as_ref();
            if neighbours.any(|it| life(it.user).zip(life(Some(index))).is_some_and(|(a, b)| alias::overlap(a, b))) {
                return false;
            }
            self.entries[found].user = Some(index);
        }
        self.entries.iter_mut().all(|entry| {
            entry.idle_frames = if entry.user.is_some() { 0 } else { entry.idle_frames + 1 };
            entry.idle_frames <= PATIENCE
        })
    }

    fn rebuild(&mut self, device: &Arc<Device>, resources: &[Resource], backings: &[Backing]) -> Result<()> {
        let old = std::mem::take(self);
        let mut spare: Vec<_> = old.blocks.into_iter().zip(old.slots).collect();
        let (mut pending, mut tenants) = (Vec::new(), Vec::new());
        for (index, wanted) in wanted(resources, backings) {
            let unbound = Unbound::new(device, wanted)?;
            let needs = unbound.requirements();
            let life = resources[index].life.clone().expect("only used transients are wanted");
            tenants.push(Tenant { class: (resources[index].is_image, needs.memory_type_bits), size: needs.size, life });
            pending.push(Some((index, wanted, unbound)));
        }
        for (slot, members) in alias::share(&tenants).into_iter().enumerate() {
            let class = tenants[members[0]].class;
            let members: Vec<_> = members.into_iter().filter_map(|member| pending[member].take()).collect();
            let (largest, _, unbound) = &members[0];
            let alignment = members.iter().map(|(.., it)| it.requirements().alignment).max().unwrap_or(1);
            let (needs, resource) = (unbound.requirements().alignment(alignment), &resources[*largest]);
            // Memory that is freed stays in use until its frames are done, so taking it over halves the peak.
            let fits = |Block { allocation, .. }: &Block| {
                allocation.size() == needs.size && allocation.offset().is_multiple_of(alignment)
            };
            let ((block, _), outstanding) = match spare.iter().position(|(it, _)| it.1 == class && fits(&it.0)) {
                Some(place) => spare.swap_remove(place),
                None => {
                    let block = Block::new(device, resource.name, needs, MemoryLocation::GpuOnly, !resource.is_image)?;
                    ((block, class), Scope::default())
                }
            };
            for (index, wanted, unbound) in members {
                let backing = unbound.bind(block.clone())?;
                self.entries.push(Entry { wanted, backing, slot, user: Some(index), idle_frames: 0 });
            }
            self.slots.push(outstanding);
            self.blocks.push((block, class));
        }
        // Equal transients are matched in order.
        self.entries.sort_by_key(|entry| entry.user);
        Ok(())
    }
}

fn wanted(resources: &[Resource], backings: &[Backing]) -> impl Iterator<Item = (usize, Wanted)> {
    resources.iter().zip(backings).enumerate().filter_map(|(index, (resource, backing))| match backing {
        Backing::Wanted(shape) if resource.life.is_some() => {
            Some((index, (resource.name, *shape, resource.usage.image_usage())))
        }
        _ => None,
    })
}

enum Unbound {
    Buffer(RawBuffer),
    Image(RawImage),
}

impl Unbound {
    fn new(device: &Arc<Device>, (name, shape, usage): Wanted) -> Result<Self> {
        Ok(match shape {
            Shape::Buffer(size) => Self::Buffer(RawBuffer::unbound(device, name, size)?),
            Shape::Image(desc) => Self::Image(RawImage::unbound(device, name, desc, usage)?),
        })
    }

    fn requirements(&self) -> vk::MemoryRequirements {
        match self {
            Self::Buffer(buffer) => buffer.requirements(),
            Self::Image(image) => image.requirements(),
        }
    }

    fn bind(self, block: Arc<Block>) -> Result<Backing> {
        Ok(match self {
            Self::Buffer(buffer) => Backing::Buffer(buffer.bind(block)?),
            Self::Image(image) => Backing::Image(image.bind(block)?),
        })
    }
}
