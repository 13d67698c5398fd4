//! Which transients share memory.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

pub(crate) struct Tenant {
    /// Whether it is an image, and its memory types. Only equal classes share:
    /// buffers never lie with images, nor differing memory types together.
    pub(crate) class: (bool, u32),
    pub(crate) size: u64,
    /// The passes in which it is in use.
    pub(crate) life: RangeInclusive<usize>,
}

/// Smaller buffers keep to themselves. Sharing would save nothing, and would put their passes in order.
const LEAST_SHARED_BUFFER: u64 = 64 << 10;

pub(crate) fn overlap(a: &RangeInclusive<usize>, b: &RangeInclusive<usize>) -> bool {
    a.start() <= b.end() && b.start() <= a.end()
}

/// Groups the tenants into slots, within which no two are alive at once. Largest first, each takes the first slot
/// that will have it.
pub(crate) fn share(tenants: &[Tenant]) -> Vec<Vec<usize>> {
    let mut order: Vec<usize> = (0..tenants.len()).collect();
    order.sort_by_key(|&index| Reverse(tenants[index].size));
    let mut slots: Vec<Vec<usize>> = Vec::new();
    for index in order {
        let tenant = &tenants[index];
        let accepts =
            |&other: &usize| tenants[other].class == tenant.class && !overlap(&tenants[other].life, &tenant.life);
        let candidates = if tenant.class.0 || tenant.size >= LEAST_SHARED_BUFFER { &mut slots[..] } else { &mut [] };
        match candidates.iter_mut().find(|slot| slot.iter().all(accepts)) {
            Some(slot) => slot.push(index),
            None => slots.push(vec![index]),
        }
    }
    slots
}
