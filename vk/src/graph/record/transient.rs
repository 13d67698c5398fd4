//! The buffers and images behind a frame's transients, kept from frame to frame for as long as they fit.

use std::sync::Arc;

use ash::vk;
use gpu_allocator::MemoryLocation;

use crate::device::{Block, Device};
use crate::error::Result;
use crate::graph::handle::{Backing, Shape};
use crate::graph::plan::{Plan, RecentPlans, Resource, Tenant, alias};
use crate::resource::{RawBuffer, RawImage, Scope};

/// Frames for which an unused transient is kept, so that a pass that comes and goes does not cause churn.
const PATIENCE: u32 = 8;

struct Entry {
    wanted: Wanted,
    needs: vk::MemoryRequirements,
    backing: Backing,
    slot: usize,
    /// The resource that it serves in a frame that is planned afresh.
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
    pub(in crate::graph) fn provide(
        &mut self,
        device: &Arc<Device>,
        recent: &mut RecentPlans,
        plan: &mut Plan,
        backings: &mut [Backing],
    ) -> Result<()> {
        if !self.reuse(&plan.resources, backings) {
            recent.forget();
            self.rebuild(device, &plan.resources, backings)?;
        }
        for (index, entry) in self.entries.iter().enumerate() {
            if let Some(user) = entry.user {
                (plan.resources[user].slot, plan.resources[user].entry) = (Some(entry.slot), Some(index));
                backings[user] = entry.backing.clone();
            }
        }
        Ok(())
    }

    /// Likewise for a frame that can take over a recent plan, which it then does. False, with nothing done, if it cannot.
    pub(in crate::graph) fn provide_again(
        &mut self,
        recent: &mut RecentPlans,
        plan: &mut Plan,
        backings: &mut [Backing],
    ) -> bool {
        let Self { entries, slots, .. } = self;
        let is_served = |resources: &[Resource]| {
            wanted(resources, backings)
                .all(|(index, wanted)| resources[index].entry.is_some_and(|it| entries[it].wanted == wanted))
        };
        if entries.iter().any(|it| it.idle_frames >= PATIENCE) || !recent.take_over(plan, slots, is_served) {
            return false;
        }
        entries.iter_mut().for_each(|it| it.idle_frames += 1);
        for (backing, entry) in backings.iter_mut().zip(&plan.resources).filter_map(|it| Some((it.0, it.1.entry?))) {
            (*backing, entries[entry].idle_frames) = (entries[entry].backing.clone(), 0);
        }
        true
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

    /// Shares memory anew. What lands where it lay is kept, so a pass that comes or goes costs only its own resources.
    fn rebuild(&mut self, device: &Arc<Device>, resources: &[Resource], backings: &[Backing]) -> Result<()> {
        let mut old = std::mem::take(self);
        let (mut pending, mut tenants) = (Vec::new(), Vec::new());
        for (index, wanted) in wanted(resources, backings) {
            let earlier = old.entries.iter().position(|it| it.wanted == wanted).map(|it| old.entries.remove(it));
            let unbound = earlier.is_none().then(|| Unbound::new(device, wanted)).transpose()?;
            let needs = earlier.as_ref().map(|it| it.needs).or(unbound.as_ref().map(Unbound::requirements));
            let needs = needs.expect("it is old or new");
            let life = resources[index].life.clone().expect("only used transients are wanted");
            tenants.push(Tenant { class: (resources[index].is_image, needs.memory_type_bits), size: needs.size, life });
            pending.push(Pending { index, wanted, needs, earlier, unbound });
        }
        let slots = alias::share(&tenants);
        let needs_of = |members: &[usize]| {
            let alignment = members.iter().map(|&it| pending[it].needs.alignment).max().unwrap_or(1);
            pending[members[0]].needs.alignment(alignment)
        };
        let needs: Vec<vk::MemoryRequirements> = slots.iter().map(|it| needs_of(it)).collect();
        // Memory that is freed stays in use until its frames are done, so taking it over halves the peak.
        let (mut is_taken, mut places) = (vec![false; old.blocks.len()], vec![None; slots.len()]);
        for must_have_lain_there in [true, false] {
            for (slot, members) in slots.iter().enumerate() {
                let fits = |&place: &usize| {
                    let (block, class) = &old.blocks[place];
                    !is_taken[place]
                        && *class == tenants[members[0]].class
                        && block.allocation.size() == needs[slot].size
                        && block.allocation.offset().is_multiple_of(needs[slot].alignment)
                };
                places[slot] = places[slot].or_else(|| match must_have_lain_there {
                    true => members.iter().filter_map(|&it| Some(pending[it].earlier.as_ref()?.slot)).find(fits),
                    false => (0..old.blocks.len()).find(fits),
                });
                places[slot].iter().for_each(|&place| is_taken[place] = true);
            }
        }
        for (slot, (members, place)) in slots.iter().zip(places).enumerate() {
            let resource = &resources[pending[members[0]].index];
            let block = match place {
                Some(place) => old.blocks[place].0.clone(),
                None => Block::new(device, resource.name, needs[slot], MemoryLocation::GpuOnly, !resource.is_image)?,
            };
            for &member in members {
                let Pending { index, wanted, needs, ref mut earlier, ref mut unbound } = pending[member];
                let backing = match earlier.take().filter(|it| Some(it.slot) == place) {
                    Some(earlier) => earlier.backing,
                    None => unbound.take().map_or_else(|| Unbound::new(device, wanted), Ok)?.bind(block.clone())?,
                };
                self.entries.push(Entry { wanted, needs, backing, slot, user: Some(index), idle_frames: 0 });
            }
            self.slots.push(place.map_or_else(Scope::default, |it| old.slots[it]));
            self.blocks.push((block, tenants[members[0]].class));
        }
        // Equal transients are matched in order.
        self.entries.sort_by_key(|entry| entry.user);
        Ok(())
    }
}

/// A transient that is about to get its slot. It has either an entry of an earlier frame, or a new buffer or image.
struct Pending {
    index: usize,
    wanted: Wanted,
    needs: vk::MemoryRequirements,
    earlier: Option<Entry>,
    unbound: Option<Unbound>,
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
