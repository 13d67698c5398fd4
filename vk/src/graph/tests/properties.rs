//! Random frames, planned and then run through the hazard model.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::model::Model;
use crate::graph::plan::{Plan, Tenant, alias};
use crate::resource::{Scope, SubresourceState, Usage};

const BUFFER_USES: [Usage; 10] = [
    Usage::FRAGMENT_WRITE,
    Usage::COMPUTE_WRITE,
    Usage::COPY_WRITE,
    Usage::COMPUTE_WRITE.union(Usage::COMPUTE_READ),
    Usage::COMPUTE_READ,
    Usage::INDIRECT,
    Usage::INDEX.union(Usage::VERTEX_READ),
    Usage::COMPUTE_ATOMIC,
    Usage::FRAGMENT_READ,
    Usage::COPY_READ,
];
const IMAGE_USES: [Usage; 10] = [
    Usage::FRAGMENT_WRITE,
    Usage::COMPUTE_WRITE,
    Usage::COLOR,
    Usage::COLOR.union(Usage::COLOR_LOAD),
    Usage::DEPTH.union(Usage::DEPTH_LOAD),
    Usage::COPY_WRITE,
    Usage::COMPUTE_SAMPLE,
    Usage::FRAGMENT_SAMPLE,
    Usage::SAMPLE,
    Usage::COPY_READ,
];
/// Whether it is an image, whether it persists, and its levels.
const RESOURCES: [(bool, bool, u32); 10] = [
    (false, true, 1),
    (false, true, 1),
    (true, true, 3),
    (false, false, 1),
    (false, false, 1),
    (false, false, 1),
    (true, false, 1),
    (true, false, 1),
    (true, false, 3),
    (true, false, 2),
];

/// For each pass and each of its accesses: the resource, the level (or all) and the kind of use.
type Script = Vec<Vec<(usize, Option<u32>, usize)>>;

fn frames() -> impl Strategy<Value = Vec<Script>> {
    let access = (0..RESOURCES.len(), proptest::option::of(0..6u32), 0..10usize);
    let pass = proptest::collection::vec(access, 1..4);
    proptest::collection::vec(proptest::collection::vec(pass, 1..12), 1..4)
}

/// Plans frames as the graph does, carrying the state of persistent resources and of shared memory along.
fn plan_all(frames: &[Script]) -> Vec<Plan> {
    let mut slots = [Scope::default(); 2 * RESOURCES.len()];
    let mut plans: Vec<Plan> = Vec::new();
    for script in frames {
        let mut plan = Plan::default();
        for (index, (is_image, persistent, levels)) in RESOURCES.into_iter().enumerate() {
            let cells = match plans.last().filter(|_| persistent) {
                Some(last) => last.cells[last.resources[index].cells.clone()].to_vec(),
                None => vec![SubresourceState::default(); levels as usize],
            };
            plan.add_resource("resource", is_image, persistent, cells);
        }
        let mut written = RESOURCES.map(|(_, persistent, _)| if persistent { u32::MAX } else { 0 });
        for pass in script {
            plan.add_pass("pass", 0);
            let mut seen = Vec::new();
            for &(resource, level, kind) in pass {
                let (is_image, _, levels) = RESOURCES[resource];
                let level = level.map(|level| level % levels);
                let mask = level.map_or((1 << levels) - 1, |level| 1 << level);
                if seen.iter().any(|&(other, other_mask)| other == resource && other_mask & mask != 0) {
                    continue;
                }
                seen.push((resource, mask));
                let kind = if written[resource] & mask == mask { kind } else { kind % 3 };
                plan.add_access(resource, level, if is_image { IMAGE_USES[kind] } else { BUFFER_USES[kind] });
                written[resource] |= mask;
            }
        }
        plan.prune().unwrap();

        let used: Vec<usize> = (3..RESOURCES.len()).filter(|&index| plan.resources[index].life.is_some()).collect();
        let tenant = |&index: &usize| {
            let resource = &plan.resources[index];
            Tenant { class: (resource.is_image, 1), size: (index as u64) << 14, life: resource.life.clone().unwrap() }
        };
        for (slot, members) in alias::share(&used.iter().map(tenant).collect::<Vec<_>>()).iter().enumerate() {
            members.iter().for_each(|&member| plan.resources[used[member]].slot = Some(slot));
        }
        plan.schedule(slots.len());
        plan.place_barriers(&mut slots).unwrap();
        plans.push(plan);
    }
    plans
}

fn run(plans: &[Plan]) -> Result<(), String> {
    let mut model = Model::default();
    plans.iter().try_for_each(|plan| model.run(plan))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn planned_frames_have_no_hazard(frames in frames()) {
        prop_assert_eq!(run(&plan_all(&frames)), Ok(()));
    }

    #[test]
    fn passes_that_conflict_keep_their_written_order(frames in frames()) {
        for plan in plan_all(&frames) {
            let live: Vec<_> = plan.passes.iter().filter(|it| it.live).collect();
            let uses = |pass: &crate::graph::plan::Pass| &plan.accesses[pass.accesses.clone()];
            for (first, second) in (0..live.len()).flat_map(|b| (0..b).map(move |a| (a, b))).map(|it| (live[it.0], live[it.1])) {
                for (a, b) in uses(first).iter().flat_map(|a| uses(second).iter().map(move |b| (a, b))) {
                    let meet = a.cells.start < b.cells.end && b.cells.start < a.cells.end;
                    let commute = [a.usage, b.usage] == [Usage::COMPUTE_ATOMIC; 2] || !(a.usage | b.usage).writes();
                    prop_assert!(!meet || commute || first.step < second.step);
                    prop_assert!(a.usage != Usage::SAMPLE || first.step <= second.step, "it may sample what was published");
                }
            }
        }
    }

    #[test]
    fn every_barrier_on_a_persistent_resource_is_needed(frames in frames(), pick in any::<prop::sample::Index>()) {
        let mut plans = plan_all(&frames);
        let plan = plans.last_mut().unwrap();
        let candidates: Vec<_> = plan.barriers.iter_mut().filter(|it| plan.resources[it.resource].persistent).collect();
        prop_assume!(!candidates.is_empty());
        let index = pick.index(candidates.len());
        candidates.into_iter().nth(index).unwrap().levels = 0..0;
        prop_assert!(run(&plans).is_err());
    }

    #[test]
    fn what_shares_memory_is_never_alive_at_once(tenants in prop::collection::vec((0..2u32, 1..99u64, 0..20usize, 0..6usize), 0..24)) {
        let tenants: Vec<_> = tenants.into_iter().map(|(class, size, first, span)| Tenant { class: (false, class), size: size << 12, life: first..=first + span }).collect();
        let slots = alias::share(&tenants);
        let mut placed = slots.concat();
        placed.sort();
        prop_assert_eq!(placed, (0..tenants.len()).collect::<Vec<_>>());
        for slot in &slots {
            prop_assert!(slot.iter().all(|&it| tenants[it].class == tenants[slot[0]].class && tenants[it].size <= tenants[slot[0]].size));
            for pass in 0..26 {
                prop_assert!(slot.iter().filter(|&&it| tenants[it].life.contains(&pass)).count() <= 1);
            }
        }
    }
}

#[test]
fn a_chain_of_transients_needs_two_slots() {
    let chain: Vec<_> = (0..10).map(|pass| Tenant { class: (true, 1), size: 8, life: pass..=pass + 1 }).collect();
    assert_eq!(alias::share(&chain).len(), 2);
}

#[test]
fn passes_whose_results_nothing_uses_are_dropped() {
    // 3 feeds only 4, which feeds nothing; 5 feeds the persistent 0.
    let script = vec![
        vec![(3, None, 0)],
        vec![(5, None, 0)],
        vec![(3, None, 3), (4, None, 0)],
        vec![(5, None, 3), (0, None, 0)],
    ];
    let live: Vec<bool> = plan_all(&[script])[0].passes.iter().map(|pass| pass.live).collect();
    assert_eq!(live, [false, true, false, true]);
}

#[test]
fn reading_an_unwritten_transient_is_an_error() {
    let mut plan = Plan::default();
    let scratch = plan.add_resource("scratch", false, false, [SubresourceState::default()]);
    plan.add_pass("sum", 0);
    plan.add_access(scratch, None, Usage::COMPUTE_READ);
    assert_eq!(plan.prune().unwrap_err().to_string(), "the pass `sum` reads the unwritten `scratch`");
}

#[test]
fn independent_chains_share_their_steps_but_a_published_image_is_rewritten_after_all_before_it() {
    let chain = |buffer: usize| [vec![(buffer, None, 1)], vec![(buffer, None, 3)], vec![(buffer, None, 6)]];
    let steps = |script: Script| plan_all(&[script])[0].passes.iter().map(|it| it.step).collect::<Vec<_>>();
    assert_eq!(steps([chain(0), chain(1)].concat()), [0, 1, 2, 0, 1, 2]);
    let (publish, rewrite) = (vec![vec![(2, None, 8)]], vec![vec![(2, None, 1)]]);
    assert_eq!(steps([rewrite.clone(), publish, chain(0).into(), rewrite].concat()), [0, 1, 1, 2, 3, 4]);
}
