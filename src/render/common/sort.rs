//! A stable radix sort on the GPU, which also compacts. See `shaders/common/sort/runs.glsl`.

use glam::UVec2;
use scoria_vk::{BufferHandle, Dispatch, Graph};

use crate::error::Result;
use crate::render::shaders::{SORT_DIGITS, SORT_THREADS, SortCount, SortInput, SortMove};

/// Every group adds up the tallies of all the others, so past this many, runs grow instead.
const MOST_GROUPS: u32 = 256;
/// Up to so many items have one group, which needs no pass to count them.
const GROUP_ITEMS: u32 = 2048;

/// (key, value) pairs, of which the GPU knows how many there are.
pub(crate) struct Sorted {
    pub(crate) items: BufferHandle<UVec2>,
    pub(crate) count: BufferHandle<u32>,
}

/// (key, value) pairs, of which few may have a key.
pub(crate) struct SparseKeys {
    pub(crate) items: BufferHandle<UVec2>,
    /// For each run of `SORT_SHORTEST_RUN` items, whether any has. The others are not read.
    pub(crate) keyed: BufferHandle<u32>,
    /// At most so many have.
    pub(crate) most: usize,
}

/// Sorts (key, value) pairs by their keys, which are below `key_limit`, and drops those whose key is `NONE`.
pub(crate) fn sort(graph: &mut Graph, items: BufferHandle<UVec2>, key_limit: u32) -> Result<Sorted> {
    let count = graph.upload("sort count", 1, [items.capacity() as u32])?;
    Ok(sort_counted(graph, Sorted { items, count }, key_limit))
}

/// The same, at a cost that follows the keys.
pub(crate) fn sort_sparse(graph: &mut Graph, keys: SparseKeys, key_limit: u32) -> Result<Sorted> {
    let SparseKeys { items, keyed, most } = keys;
    let (count, most) = (graph.upload("sort count", 1, [items.capacity() as u32])?, most.min(items.capacity()));
    Ok(add_passes(graph, Sorted { items, count }, Some(keyed), most, key_limit))
}

/// The same for as many as the GPU has counted.
pub(crate) fn sort_counted(graph: &mut Graph, unsorted: Sorted, key_limit: u32) -> Sorted {
    let most = unsorted.items.capacity();
    add_passes(graph, unsorted, None, most, key_limit)
}

fn add_passes(
    graph: &mut Graph,
    mut sorted: Sorted,
    mut keyed: Option<BufferHandle<u32>>,
    most: usize,
    key_limit: u32,
) -> Sorted {
    let bits = key_limit.next_power_of_two().ilog2();
    let passes = bits.div_ceil(SORT_DIGITS.ilog2()).max(1);
    let digit_bits = bits.div_ceil(passes);
    for pass in 0..passes {
        let groups = (sorted.items.capacity() as u32).div_ceil(GROUP_ITEMS).clamp(1, MOST_GROUPS);
        let threads = Dispatch::Row(groups * SORT_THREADS);
        let mut next = Sorted { items: graph.buffer("sorted", most), count: graph.buffer("sorted count", 1) };
        let from = SortInput {
            items: &sorted.items,
            count: &sorted.count,
            keyed: keyed.as_ref().unwrap_or(&sorted.count),
            is_sparse: keyed.is_some().into(),
            shift: pass * digit_bits,
            digits: 1 << digit_bits,
        };
        let mut totals = sorted.count.alias();
        if groups > 1 {
            totals = graph.buffer("sort totals", (groups * SORT_DIGITS) as usize);
            graph.compute("sort: count", threads, SortCount { from, totals: &mut totals });
        }
        let (items, count, capacity) = (&mut next.items, &mut next.count, most as u32);
        graph.compute("sort: move", threads, SortMove { from, totals: &totals, items, count, capacity });
        (sorted, keyed) = (next, None);
    }
    sorted
}
